package orderstore

import (
	"context"
	"crypto/sha256"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/sharding"
)

func createMigratedShards(t *testing.T, count int) config.Store {
	t.Helper()
	cfg, err := config.Load[config.Store]([]string{"ORDER_SHARDS=-"})
	require.NoError(t, err)
	cfg.Shards = stacktest.CreateShards(t, count)
	require.NoError(t, sharding.Migrate(t.Context(), cfg.Shards, cfg.Zone))
	return cfg
}

// fixture is a Store and the Outbox of the same cluster.
type fixture struct {
	*Store
	outbox *outbox.Outbox
}

func openStore(t *testing.T, cfg config.Store) *fixture {
	t.Helper()
	cluster, err := sharding.Open(t.Context(), sharding.Config{DSNs: cfg.Shards, Zone: cfg.Zone, Now: cfg.Now})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	policy := order.Policy{
		PaymentTimeout: cfg.PaymentTimeout.Duration, AcceptanceTimeout: cfg.AcceptanceTimeout.Duration,
		CompletionTimeout: cfg.CompletionTimeout.Duration, CancellationPeriod: cfg.CancellationPeriod.Duration,
	}
	delay, batchLimit := cfg.RepublishDelay.Duration, int(cfg.BatchLimit)
	store := New(t.Context(), cluster,
		Config{Policy: policy, Now: cfg.Now, Zone: cfg.Zone, RepublishDelay: delay, BatchLimit: batchLimit})
	t.Cleanup(store.Close)
	entries := outbox.New(t.Context(), cluster,
		outbox.Config{RepublishDelay: delay, RetryPolicy: outbox.DefaultRetryPolicy, BatchLimit: batchLimit})
	t.Cleanup(entries.Close)
	polltest.WaitUntil(t, "every shard to be up", func() bool {
		return cluster.ForEachShard((*sharding.Shard).Err) == nil
	})
	return &fixture{Store: store, outbox: entries}
}

func newCashRequest(key string) CreateRequest {
	sum := sha256.Sum256([]byte("the same request"))
	return CreateRequest{
		Key: key, Fingerprint: [16]byte(sum[:16]),
		Actor: order.Actor{Role: order.RoleCheckout, ID: "web"},
		Details: order.Details{
			Customer:    order.Customer{ID: "c-1", Phone: "010-2345-6789"},
			Shop:        order.Shop{ID: "s-1", Name: "망원 김밥"},
			Fulfillment: order.Fulfillment{Type: order.Pickup},
			Lines:       []order.Line{{MenuID: "m-1", Name: "참치 김밥", UnitPrice: 4500, Quantity: 2}},
			Payments:    []order.Payment{{Method: order.CashOnDelivery, Amount: 9000}},
		},
	}
}

func createOrder(t *testing.T, s *fixture, key string) *order.Order {
	t.Helper()
	o, _, err := s.Create(t.Context(), newCashRequest(key))
	require.NoError(t, err)
	return o
}

func createOrders(t *testing.T, s *fixture, prefix string, count int) []*order.Order {
	t.Helper()
	orders := make([]*order.Order, count)
	runConcurrently(t, count, func(i int) (err error) {
		orders[i], _, err = s.Create(t.Context(), newCashRequest(prefix+strconv.Itoa(i)))
		return err
	})
	return orders
}

func runConcurrently(t *testing.T, count int, run func(i int) error) {
	t.Helper()
	errs := make(chan error, count)
	for i := range count {
		go func() { errs <- run(i) }()
	}
	for range count {
		require.NoError(t, <-errs)
	}
}

func acceptOrder(o *order.Order, now time.Time) error {
	return o.Accept(order.CommandContext{Actor: order.Actor{Role: order.RoleShop, ID: "s-1"}, At: now}, 0)
}

func countRows(t *testing.T, s *fixture, from string) (total int) {
	t.Helper()
	for _, shard := range s.cluster.ListShards() {
		var count int
		require.NoError(t, shard.DB.QueryRowContext(context.WithoutCancel(t.Context()),
			"SELECT COUNT(*) FROM "+from).Scan(&count))
		total += count
	}
	return total
}

func runSQL(t *testing.T, s *fixture, statement string, args ...any) {
	t.Helper()
	for _, shard := range s.cluster.ListShards() {
		_, err := shard.DB.ExecContext(t.Context(), statement, args...)
		require.NoError(t, err)
	}
}
