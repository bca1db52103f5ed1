package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
)

// BenchmarkShapes measures the audit, republishing, the other read operations, and orders of unusual shapes.
func BenchmarkShapes(b *testing.B) {
	f := startFixture(b)
	storedCount := f.runCreateLoad().OrderCount
	_, elapsed := f.runOrderctl("audit")
	recordSample("Orders audited", perSecond, float64(storedCount)/elapsed.Seconds())
	startedAt := time.Now()
	f.runOrderctl("republish", "--from", startedAt.Add(-time.Hour).Format(time.RFC3339))
	f.waitUntilIdle()
	recordSample("Orders republished, until handled", perSecond, float64(storedCount)/time.Since(startedAt).Seconds())

	for _, read := range []struct{ operation, name string }{
		{"order", "Single reads"}, {"batch", "Batch reads of 20"}, {"customer", "Customer history pages"},
	} {
		report := f.runLoad("--scenario=history", "--reads="+read.operation, "--connections=16", formatDurationFlag())
		recordSample(read.name, perSecond, report.PerSecond)
	}
	startedAt = time.Now()
	f.fetchURL(f.GetSetting("ORDER_INTERNAL_API_URL") + "/console")
	_, err := f.reader.GetOverview(b.Context())
	require.NoError(b, err)
	recordSample("The console's page and its overview", "ms", float64(time.Since(startedAt).Microseconds())/1000)

	recordSample("Orders of 1 line", perSecond, f.runLoad("--lines=1", formatDurationFlag()).PerSecond)
	recordSample("Orders of 100 lines", perSecond, f.runLoad("--lines=100", formatDurationFlag()).PerSecond)
	recordSample("Orders for one shop", perSecond, f.runCreateLoad("--shops=1").PerSecond)
}

// BenchmarkShards measures order creation with one shard and with four.
func BenchmarkShards(b *testing.B) {
	for _, shardCount := range []int{1, 4} {
		b.Run(fmt.Sprint(shardCount), func(b *testing.B) {
			f := startFixture(b, func(s *stack.Stack) { s.ShardCount = shardCount })
			recordSample(fmt.Sprint("Orders with shard count ", shardCount), perSecond, f.runCreateLoad().PerSecond)
		})
	}
}

// BenchmarkTopic measures order creation with the SNS topic enabled.
func BenchmarkTopic(b *testing.B) {
	f := startFixture(b, func(s *stack.Stack) { s.NoTopic = false })
	startedAt := time.Now()
	report := f.seedOrders(20_000)
	recordSample("Orders with the topic on, until readable and notified", perSecond, report.PerSecond)
	f.waitUntilIdle()
	publishRate := float64(report.OrderCount) / time.Since(startedAt).Seconds()
	recordSample("Orders with the topic on, until published", perSecond, publishRate)
}
