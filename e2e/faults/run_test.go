package faults

import (
	"flag"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/jumun/jumun/e2e/harness"
)

var (
	seed            = flag.Uint64("seed", 1, "seed of the orders and the faults")
	soakOrders      = flag.Int("soak.orders", 0, "minimum number of acknowledged orders; 0 skips the soak")
	soakFaults      = flag.Int("soak.faults", 200, "minimum number of faults in the soak")
	soakFullPercent = flag.Int("soak.lifecycles", 10, "percentage of the soak's orders that run a full lifecycle")
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestServices_KeepGuaranteesUnderAllFaults(t *testing.T) {
	t.Parallel()
	runFaultTest(t, runConfig{
		seed: *seed, orderCount: 500, checkoutCount: 32, rate: 60, maxBacklog: 1500,
		fullLifecyclePercent: 80, smallBatchLimit: 8, republishAfter: 2 * time.Second, requiresCoverage: true,
		sqsOutageDuration: 20 * time.Second,
	})
}

func TestSoak(t *testing.T) {
	if *soakOrders == 0 {
		t.Skip("`make soak` runs it")
	}
	runFaultTest(t, runConfig{
		seed: *seed, orderCount: *soakOrders, faultCount: *soakFaults, checkoutCount: 192, rate: rate.Inf,
		fullLifecyclePercent: *soakFullPercent, smallBatchLimit: 64, republishAfter: 5 * time.Second,
		sqsOutageDuration: time.Minute, maxBacklog: 50_000,
	})
}
