package bench_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/load"
)

var (
	scheduledOrderCount = flag.Int("scheduled-orders", 50_000, "Orders that BenchmarkScheduledRelease releases.")
	releaseLoadRate     = flag.Int("release-load", 500, "Other orders a second during BenchmarkScheduledRelease.")
)

const (
	// releaseStartupTime is the time from the clock change to release_at. It covers the restart and the warm-up.
	releaseStartupTime  = 15 * time.Second
	releaseTimeout      = 10 * time.Minute
	releasePollInterval = 250 * time.Millisecond
)

// BenchmarkScheduledRelease measures how long it takes to place orders that all have the same release_at, and the rate
// and latency of a create load during that time. It fails if an order is not released, or is released early.
func BenchmarkScheduledRelease(b *testing.B) {
	f := startFixture(b)
	shards := f.connectShards()
	releaseAt := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	f.seedGeneratedOrders(*scheduledOrderCount, func(_ int, key string, details orderapi.CreateOrderRequest) error {
		details.Fulfillment.ReleaseAt, details.Fulfillment.ScheduledFor = &releaseAt, new(releaseAt.Add(30*time.Minute))
		_, err := f.checkout.HeadersOnly().PlaceOrder(b.Context(), key, details)
		return err
	})

	wallReleaseAt := time.Now().Add(releaseStartupTime)
	f.restartWithClockOffset(releaseAt.Sub(wallReleaseAt))
	f.seedOrders(2**releaseLoadRate, fmt.Sprint("--rate=", *releaseLoadRate)) // Warm-up.
	require.Positive(b, time.Until(wallReleaseAt), "the restart and the warm-up exceeded releaseStartupTime")
	time.Sleep(time.Until(wallReleaseAt))

	report := f.runCreateLoadDuring(func() {
		for f.sumOverShards(shards, "SELECT EXISTS (SELECT 1 FROM orders WHERE timer = 'release')") > 0 {
			require.Less(b, time.Since(wallReleaseAt), releaseTimeout, "some orders are still scheduled")
			time.Sleep(releasePollInterval)
		}
		recordSample(fmt.Sprintf("Release of %d scheduled orders", *scheduledOrderCount), "s",
			time.Since(wallReleaseAt).Seconds())
	})
	require.Empty(b, report.Failures)
	require.NotEmpty(b, report.Operations)
	recordSample("Other orders during the release", perSecond, report.Operations[0].PerSecond)
	recordSample("Latency of other orders during the release, p99", "ms", report.Operations[0].Latency.P99)

	releasedCount := f.sumOverShards(shards, `
		SELECT COUNT(*) FROM order_events scheduled JOIN order_events placed USING (number)
		WHERE scheduled.type = 'order.scheduled' AND placed.type = 'order.placed' AND placed.at >= ?`,
		releaseAt.Format(time.DateTime))
	require.Equal(b, *scheduledOrderCount, releasedCount, "orders that were placed at release_at or later")
}

// runCreateLoadDuring places three-line orders at the rate of -release-load until action returns, and returns the
// report. The load is interrupted, so its orders are not verified.
func (f fixture) runCreateLoadDuring(action func()) *load.Report {
	target, err := config.Load[load.Target](f.ListSettings())
	require.NoError(f.b, err)
	options := load.Options{
		Scenario: load.Create, Rate: float64(*releaseLoadRate), Duration: releaseTimeout, ConnectionCount: 128,
		Shape: load.Shape{LineCount: 3}, WaitTimeout: time.Minute,
	}
	ctx, cancel := context.WithCancel(f.b.Context())
	defer cancel()
	reports := make(chan *load.Report, 1)
	var loadErr error
	go func() {
		var report *load.Report
		report, loadErr = load.Run(ctx, target, options, io.Discard)
		reports <- report
	}()
	action()
	cancel()
	report := <-reports
	require.NoError(f.b, loadErr)
	return report
}

// sumOverShards runs query, which must return one integer, on each of shards, and returns the sum.
func (f fixture) sumOverShards(shards []*sql.DB, query string, args ...any) (sum int) {
	for _, shard := range shards {
		var value int
		require.NoError(f.b, shard.QueryRowContext(f.b.Context(), query, args...).Scan(&value))
		sum += value
	}
	return sum
}
