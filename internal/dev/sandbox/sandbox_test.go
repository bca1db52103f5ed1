package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/benefits"
	"github.com/jumun/jumun/internal/provider/delivery"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/provider/webhook"
)

const (
	waitTimeout  = 30 * time.Second
	pollInterval = 20 * time.Millisecond

	firstNumber  = "20270104-000000001"
	secondNumber = "20270104-000000002"
	thirdNumber  = "20270104-000000003"
)

// fixture is a running sandbox with the production client of each provider.
type fixture struct {
	sandboxtest.Server
	t        *testing.T
	payments *toss.Payments
	receipts *toss.Receipts
	benefits *benefits.Client
	sender   *webhook.Sender
	delivery *delivery.Client
}

func startFixture(t *testing.T) fixture {
	t.Helper()
	return newFixture(t, sandboxtest.Start(t))
}

func newFixture(t *testing.T, server sandboxtest.Server) fixture {
	t.Helper()
	sender, err := webhook.NewSender(server.Notifications, waitTimeout)
	require.NoError(t, err)
	return fixture{
		server, t, toss.NewPayments(server.Payments, waitTimeout), toss.NewReceipts(server.Receipts, waitTimeout),
		benefits.New(server.Benefits, waitTimeout), sender, delivery.New(server.Delivery, waitTimeout),
	}
}

func (f fixture) getLedger(number string) sandbox.Ledger {
	f.t.Helper()
	ledger, err := f.GetLedger(f.t.Context(), number)
	require.NoError(f.t, err)
	return ledger
}

func (f fixture) getStats() sandbox.Stats {
	f.t.Helper()
	stats, err := f.GetStats(f.t.Context())
	require.NoError(f.t, err)
	return stats
}

// sendRequest sends an unauthenticated request, and returns the status and body of the response.
func (f fixture) sendRequest(method, path, body string) (int, string) {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+path, strings.NewReader(body))
	require.NoError(f.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	responseBody, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	require.NoError(f.t, response.Body.Close())
	return response.StatusCode, string(responseBody)
}

// callAllProviders sends one fixed request to each provider, and returns the errors by provider name.
func (f fixture) callAllProviders() map[string]error {
	ctx, errs := f.t.Context(), map[string]error{}
	_, errs["payments"] = f.payments.Confirm(ctx, "key", "pay", firstNumber, 9000)
	_, errs["receipts"] = f.receipts.Issue(ctx, "key", newReceiptRequest(firstNumber, "01012345678"))
	hold := benefits.Hold{ID: firstNumber, CustomerID: "c", Points: 500, CouponCode: "NEW", CouponAmount: 2000}
	errs["benefits"] = f.benefits.Hold(ctx, hold)
	errs["notifications"] = f.sender.Send(ctx, []webhook.Notification{newNotification(firstNumber, "order.placed")})
	_, errs["delivery"] = f.delivery.GetStatus(ctx, firstNumber)
	return errs
}

func requireRejection(t *testing.T, err error, code string) {
	t.Helper()
	require.True(t, provider.IsRejection(err, code), "expected %s, got %v", code, err)
}

func requireUnknownOutcome(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.False(t, provider.IsRejection(err), err)
}

func TestLedger_WireFormat(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	f.callAllProviders()
	_, body := f.sendRequest(http.MethodGet, "/ledger/20270104000000001", "")
	require.JSONEq(t, `{"number":"20270104-000000001","charged":9000,"refunded":0,
		"points_spent":500,"coupon_spent":2000,"receipts":[{"amount":11000}],"notifications":[
		{"id":"20270104-000000001:order.placed","template":"order.placed","to":"customer","deliveries":1}]}`, body)
	_, body = f.sendRequest(http.MethodGet, "/ledger/"+secondNumber, "")
	require.JSONEq(t, `{"number":"20270104-000000002","charged":0,"refunded":0,
		"points_spent":0,"coupon_spent":0,"receipts":[],"notifications":[]}`, body)

	_, err := f.GetLedger(t.Context(), "not an id")
	require.ErrorContains(t, err, "must be an order number")
	_, err = f.GetLedgers(t.Context(), []string{firstNumber, "not an id"})
	require.ErrorContains(t, err, "numbers[1]")
	tooManyNumbers := `{"numbers":[` + strings.Repeat(`"`+firstNumber+`",`, 1000) + `"` + firstNumber + `"]}`
	status, _ := f.sendRequest(http.MethodPost, "/ledgers", tooManyNumbers)
	require.Equal(t, http.StatusBadRequest, status)
}

func TestSandbox_AuthenticatesEachProviderSeparately(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t)
	server.Payments, server.Receipts = server.Receipts, server.Payments
	server.Benefits, server.Delivery = server.Delivery, server.Benefits
	server.Notifications.Key += "more"
	f := newFixture(t, server)
	for name, err := range f.callAllProviders() {
		requireUnknownOutcome(t, err)
		require.ErrorContains(t, err, name+": HTTP 401")
	}
	require.Zero(t, f.getStats())
}

func TestFaults_AffectOnlyTheNamedProvider(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	for downProvider := range f.callAllProviders() {
		status, _ := f.sendRequest(http.MethodPut, "/faults", fmt.Sprintf(`{%q:" Down"}`, downProvider))
		require.Equal(t, http.StatusOK, status)
		require.NoError(t, f.SetFaults(t.Context(), sandbox.Faults{}))
		for name, err := range f.callAllProviders() {
			if name == downProvider {
				requireUnknownOutcome(t, err)
			} else {
				require.NoError(t, err)
			}
		}
		require.NoError(t, f.SetFaults(t.Context(), sandbox.NewHealthyFaults()))
	}
	for _, body := range []string{
		`{"payments":"down","payment":"ok"}`, `{"benefits":"down","payments":"off"}`, `{"payments":""}`, ``,
	} {
		status, _ := f.sendRequest(http.MethodPut, "/faults", body)
		require.Equal(t, http.StatusBadRequest, status, body)
	}
	_, body := f.sendRequest(http.MethodGet, "/faults", "")
	require.JSONEq(t, `{"payments":"ok","benefits":"ok","receipts":"ok","notifications":"ok","delivery":"ok"}`, body)
}

func TestFaults_SlowModeAppliesRequestAfterClientTimeout(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	require.NoError(t, f.SetFaults(t.Context(), sandbox.Faults{Benefits: sandbox.Slow}))
	hold := benefits.Hold{ID: firstNumber, CustomerID: "c", Points: 5}
	err := benefits.New(f.Benefits, sandbox.SlowDelay/2).Hold(t.Context(), hold)
	requireUnknownOutcome(t, err)
	polltest.WaitUntil(t, "the points to be held", func() bool { return f.getLedger(firstNumber).PointsSpent == 5 })
}

// runSandbox serves cfg until stop is called.
func runSandbox(t *testing.T, cfg config.Sandbox) (f fixture, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- sandbox.Run(ctx, cfg) }()
	url := "http://" + cfg.ListenAddress
	f = newFixture(t, sandboxtest.Server{Client: sandbox.NewClient(url), Sandbox: cfg, URL: url})
	polltest.WaitUntil(t, "the sandbox to start", func() bool { _, err := f.GetStats(ctx); return err == nil })
	return f, func() { cancel(); require.NoError(t, <-result) }
}

func findFreeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func TestJournal_RestoresLedgerAndResponsesAfterCrash(t *testing.T) {
	t.Parallel()
	cfg := sandboxtest.Settings(t, findFreeAddress(t))
	f, stop := runSandbox(t, cfg)
	f.callAllProviders()
	expected := f.getLedger(firstNumber)
	_, err := sandbox.Open(cfg)
	require.ErrorContains(t, err, "another sandbox")

	// Copy the journal while the sandbox runs, and append a partial line, to simulate the file after kill -9.
	journal, err := os.ReadFile(filepath.Join(cfg.Dir, "journal"))
	require.NoError(t, err)
	require.NotContains(t, string(journal), "01012345678")
	stop()
	cfg = sandboxtest.Settings(t, findFreeAddress(t))
	path := filepath.Join(cfg.Dir, "journal")
	partialLine := "\"account/" + firstNumber + "\"\t{\"charged\":1}\t\"tot"
	require.NoError(t, os.WriteFile(path, append(journal, partialLine...), 0o600))

	for range 2 {
		f, stop = runSandbox(t, cfg)
		require.Equal(t, expected, f.getLedger(firstNumber))
		for _, err := range f.callAllProviders() {
			require.NoError(t, err)
		}
		expected.Notifications[0].Deliveries++
		require.Equal(t, expected, f.getLedger(firstNumber))
		stop()
	}

	require.NoError(t, os.WriteFile(path, append([]byte("corrupt\n"), journal...), 0o600))
	_, err = sandbox.Open(cfg)
	require.ErrorContains(t, err, "corrupt at byte 0")
}
