package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/polltest"
)

// breakpointSet proxies a processor's connections to its shards and providers. Each order has one breakpoint, just
// before or just after one step. Once it is hit, the processor's requests for that order have no effect and get no
// response, so a single kill simulates a crash at a different step for every order.
//
// The steps are "store KIND", "send KIND", "record EVENT" and "delete HANDLER VERSION". The processor must run with
// ORDER_BATCH_LIMIT=1, so that each write belongs to one order.
type breakpointSet struct {
	mu      sync.Mutex
	byOrder map[string]*breakpoint
}

type breakpoint struct {
	step        string
	isAfterStep bool
	// isHit is set when the step begins, and isStopped when no further effect is possible.
	isHit, isStopped bool
	seenSteps        []string
}

// checkRequest reports whether to forward a request that performs steps for the order number. If it returns false, the
// client must get no response. For a breakpoint after one of steps, it first calls execute.
func (s *breakpointSet) checkRequest(number string, steps []string, execute func()) (shouldForward bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	point := s.byOrder[number]
	if point == nil || point.isHit {
		return point == nil
	}
	point.seenSteps = append(point.seenSteps, steps...)
	if point.isHit = slices.Contains(steps, point.step); point.isHit && point.isAfterStep {
		s.mu.Unlock()
		execute()
		s.mu.Lock()
	}
	point.isStopped = point.isHit
	return !point.isHit
}

// listRunningSteps returns the breakpoint's step for each order that has not stopped yet.
func (s *breakpointSet) listRunningSteps() (steps []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, point := range s.byOrder {
		if !point.isStopped {
			steps = append(steps, point.step)
		}
	}
	return steps
}

// waitUntilAllStopped restarts its timeout whenever an order stops. The failures of stopped orders look like an outage
// to the processor, which then retries one entry at a time, so the total time grows with the machine's load.
func (s *breakpointSet) waitUntilAllStopped(t *testing.T) {
	t.Helper()
	for steps := s.listRunningSteps(); len(steps) > 0; steps = s.listRunningSteps() {
		polltest.WaitUntil(t, fmt.Sprintf("an order to reach one of the breakpoints %q", steps), func() bool {
			return len(s.listRunningSteps()) < len(steps)
		})
	}
}

var (
	orderNumberPattern  = regexp.MustCompile(`\d{8}-\d{9}`)
	requestPathPatterns = map[string]*regexp.Regexp{
		"hold": regexp.MustCompile(`/holds$`), "commit": regexp.MustCompile(`/commit$`),
		"release": regexp.MustCompile(`/release$`), "give-back": regexp.MustCompile(`/give-backs$`),
		"confirm": regexp.MustCompile(`/confirm$`), "refund": regexp.MustCompile(`/payments/.*/cancel$`),
		"issue": regexp.MustCompile(`/cash-receipts$`), "void": regexp.MustCompile(`/cash-receipts/.*/cancel$`),
	}
)

// interceptProviderRequest is a harness.Interceptor. It always forwards lookups and notifications, which move no money.
func (s *breakpointSet) interceptProviderRequest(
	w http.ResponseWriter, r *http.Request, body []byte, providers http.Handler,
) {
	for kind, path := range requestPathPatterns {
		if r.Method != http.MethodPost || !path.MatchString(r.URL.Path) {
			continue
		}
		number := orderNumberPattern.FindString(r.Header.Get("Idempotency-Key") + r.URL.Path + string(body))
		detachedRequest := r.WithContext(context.WithoutCancel(r.Context()))
		execute := func() { providers.ServeHTTP(httptest.NewRecorder(), detachedRequest) }
		if !s.checkRequest(number, []string{"send " + kind}, execute) {
			<-r.Context().Done()
			return
		}
	}
	providers.ServeHTTP(w, r)
}

var (
	orderWritePattern = regexp.MustCompile(
		`(?s)(?:UPDATE \(VALUES ROW|(?:DELETE o FROM outbox|UPDATE outbox .*attempts).*?number IN )\((\d{8})(\d{9})`)
	requestKeyPattern  = regexp.MustCompile(`\d{8}-\d{9}-([a-z-]+)-\d+`)
	eventTypePattern   = regexp.MustCompile(`'order\.(\w+)'`)
	entryDeletePattern = regexp.MustCompile(`DELETE .* version = (\d+) AND handler = '(payments|benefits|receipts)'`)
)

// parseSteps returns the order number and the steps in the SQL of one round trip. The number is empty unless the
// statements write an order or its outbox entries.
func parseSteps(statements string) (number string, steps []string) {
	written := orderWritePattern.FindStringSubmatch(statements)
	if written == nil {
		return "", nil
	}
	for _, requestKey := range requestKeyPattern.FindAllStringSubmatch(statements, -1) {
		steps = append(steps, "store "+requestKey[1])
	}
	if event := eventTypePattern.FindStringSubmatch(statements); event != nil {
		steps = append(steps, "record "+event[1])
	}
	if entry := entryDeletePattern.FindStringSubmatch(statements); entry != nil {
		steps = append(steps, "delete "+entry[2]+" "+entry[1])
	}
	return written[1] + "-" + written[2], steps
}

// startShardProxies starts a proxy for each shard of d, and returns the ORDER_SHARDS value that uses them.
func (s *breakpointSet) startShardProxies(t *testing.T, d *harness.Deployment) string {
	var dsns []string
	for _, dsn := range d.DSNs {
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", d.AllocateAddress())
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func(shard string) {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go s.proxyConnection(t.Context(), client, shard)
			}
		}(config.Addr)
		config.Addr = listener.Addr().String()
		dsns = append(dsns, config.FormatDSN())
	}
	return strings.Join(dsns, ",")
}

// proxyConnection forwards MySQL packets between client and shard. At a breakpoint it closes the connection, which
// rolls back any open transaction.
func (s *breakpointSet) proxyConnection(ctx context.Context, client net.Conn, shard string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", shard)
	if err != nil {
		return
	}
	defer server.Close()
	serverDone := make(chan struct{})
	go func() {
		defer close(serverDone)
		_, _ = io.Copy(client, server)
		_ = client.Close()
		_, _ = io.Copy(io.Discard, server)
	}()
	for {
		var packet bytes.Buffer
		if _, err := io.CopyN(&packet, client, 4); err != nil {
			return
		}
		length := packet.Bytes()
		if _, err := io.CopyN(&packet, client, int64(length[0])|int64(length[1])<<8|int64(length[2])<<16); err != nil {
			return
		}
		number, steps := parseSteps(packet.String())
		executeWithoutResponse := func() {
			_ = client.Close()
			_, _ = packet.WriteTo(server)
			_ = server.(*net.TCPConn).CloseWrite() // MySQL executes the statements, and then disconnects.
			<-serverDone
		}
		if !s.checkRequest(number, steps, executeWithoutResponse) {
			return
		}
		if _, err := packet.WriteTo(server); err != nil {
			return
		}
	}
}
