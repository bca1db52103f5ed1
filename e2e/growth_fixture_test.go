package e2e

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

// businessMidnight is the start of 2031-03-01 in the default time zone.
var businessMidnight = time.Date(2031, 3, 1, 0, 0, 0, 0, time.FixedZone("KST", 9*3600))

// noTimeoutsSetting prevents the acceptance timeout from cancelling orders when a test advances the clock.
const noTimeoutsSetting = "ORDER_ACCEPT_WITHIN=1000h"

// formatClockSetting returns the ORDER_CLOCK_OFFSET pair that sets the business clock to now.
func formatClockSetting(now time.Time) string {
	return "ORDER_CLOCK_OFFSET=" + time.Until(now).String()
}

// keyedOrder is an order request with its idempotency key and the resulting order number.
type keyedOrder struct {
	key, number string
	details     orderapi.CreateOrderRequest
}

// sendWithRetry places the order and stores its number, retrying round-robin over apis as behind a load balancer. It
// returns an error if a repeated call does not replay the same order.
func (keyed *keyedOrder) sendWithRetry(ctx context.Context, apis ...*client.Client) (client.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, polltest.WaitTimeout)
	defer cancel()
	requestIndex := -1
	response, err := client.Retry(ctx, func() (client.Response, error) {
		requestIndex++
		return apis[requestIndex%len(apis)].As(order.RoleCheckout, "checkout").PlaceOrder(ctx, keyed.key, keyed.details)
	})
	switch {
	case err != nil:
		return response, fmt.Errorf("key %s failed permanently: %w", keyed.key, err)
	case keyed.number != "" && (response.Number != keyed.number || !response.Replayed):
		return response, fmt.Errorf("key %s returned %s, and then %s with replayed %t", keyed.key, keyed.number,
			response.Number, response.Replayed)
	}
	keyed.number = response.Number
	return response, nil
}

func newKeyedOrders(count int) []keyedOrder {
	orders, keyedOrders := load.NewGenerator(1, load.Shape{}), make([]keyedOrder, count)
	for i := range keyedOrders {
		keyedOrders[i] = keyedOrder{key: orders.GenerateKey(), details: orders.GenerateOnDeliveryOrder()}
	}
	return keyedOrders
}

func sendKeyedOrders(ctx context.Context, apiClient *client.Client, keyedOrders []keyedOrder) error {
	var senders errgroup.Group
	senders.SetLimit(32)
	for i := range keyedOrders {
		senders.Go(func() error {
			_, err := keyedOrders[i].sendWithRetry(ctx, apiClient)
			return err
		})
	}
	return senders.Wait()
}

// requireExactOrders checks that the shards and the read model hold exactly keyedOrders, and that the audit passes.
func requireExactOrders(t *testing.T, d *harness.Deployment, keyedOrders []keyedOrder) {
	t.Helper()
	d.WaitUntilProcessed(t)
	numbers := make([]string, len(keyedOrders))
	for i, keyed := range keyedOrders {
		numbers[i] = keyed.number
	}
	slices.Sort(numbers)
	require.Len(t, slices.Compact(slices.Clone(numbers)), len(keyedOrders), "two keys share a number")
	ctx, cancel := context.WithTimeout(t.Context(), polltest.WaitTimeout)
	defer cancel()
	for batch := range slices.Chunk(numbers, client.MaxBatch) {
		found, err := client.Retry(ctx, func() ([]api.Order, error) {
			return d.As(order.RoleSupport, "support").ReadBatch(ctx, batch)
		})
		require.NoError(t, err)
		require.Len(t, found, len(batch))
	}
	require.Contains(t, d.MustRunOrderctl(t, "audit"), fmt.Sprintf("Audited %d orders: no findings.", len(keyedOrders)))
}

// trafficGenerator sends a steady load to two APIs. Each worker places an order through one API, and replays it through
// the other.
type trafficGenerator struct {
	group       *errgroup.Group
	ctx         context.Context // Cancelled by the first error.
	isStopping  atomic.Bool
	orderCounts [6]atomic.Int64

	mu          sync.Mutex
	keyedOrders []keyedOrder
}

func startTraffic(t *testing.T, d *harness.Deployment) *trafficGenerator {
	t.Helper()
	g := new(trafficGenerator)
	g.group, g.ctx = errgroup.WithContext(t.Context())
	t.Cleanup(func() { _ = g.group.Wait() }) // stopAndListOrders checks the error.
	apis := []*client.Client{d.NewClient(t, d.APIs[0]), d.NewClient(t, d.APIs[1])}
	for i := range g.orderCounts {
		orders, first, second := load.NewGenerator(uint64(i), load.Shape{}), apis[i%2], apis[1-i%2]
		g.group.Go(func() error {
			for ticks := time.Tick(100 * time.Millisecond); !g.isStopping.Load() && g.ctx.Err() == nil; <-ticks {
				keyed := keyedOrder{key: orders.GenerateKey(), details: orders.GenerateOnDeliveryOrder()}
				if _, err := keyed.sendWithRetry(g.ctx, first, second); err != nil {
					return err
				}
				if _, err := keyed.sendWithRetry(g.ctx, second, first); err != nil {
					return err
				}
				g.mu.Lock()
				g.keyedOrders = append(g.keyedOrders, keyed)
				g.mu.Unlock()
				g.orderCounts[i].Add(1)
			}
			return nil
		})
	}
	return g
}

// waitForOrders waits until every worker has placed orderCount more orders.
func (g *trafficGenerator) waitForOrders(t *testing.T, orderCount int64) {
	t.Helper()
	var targetCounts [len(g.orderCounts)]int64
	for i := range targetCounts {
		targetCounts[i] = g.orderCounts[i].Load() + orderCount
	}
	for i, targetCount := range targetCounts {
		polltest.WaitUntil(t, "orders to be placed", func() bool {
			require.NoError(t, context.Cause(g.ctx))
			return g.orderCounts[i].Load() >= targetCount
		})
	}
}

// listOrders returns the orders placed so far, in order of completion.
func (g *trafficGenerator) listOrders() []keyedOrder {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.keyedOrders)
}

func (g *trafficGenerator) stopAndListOrders(t *testing.T) []keyedOrder {
	t.Helper()
	g.isStopping.Store(true)
	require.NoError(t, g.group.Wait())
	return g.listOrders()
}

// shardProxy is a TCP proxy for a MySQL server. It can switch to another server, and delay order inserts.
type shardProxy struct {
	dsn      string
	upstream atomic.Pointer[string]
	// While insertLock is locked, order inserts block. They are then forwarded even if their client has timed out.
	insertLock  sync.RWMutex
	insertCount atomic.Int64
}

func newShardProxy(t *testing.T, dsn string) *shardProxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &shardProxy{dsn: editDSN(t, dsn, func(c *mysql.Config) { c.Addr = listener.Addr().String() })}
	p.setUpstream(t, dsn)
	go func() {
		for {
			clientConn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.proxyConnection(t.Context(), clientConn)
		}
	}()
	return p
}

// setUpstream routes new connections to the server of dsn. Open connections are unaffected, as with a DNS change.
func (p *shardProxy) setUpstream(t *testing.T, dsn string) {
	t.Helper()
	editDSN(t, dsn, func(c *mysql.Config) { p.upstream.Store(&c.Addr) })
}

func (p *shardProxy) proxyConnection(ctx context.Context, clientConn net.Conn) {
	defer clientConn.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", *p.upstream.Load())
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(clientConn, server) // Either side may disconnect.
		_ = clientConn.Close()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := clientConn.Read(buffer)
		if err != nil {
			return
		}
		if bytes.Contains(buffer[:n], []byte("INTO idempotency_keys")) {
			p.insertCount.Add(1)
			p.insertLock.RLock()
			p.insertLock.RUnlock() //nolint:staticcheck // The empty critical section only waits for the lock.
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func editDSN(t *testing.T, dsn string, edit func(*mysql.Config)) string {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	edit(config)
	return config.FormatDSN()
}

func openShard(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn+"?multiStatements=true&interpolateParams=true")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func execSQL(t *testing.T, db *sql.DB, statements string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statements, args...)
	require.NoError(t, err)
}

func queryValue[T any](t *testing.T, db *sql.DB, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&value))
	return value
}
