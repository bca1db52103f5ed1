package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/process"
)

// runConfig configures a run, which lasts until it has reached orderCount and faultCount and has injected every kind of
// fault.
type runConfig struct {
	// seed determines the orders, the clients' choices and the faults, but not their interleaving.
	seed                   uint64
	orderCount, faultCount int
	// checkoutCount is the number of concurrent create requests. Up to five times as many lifecycles run concurrently.
	checkoutCount uint64
	// rate is the maximum number of orders per second.
	rate rate.Limit
	// maxBacklog is the number of pending outbox entries above which new orders are throttled.
	maxBacklog int64
	// fullLifecyclePercent of the orders use any payment method and run a full lifecycle. The rest are paid on delivery
	// and only placed.
	fullLifecyclePercent int
	// smallBatchLimit is the ORDER_BATCH_LIMIT of one API, low enough that its SQS batches have several entries.
	smallBatchLimit int
	republishAfter  time.Duration
	// sqsOutageDuration is the minimum duration of the long SQS outage.
	sqsOutageDuration time.Duration
	// requiresCoverage fails the run unless some order matches each required case of coverageCases.
	requiresCoverage bool
}

// runFaultTest runs cfg on private servers, fails the test if a guarantee is violated, and logs statistics.
func runFaultTest(t *testing.T, cfg runConfig) {
	t.Logf("seed %d", cfg.seed)
	catalog := startDeployment(t, cfg)
	d := catalog.Deployment
	file, err := os.Create(filepath.Join(t.TempDir(), "records"))
	require.NoError(t, err)
	defer file.Close()
	findings := newFindingSet()
	c := &clientPool{
		providers: d.Providers, records: newRecordFile(file), findings: findings, startTime: time.Now(),
		semaphore: make(chan struct{}, 5*cfg.checkoutCount), backlogLimiter: rate.NewLimiter(rate.Inf, 1),
	}
	for _, api := range d.APIs {
		c.apis = append(c.apis, d.NewClient(t, api))
	}
	faults := newSchedule(catalog, cfg.faultCount, func() float64 {
		return float64(c.acknowledgedCount.Load()) / float64(cfg.orderCount)
	})

	var background sync.WaitGroup
	defer background.Wait()
	reportCtx, stopReporting := context.WithCancel(t.Context())
	defer stopReporting()
	background.Go(func() {
		for process.Sleep(reportCtx, 10*time.Second) {
			t.Logf("%v: %d orders, %d of %d faults", time.Since(c.startTime).Round(time.Second),
				c.acknowledgedCount.Load(), faults.finishedCount.Load(), len(faults.faults))
		}
	})

	loadCtx, stopLoad := context.WithCancel(t.Context())
	background.Go(func() { throttleOnBacklog(loadCtx, d.Shards, c.backlogLimiter, cfg.maxBacklog) })
	background.Go(func() {
		defer c.isStopping.Store(true)
		faults.injectFaults(loadCtx, t)
		for faults.getProgress() < 1 && !t.Failed() && process.Sleep(loadCtx, 50*time.Millisecond) {
		}
	})
	findings.addFinding("the clients stopped with an error", c.placeOrders(t.Context(), cfg))
	stopLoad()
	stopReporting()
	background.Wait()
	loadTime := time.Since(c.startTime)

	findings.addFinding("the outbox does not drain", waitUntilDrained(t.Context(), d.Shards))
	d.InternalAPI.WaitUntilReady(t) // Waits for the read model's repair.
	drainTime := time.Since(c.startTime) - loadTime
	t.Logf("drained in %v; checking", drainTime.Round(time.Second))
	v := verifier{d.Shards, d.Providers, findings, newPaymentChecker(), newCoverage()}
	totals, err := v.checkRecords(t.Context(), c.records, waitForParkedAlert(t, d))
	require.NoError(t, err)
	findings.addFinding("parked payments cannot be resolved", resolveParkedPayments(t, d))
	require.NoError(t, checkTotals(t.Context(), findings, d.Shards, c.acknowledgedCount.Load()))
	if report, err := d.OrderctlCommand(t, "audit").CombinedOutput(); err != nil {
		findings.addFinding("the audit has findings", fmt.Errorf("%w\n%.1500s", err, report))
	}
	events, err := shards(d.Shards).countRows(t.Context(), "order_events")
	require.NoError(t, err)

	if len(findings.counts) > 0 {
		t.Errorf("guarantees were violated:%s", findings)
	}
	if cfg.requiresCoverage {
		assert.Empty(t, v.coverage.listMissedCases(), "payment faults and races that affected no order")
	}
	t.Log(v.coverage)
	t.Logf("seed=%d orders=%d full_lifecycles=%d events=%d requests=%d retryable_errors=%d faults=%d charges=%d "+
		"receipts=%d notifications=%d repeated_notifications=%d load=%v drain=%v check=%v finding_kinds=%d",
		cfg.seed, c.acknowledgedCount.Load(), c.fullLifecycleCount.Load(), events, c.attemptCount.Load(),
		c.retryableErrorCount.Load(), faults.finishedCount.Load(),
		totals.Payments, totals.Receipts, totals.Notifications, totals.Deliveries-totals.Notifications,
		loadTime.Round(time.Second), drainTime.Round(time.Second),
		(time.Since(c.startTime) - loadTime - drainTime).Round(time.Second), len(findings.counts))
}

func startDeployment(t *testing.T, cfg runConfig) faultCatalog {
	servers := stacktest.NewPrivateStack(t)
	servers.ServersOnly = true
	require.NoError(t, servers.Up(t.Context()))
	d := harness.New(t, harness.Options{Servers: servers, APIs: 2, Processors: 2, Settings: []string{
		"ORDER_REPUBLISH_AFTER=" + cfg.republishAfter.String(),
		// A slow provider exceeds these timeouts, and executes the request after its client has disconnected.
		"ORDER_PROVIDER_TIMEOUT=1500ms", "ORDER_PAYMENTS_TIMEOUT=1500ms",
		fmt.Sprint("ORDER_SELF_ISSUE_FROM=", selfIssueThreshold),
		// Only releases and the expiry of cancellation requests are due within a run, and no shop is notified late
		// enough to restart a timer (order.shop_notified). The model rejects any other unrequested transition.
		"ORDER_PAY_WITHIN=24h", "ORDER_ACCEPT_WITHIN=24h",
	}})
	d.APIs[1].Set(fmt.Sprint("ORDER_BATCH_LIMIT=", cfg.smallBatchLimit))
	links := newNetwork(t, d)
	d.StartAll(t)
	return faultCatalog{d, links, servers, rand.New(rand.NewPCG(cfg.seed, cfg.checkoutCount)), cfg.sqsOutageDuration}
}
