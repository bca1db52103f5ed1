package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/process"
)

// findingSet counts violated guarantees by kind, and keeps the first three examples of each.
type findingSet struct {
	mu       sync.Mutex
	counts   map[string]int
	examples map[string]string
}

func newFindingSet() *findingSet {
	return &findingSet{counts: map[string]int{}, examples: map[string]string{}}
}

// addFinding records err under kind. It does nothing if err is nil.
func (f *findingSet) addFinding(kind string, err error) {
	if err == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts[kind]++; f.counts[kind] <= 3 {
		f.examples[kind] += "\n    " + err.Error()
	}
}

func (f *findingSet) String() string {
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(f.counts)) {
		fmt.Fprintf(&text, "\n%d × %s%s", f.counts[kind], kind, f.examples[kind])
	}
	return text.String()
}

// pendingEntries selects the outbox entries that are not parked.
const pendingEntries = "outbox WHERE due_at IS NOT NULL"

// waitUntilDrained waits until no outbox entry is pending and no order awaits its release. It returns an error if their
// count reaches no new minimum for two minutes.
func waitUntilDrained(ctx context.Context, all shards) error {
	// One statement counts both, because each can turn into the other.
	const pendingWork = "(SELECT 1 FROM " + pendingEntries +
		" UNION ALL SELECT 1 FROM orders WHERE status = 'scheduled') pending_work"
	var lowestCount int64
	var progressTime time.Time
	for {
		pendingCount, err := all.countRows(ctx, pendingWork)
		switch {
		case err != nil || pendingCount == 0:
			return err
		case progressTime.IsZero() || pendingCount < lowestCount:
			lowestCount, progressTime = pendingCount, time.Now()
		case time.Since(progressTime) > 2*time.Minute:
			return fmt.Errorf("%d outbox entries and releases are still pending", pendingCount)
		}
		process.Sleep(ctx, 250*time.Millisecond)
	}
}

// checkTotals reports what no single record can show: unacknowledged orders and keys, and unfinished work.
func checkTotals(ctx context.Context, findings *findingSet, all shards, acknowledged int64) error {
	for _, check := range []struct {
		kind, rows string
		expected   int64
	}{
		{"orders differ from those acknowledged", "orders", acknowledged},
		{"keys differ from the orders acknowledged", "idempotency_keys", acknowledged},
		{
			"keys do not map to one order each",
			"(SELECT DISTINCT number FROM idempotency_keys) k JOIN orders USING (number)", acknowledged,
		},
		{"outbox entries are pending or parked", "outbox", 0},
		{
			"sagas or provider requests are unfinished",
			"orders WHERE status = 'pending' OR pending_requests IS NOT NULL", 0,
		},
	} {
		actual, err := all.countRows(ctx, check.rows)
		if err != nil {
			return err
		}
		if actual != check.expected {
			findings.addFinding(check.kind, fmt.Errorf("the shards have %d rows, expected %d", actual, check.expected))
		}
	}
	return nil
}

// verifier checks the clients' records against the shards and the sandbox.
type verifier struct {
	shards    shards
	providers *sandbox.Client
	findings  *findingSet
	payments  *paymentChecker
	coverage  *coverage
}

// checkRecords checks every record, and then every payment that the gateway has. It returns the sandbox's totals.
// isAlertFiring is true if the alert for parked payments fires.
func (v verifier) checkRecords(ctx context.Context, records *recordFile, isAlertFiring bool) (sandbox.Stats, error) {
	var batches errgroup.Group
	batches.SetLimit(3)
	err := records.readBatches(sandbox.MaxLedgers, func(batch []record) {
		batches.Go(func() error { return v.checkBatch(ctx, batch) })
	})
	if err := errors.Join(err, batches.Wait()); err != nil {
		return sandbox.Stats{}, err
	}
	payments, err := v.providers.ListPayments(ctx)
	if err != nil {
		return sandbox.Stats{}, err
	}
	v.payments.checkPayments(v.findings, payments, isAlertFiring)

	var charged, refunded int64
	for _, payment := range payments {
		charged, refunded = charged+payment.Charged, refunded+payment.Refunded
	}
	totals, err := v.providers.GetStats(ctx)
	if err == nil && (totals.Charged != charged || totals.Refunded != refunded || totals.OpenHolds != 0) {
		v.findings.addFinding("sandbox totals differ from its payments", fmt.Errorf(
			"the payments were charged %d and refunded %d, and the sandbox has %+v", charged, refunded, totals))
	}
	return totals, err
}

func (v verifier) checkBatch(ctx context.Context, batch []record) error {
	numbers, paymentIDs := make([]string, len(batch)), make([]string, len(batch))
	for i, r := range batch {
		numbers[i], paymentIDs[i] = r.Number, cmp.Or(r.Terms.GatewayOrderID, r.Number)
	}
	storedOrders, err := v.shards.loadOrders(ctx, numbers)
	if err != nil {
		return err
	}
	ledgers, err := v.providers.GetLedgers(ctx, slices.Concat(numbers, paymentIDs))
	if err != nil {
		return err
	}
	for i, r := range batch {
		stored := storedOrders[r.Number]
		checkRecord(v.findings, r, stored, ledgers[i], ledgers[len(batch)+i])
		if stored != nil {
			v.payments.addOrder(r, stored)
			v.coverage.addOrder(r, stored)
		}
	}
	return nil
}

func checkRecord(findings *findingSet, r record, stored *storedOrder, ledger, paymentLedger sandbox.Ledger) {
	addFinding := func(kind string, err error) {
		if err != nil {
			findings.addFinding(kind, fmt.Errorf("%s: %w", r.Number, err))
		}
	}
	if stored == nil {
		addFinding("an acknowledged order is lost", errors.New("it is not on its shard"))
		return
	}
	if stored.customer != r.Terms.Customer || stored.total != r.Terms.getTotal() {
		addFinding("an order number was issued twice", fmt.Errorf("the shard has %+v for %+v", *stored, r.Terms))
		return
	}
	if result := checkLinearizability(r, stored); result != porcupine.Ok {
		addFinding("a history is not linearizable",
			fmt.Errorf("%s: the shard has%s after %+v", result, stored.formatHistory(), r.Calls))
	}
	addFinding("money or receipts are wrong", checkMoney(r, stored, ledger, paymentLedger))
	addFinding("a receipt has the wrong tax", checkReceiptTax(r.Terms, stored))
	addFinding("notifications are wrong", checkNotifications(r.Terms, stored, ledger))
}
