package audit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/sharding/ordernum"
)

var reportAllFindings = audit.Reporting{FindingLimit: 100}

func runAudit(t *testing.T, f *audittest.Fixture, options audit.Options) audit.Report {
	t.Helper()
	report, err := f.Audit(t.Context(), options)
	require.NoError(t, err)
	return report
}

func collectKinds(t *testing.T, report audit.Report) map[order.Number]audit.Kind {
	t.Helper()
	kinds := map[order.Number]audit.Kind{}
	for _, finding := range report.Findings {
		require.NotContains(t, kinds, finding.Number, "a second finding: %+v", finding)
		kinds[finding.Number] = finding.Kind
	}
	return kinds
}

func updateDocument(t *testing.T, f *audittest.Fixture, number order.Number, update bson.M) {
	t.Helper()
	result, err := f.Collection.UpdateByID(t.Context(), number.String(), update)
	require.NoError(t, err)
	require.EqualValues(t, 1, result.ModifiedCount)
}

// corruptDocuments corrupts the documents of six orders and adds an orphan document.
func corruptDocuments(t *testing.T, f *audittest.Fixture, orders []*order.Order) map[order.Number]audit.Kind {
	t.Helper()
	require.NoError(t, f.Documents.Delete(t.Context(), orders[0].Number))
	_, err := f.Accept(orders[1].Number, f.Clock.Now())
	require.NoError(t, err)
	orphan := readmodeltest.NewOrder(900_000_000)
	f.CompleteEntries(orphan)
	updateDocument(t, f, orders[2].Number, bson.M{"$set": bson.M{"version": 99}})
	updateDocument(t, f, orders[3].Number, bson.M{"$set": bson.M{"lines.1.quantity": 7}})
	updateDocument(t, f, orders[4].Number, bson.M{"$unset": bson.M{"version": ""}})
	updateDocument(t, f, orders[5].Number, bson.M{"$set": bson.M{"extra": true}})
	return map[order.Number]audit.Kind{
		orders[0].Number: audit.MissingDocument,
		orders[1].Number: audit.OlderDocument,
		orders[2].Number: audit.NewerDocument,
		orders[3].Number: audit.UnequalDocument,
		orders[4].Number: audit.UnequalDocument,
		orders[5].Number: audit.UnequalDocument,
		orphan.Number:    audit.OrphanDocument,
	}
}

func TestAudit_FindsAndRepairsDocumentDifferences(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind)
	orders := f.Place(2*orderstore.PageSize + 300)
	progress := 0
	clean := runAudit(t, f, audit.Options{Reporting: audit.Reporting{OnProgress: func(orders int) {
		progress += orders
	}}})
	require.Equal(t, audit.Report{OrderCount: len(orders), CountsByKind: map[audit.Kind]int{}}, clean)
	require.Equal(t, len(orders), progress)

	expectedKinds := corruptDocuments(t, f, slices.Concat(orders[:3], orders[len(orders)-3:]))
	require.Equal(t, expectedKinds, collectKinds(t, runAudit(t, f, audit.Options{Reporting: reportAllFindings})))
	short := runAudit(t, f, audit.Options{Reporting: audit.Reporting{FindingLimit: 2}})
	require.Len(t, short.Findings, 2)
	require.Equal(t, len(expectedKinds), short.UnresolvedCount)

	repaired := runAudit(t, f, audit.Options{Repair: true, Reporting: reportAllFindings})
	require.Equal(t, expectedKinds, collectKinds(t, repaired))
	require.Equal(t, len(expectedKinds), repaired.RepairedCount)
	require.Equal(t, clean, runAudit(t, f, audit.Options{}))
}

func TestAudit_FindsShardInconsistencies(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	o := f.Place(10)
	unpaid, err := f.Create(readmodeltest.WithCardPayment("pay-1"))
	require.NoError(t, err)
	gap, err := f.Accept(o[0].Number, f.Clock.Now())
	require.NoError(t, err)
	f.CompleteEntries(unpaid, gap)

	f.Exec(gap.Number, "DELETE FROM order_events WHERE version = 1 AND number = ?")
	f.Exec(o[1].Number, "UPDATE orders SET status = 'completed' WHERE number = ?")
	f.Exec(o[2].Number, "DELETE FROM order_lines WHERE line_index = 2 AND number = ?")
	f.Park(o[3].Number, outbox.Notifications)
	f.Exec(o[4].Number, "INSERT INTO outbox (number, version, handler, type, due_at, owed_since) "+
		"VALUES (?, 1, 'topic', 'order.placed', NOW(), NOW() - INTERVAL 1 HOUR)")
	f.Exec(o[5].Number, "UPDATE order_events SET at = at - INTERVAL 1 HOUR WHERE number = ?")
	late, err := f.Orders.Get(t.Context(), o[5].Number)
	require.NoError(t, err)
	require.Nil(t, f.Documents.Repair(t.Context(), []*order.Order{late}))

	misplaced := o[6].Number + 500_001
	for _, table := range []string{
		"orders", "order_lines", "order_options", "order_payments", "order_deliveries", "order_events",
	} {
		f.Exec(o[6].Number, "UPDATE "+table+" SET number = number + 500001 WHERE number = ?")
	}
	require.NoError(t, f.Documents.Delete(t.Context(), o[6].Number))
	readmodeltest.Write(t, f.Documents, order.Replay(misplaced, o[6].Details, o[6].History))
	orphan := ordernum.New(20200101, 7)
	f.Park(orphan, outbox.ReadModel)

	expectedKinds := map[order.Number]audit.Kind{
		gap.Number:    audit.Corrupt,
		o[1].Number:   audit.Corrupt,
		o[2].Number:   audit.Corrupt,
		o[3].Number:   audit.ParkedEvent,
		o[4].Number:   audit.OverdueEvent,
		late.Number:   audit.OverdueTimer,
		misplaced:     audit.Misplaced,
		unpaid.Number: audit.MissingEntry,
		orphan:        audit.ParkedEvent,
	}
	report := runAudit(t, f, audit.Options{Repair: true, Reporting: reportAllFindings})
	require.Equal(t, expectedKinds, collectKinds(t, report))
	require.Equal(t, len(expectedKinds), report.UnresolvedCount)
	documents, err := f.Documents.Count(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 11, documents, "a repair keeps the documents of orders that cannot be read")

	require.Equal(t, map[audit.Kind]int{audit.ParkedEvent: 1},
		runAudit(t, f, audit.Options{NumberRange: orderstore.NewDateRange(20200101, 20200101)}).CountsByKind)

	_, err = f.Orders.Republish(t.Context(), unpaid.Number, outbox.ProviderHandlers)
	require.NoError(t, err)
	require.Equal(t, map[audit.Kind]int{audit.Corrupt: 3, audit.ParkedEvent: 2, audit.Misplaced: 1},
		runAudit(t, f, audit.Options{OverdueAfter: 2 * time.Hour}).CountsByKind)
}

func TestAudit_FindsDeliveryFailureAfterCompletionTimeout(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	failed, err := f.Orders.Update(t.Context(), f.Place(1)[0].Number, func(o *order.Order, now time.Time) error {
		command := order.CommandContext{Actor: readmodeltest.Support, At: now}
		return errors.Join(o.Accept(command, 0), o.Dispatch(command), o.FailDelivery(command, order.CustomerAbsent))
	})
	require.NoError(t, err)
	f.CompleteEntries(failed)
	require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind)
	f.Clock.Offset += f.Policy.CompletionTimeout + time.Second
	require.Equal(t, map[audit.Kind]int{audit.OverdueTimer: 1}, runAudit(t, f, audit.Options{}).CountsByKind)
}

func TestAudit_AllowsLagOnlyWithPendingEntry(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	created, err := f.Create(readmodeltest.WithCardPayment("pay-1"))
	require.NoError(t, err)
	require.Equal(t, audit.Report{OrderCount: 1, LaggingCount: 1, CountsByKind: map[audit.Kind]int{}},
		runAudit(t, f, audit.Options{}))

	f.Exec(created.Number, "UPDATE outbox SET due_at = NULL WHERE handler = 'readmodel' AND number = ?")
	require.Equal(t, map[audit.Kind]int{audit.MissingDocument: 1, audit.ParkedEvent: 1},
		runAudit(t, f, audit.Options{}).CountsByKind)
}

func TestAudit_ReportsRejectedRepairAsUnresolved(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	number := f.Place(1)[0].Number
	require.NoError(t, f.Documents.Delete(t.Context(), number))
	require.NoError(t, f.Collection.Database().RunCommand(t.Context(),
		bson.D{{Key: "collMod", Value: f.Collection.Name()}, {Key: "validator", Value: bson.M{"total": 1}}}).Err())

	require.Equal(t, 1, runAudit(t, f, audit.Options{Repair: true}).UnresolvedCount)
	rebuilt, err := f.Rebuild(t.Context(), audit.RebuildOptions{})
	require.NoError(t, err)
	require.Equal(t, map[audit.Kind]int{audit.RejectedDocument: 1}, rebuilt.CountsByKind)
	require.Zero(t, rebuilt.WrittenCount)
}

func TestDeployment_StopsAuditAndRebuildAtUnsupportedSchema(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	number := f.Place(1)[0].Number
	f.Exec(number, "UPDATE order_events SET type = 'order.unknown' WHERE number = ?")

	report, auditErr := f.Audit(t.Context(), audit.Options{Repair: true})
	rebuilt, rebuildErr := f.Rebuild(t.Context(), audit.RebuildOptions{})
	for _, err := range []error{auditErr, rebuildErr} {
		require.ErrorIs(t, err, order.ErrUnsupportedSchema)
		require.ErrorContains(t, err, number.String())
	}
	require.Empty(t, report.CountsByKind)
	require.Empty(t, rebuilt.CountsByKind)

	f.Exec(number, "UPDATE order_events SET type = 'order.placed' WHERE number = ?")
	require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind, "the document is unchanged")
}

// runOrderLifecycle takes one order from payment to acceptance, and after each change does what a processor would.
func runOrderLifecycle(ctx context.Context, f *audittest.Fixture) error {
	o, err := f.Create(readmodeltest.WithCardPayment("pay-1"))
	var request order.ProviderRequest
	steps := []orderstore.UpdateFunc{
		func(o *order.Order, now time.Time) (err error) {
			request, err = o.AcquireLease(order.ProviderPayments, f.Policy,
				order.LeaseOptions{Now: now, Duration: time.Minute})
			return err
		},
		func(o *order.Order, now time.Time) error {
			o.RecordResult(request, order.ProviderResult{}, now)
			return nil
		},
		func(o *order.Order, now time.Time) error {
			return o.Accept(order.CommandContext{Actor: readmodeltest.Support, At: now}, 0)
		},
	}
	for _, step := range steps {
		if err != nil {
			return err
		}
		if o, err = f.Orders.Update(ctx, o.Number, step); err != nil {
			return err
		}
		if err := errors.Join(f.Documents.Write(ctx, []*order.Order{o})...); err != nil {
			return err
		}
		_, err = f.Shard(o.Number).DB.ExecContext(ctx,
			"DELETE FROM outbox WHERE number = ? AND (handler <> 'payments' OR ?)",
			int64(o.Number), !o.HasWorkFor(order.ProviderPayments, f.Policy))
	}
	return err
}

func TestAudit_ReportsNothingUnderConcurrentWrites(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	const writerCount, minOrdersPerWriter = 24, 10
	var load errgroup.Group
	var running, orderCount, laggingCount atomic.Int64
	// The writers continue until an audit has overlapped a lagging document, which depends on scheduling.
	deadline := time.Now().Add(time.Minute)
	needsOverlap := func() bool { return laggingCount.Load() == 0 && time.Now().Before(deadline) }
	running.Store(writerCount)
	for range writerCount {
		load.Go(func() error {
			defer running.Add(-1)
			for i := 0; i < minOrdersPerWriter || needsOverlap(); i++ {
				if err := runOrderLifecycle(t.Context(), f); err != nil {
					return err
				}
				orderCount.Add(1)
			}
			return nil
		})
	}
	load.Go(func() error {
		for running.Load() > 0 {
			rebuilt, err := f.Rebuild(t.Context(), audit.RebuildOptions{Reporting: reportAllFindings})
			if err != nil || len(rebuilt.CountsByKind) > 0 {
				return errors.Join(err, fmt.Errorf("the rebuild found %v", rebuilt.Findings))
			}
		}
		return nil
	})
	var findings []audit.Finding
	for running.Load() > 0 {
		report := runAudit(t, f, audit.Options{Reporting: reportAllFindings})
		findings = append(findings, report.Findings...)
		laggingCount.Add(int64(report.LaggingCount))
	}
	require.NoError(t, load.Wait())
	require.Empty(t, findings)
	require.Positive(t, laggingCount.Load(), "no audit ran while a document was lagging")
	require.Equal(t, audit.Report{OrderCount: int(orderCount.Load()), CountsByKind: map[audit.Kind]int{}},
		runAudit(t, f, audit.Options{}))
}
