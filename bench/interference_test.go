package bench_test

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/orderrequest"
)

// BenchmarkOutage measures the rate of orders paid on delivery while 20,000 card payments wait for a gateway that is
// down, and then the time to process those payments.
func BenchmarkOutage(b *testing.B) {
	const pendingCount = 20_000
	f := startFixture(b)
	f.seedOrders(20_000)
	providers := sandbox.NewClient(f.GetSetting("ORDER_SANDBOX_URL"))
	for range *roundCount {
		normalRate := f.runCreateLoad().PerSecond
		require.NoError(b, providers.SetFaults(b.Context(), sandbox.Faults{Payments: sandbox.Down}))
		f.placeOrdersWithoutWaiting(pendingCount, func(g *load.Generator) orderapi.CreateOrderRequest {
			details := g.GenerateOnDeliveryOrder()
			payment := api.Payment{
				Method:         api.PaymentMethodCard,
				Amount:         api.Won(orderrequest.ToDetails(details).GetTotal()),
				PaymentKey:     g.GenerateKey(),
				GatewayOrderID: g.GenerateKey(),
			}
			details.Payments, details.CashReceipt = []api.Payment{payment}, nil
			return details
		})
		f.runCreateLoad() // Warm-up: the other handlers drain their backlog, and the re-publisher starts probing.
		outageRate := f.runCreateLoad().PerSecond
		recordSample("Orders while 20,000 wait for the gateway", "% of the normal rate", 100*outageRate/normalRate)

		require.NoError(b, providers.SetFaults(b.Context(), sandbox.NewHealthyFaults()))
		recoveredAt := time.Now()
		f.waitUntilIdle()
		recordSample("Time to pay and place the 20,000 orders", "s", time.Since(recoveredAt).Seconds())
	}
}

// BenchmarkPurge compares the latency at a fixed rate with and without a concurrent purge of expired idempotency keys.
func BenchmarkPurge(b *testing.B) {
	const expiredNumber = 20200101000000001
	f := startFixture(b)
	f.seedOrders(20_000)
	rate := fmt.Sprint("--rate=", int(f.runCreateLoad().PerSecond/3))
	shards := f.connectShards()
	hasExpiredKeys := func() bool {
		return slices.ContainsFunc(shards, func(shard *sql.DB) (exists bool) {
			const query = "SELECT EXISTS (SELECT 1 FROM idempotency_keys WHERE number = ?)"
			require.NoError(b, shard.QueryRowContext(b.Context(), query, expiredNumber).Scan(&exists))
			return exists
		})
	}
	for range *roundCount {
		recordSample("Latency at a third of the full rate, p99", "ms", f.runCreateLoad(rate).Operations[0].Latency.P99)
		// The processor purges keys once per business date and at startup, so restart it.
		require.NoError(b, f.Stop(b.Context(), stack.Processor))
		for _, shard := range shards {
			_, err := shard.ExecContext(b.Context(), `INSERT INTO idempotency_keys
				WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250)
				SELECT RANDOM_BYTES(16), RANDOM_BYTES(16), ? FROM n a, n b`, expiredNumber)
			require.NoError(b, err)
		}
		require.NoError(b, f.Start(b.Context(), stack.Processor))
		startedAt := time.Now()
		f.runCreateLoad(rate) // The new processor warms up.
		report := f.runCreateLoad(rate)
		recordSample("Latency during a purge of 125,000 keys, p99", "ms", report.Operations[0].Latency.P99)
		require.True(b, hasExpiredKeys(), "the purge ended before the load did")
		for hasExpiredKeys() {
			time.Sleep(time.Second)
		}
		recordSample("Purge duration, upper bound", "s", time.Since(startedAt).Seconds())
	}
}
