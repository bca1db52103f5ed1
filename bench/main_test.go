package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/stack"
)

const perSecond = "a second"

// BenchmarkMain measures the throughput of order creation, history reads, lifecycles and a read model rebuild.
func BenchmarkMain(b *testing.B) {
	f := startFixture(b)
	storedCount := f.seedOrders(20_000).OrderCount
	for range *roundCount {
		f.runComparisonCommand()
		initialCallCount := f.countSQSCalls()
		created := f.runCreateLoad()
		recordSample("Three-line orders, until readable and notified", perSecond, created.PerSecond)
		callCount := f.countSQSCalls() - initialCallCount
		recordSample("SQS calls", "for 1,000 events", 1000*callCount/float64(created.EventCount))
		for _, name := range services {
			recordSample("Memory of "+name, "MB", f.getResidentMegabytes(name))
		}
		reads := f.runLoad("--scenario=history", "--reads=shop", "--connections=16", formatDurationFlag())
		recordSample("History pages of 20", perSecond, reads.PerSecond)

		lifecycles := f.runLoad("--scenario=basic-lifecycle", formatDurationFlag())
		recordSample("Lifecycle events, until the backlog is drained", perSecond, lifecycles.PerSecond)
		businessEventRate := float64(lifecycles.BusinessEventCount) / lifecycles.Seconds
		recordSample("Lifecycle events, excluding provider results", perSecond, businessEventRate)
		storedCount += created.OrderCount + lifecycles.OrderCount

		require.NoError(b, f.connectMongo().Drop(b.Context()))
		_, elapsed := f.runOrderctl("rebuild")
		recordSample("Orders rebuilt into an empty MongoDB", perSecond, float64(storedCount)/elapsed.Seconds())
	}
}

// BenchmarkBaseline measures order creation with batching disabled (ORDER_BATCH_LIMIT=1).
func BenchmarkBaseline(b *testing.B) {
	f := startFixture(b, func(s *stack.Stack) { s.Overrides = append(s.Overrides, "ORDER_BATCH_LIMIT=1") })
	for range *roundCount {
		recordSample("Baseline: three-line orders with no batching", perSecond, f.seedOrders(2000).PerSecond)
	}
}

// BenchmarkLatency measures p99 latencies at fixed rates, and then the CPU usage of the idle stack.
func BenchmarkLatency(b *testing.B) {
	f := startFixture(b)
	f.seedOrders(5000)
	for range *roundCount {
		for _, rate := range []int{*steadyRate, 1} {
			report := f.runCreateLoad(fmt.Sprint("--rate=", rate))
			recordSample(fmt.Sprintf("Latency at %d a second, p99", rate), "ms", report.Operations[0].Latency.P99)
			recordSample(fmt.Sprintf("Until readable at %d a second, p99", rate), "ms", report.ReadableLatency.P99)
		}
	}
	for _, operation := range f.runLoad("--scenario=basic-lifecycle", "--rate=200", formatDurationFlag()).Operations {
		if operation.Operation != load.Place {
			name := fmt.Sprintf("Latency of %s at 200 lifecycles a second, p99", operation.Operation)
			recordSample(name, "ms", operation.Latency.P99)
		}
	}

	time.Sleep(*duration / 2) // Let the databases finish flushing the load's writes.
	serviceSeconds, stackSeconds := f.getCPUSeconds(services...), f.getCPUSeconds(f.ListProcessNames()...)
	time.Sleep(*duration)
	serviceSeconds = f.getCPUSeconds(services...) - serviceSeconds
	stackSeconds = f.getCPUSeconds(f.ListProcessNames()...) - stackSeconds
	recordSample("Idle CPU of the three services", "% of a core", 100*serviceSeconds/duration.Seconds())
	recordSample("Idle CPU of the whole stack", "% of a core", 100*stackSeconds/duration.Seconds())
}
