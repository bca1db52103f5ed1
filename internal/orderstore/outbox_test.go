package orderstore

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"
)

var handlerLimits = []outbox.HandlerLimit{
	{Handler: outbox.ReadModel, Limit: 100}, {Handler: outbox.Notifications, Limit: 100},
}

func newPlacedRef(o *order.Order) order.EventRef {
	return order.EventRef{Number: o.Number, Version: 1, Type: order.EventPlaced}
}

func TestOutbox_DeletesOnlyCompletedEntry(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	shard, placed := s.cluster.ListShards()[0], newPlacedRef(createOrder(t, s, "k"))
	_, err := s.Update(t.Context(), placed.Number, acceptOrder)
	require.NoError(t, err)
	require.Equal(t, 4, countRows(t, s, "outbox"))

	s.outbox.RecordResult(outbox.Result{Entry: outbox.Entry{EventRef: placed, Handler: outbox.ReadModel}})
	polltest.WaitUntil(t, "three entries", func() bool { return countRows(t, s, "outbox") == 3 })
	jobs, err := s.LoadJobs(t.Context(), shard, []order.EventRef{placed, placed})
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	require.Equal(t, outbox.Notifications, jobs[0].Handler)
	require.Equal(t, order.Accepted, jobs[0].Order.Status)
}

func TestOutbox_RetriesFailedEntryButNotParkedEntry(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	shard, placed := s.cluster.ListShards()[0], newPlacedRef(createOrder(t, s, "k"))
	failing := outbox.Entry{EventRef: placed, Handler: outbox.ReadModel}
	s.outbox.RecordResult(outbox.Result{Entry: failing, Err: errors.New("down")})
	s.outbox.RecordResult(outbox.Result{
		Entry: outbox.Entry{EventRef: placed, Handler: outbox.Notifications},
		Err:   outbox.Permanent(errors.New("never")),
	})
	polltest.WaitUntil(t, "two failed attempts", func() bool {
		return countRows(t, s, "outbox WHERE attempts = 1") == 2
	})

	jobs, err := s.LoadJobs(t.Context(), shard, []order.EventRef{placed})
	require.NoError(t, err)
	require.Empty(t, jobs, "a duplicate message does not shorten the back-off")

	var due []outbox.Entry
	polltest.WaitUntil(t, "the outbox state", func() bool {
		due, err = s.outbox.ClaimDueEntries(t.Context(), shard, handlerLimits)
		return err != nil || len(due) > 0
	})
	require.NoError(t, err)
	require.Equal(t, []outbox.Entry{failing}, due)
	jobs, err = s.LoadJobs(t.Context(), shard, []order.EventRef{placed})
	require.NoError(t, err)
	require.Len(t, jobs, 1)

	backlogs, err := s.outbox.ListBacklogs(t.Context(), shard)
	require.NoError(t, err)
	require.Len(t, backlogs, 2)
	require.Contains(t, backlogs, outbox.Backlog{Handler: outbox.Notifications, ParkedCount: 1})
}

func TestOutbox_ClaimsEntryThatCommitsLate(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	cfg.RepublishDelay.Duration = time.Hour
	s := openStore(t, cfg)
	shard := s.cluster.ListShards()[0]
	const insert = "INSERT INTO outbox (number, version, handler, type, due_at) " +
		"VALUES (?, 1, 'readmodel', 'order.placed', NOW() - INTERVAL ? SECOND)"
	slow, err := shard.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = slow.ExecContext(t.Context(), insert, 1, 20)
	require.NoError(t, err)
	runSQL(t, s, insert, 2, 10)

	for _, expected := range []order.Number{2, 1} {
		due, err := s.outbox.ClaimDueEntries(t.Context(), shard, handlerLimits)
		require.NoError(t, err)
		require.Len(t, due, 1)
		require.Equal(t, expected, due[0].Number)
		if expected == 2 {
			require.NoError(t, slow.Commit())
		}
	}
}

func TestOutbox_DrainsWithConcurrentWritersAndClaims(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	cfg.RepublishDelay.Duration = 20 * time.Millisecond
	stores := []*fixture{openStore(t, cfg), openStore(t, cfg)}

	var stop atomic.Bool
	var republishers sync.WaitGroup
	defer republishers.Wait()
	defer stop.Store(true)
	for _, s := range stores {
		republishers.Go(func() {
			for !stop.Load() {
				due, err := s.outbox.ClaimDueEntries(t.Context(), s.cluster.ListShards()[0], handlerLimits)
				if err != nil {
					t.Error(err)
				}
				for _, entry := range due {
					s.outbox.RecordResult(outbox.Result{Entry: entry})
				}
			}
		})
	}
	runConcurrently(t, 32, func(writer int) error {
		for i := range 10 {
			o, _, err := stores[writer%2].Create(t.Context(), newCashRequest(strconv.Itoa(writer*10+i)))
			if err == nil {
				_, err = stores[i%2].Update(t.Context(), o.Number, acceptOrder)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	polltest.WaitUntil(t, "an empty outbox", func() bool { return countRows(t, stores[0], "outbox") == 0 })
}

// MySQL's row counters belong to a connection, so the pool is limited to one.
func TestQueries_ExamineOnlyMatchingRows(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	cfg.RepublishDelay.Duration = time.Hour
	s := openStore(t, cfg)
	shard, orders := s.cluster.ListShards()[0], createOrders(t, s, "", 1000)
	runSQL(t, s, "UPDATE outbox SET due_at = NOW() - INTERVAL 1 SECOND WHERE number = ?", int64(orders[0].Number))
	runSQL(t, s, "UPDATE orders SET timer_since = timer_since - INTERVAL 1 HOUR WHERE number = ?",
		int64(orders[0].Number))
	shard.DB.SetMaxOpenConns(1)
	countExaminedRows := func() (total int) {
		for _, counter := range []string{"Handler_read_next", "Handler_read_rnd_next"} {
			var count int
			require.NoError(t, shard.DB.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE ?",
				counter).Scan(new(string), &count))
			total += count
		}
		return total
	}
	first := countExaminedRows()
	before := countExaminedRows()

	due, err := s.outbox.ClaimDueEntries(t.Context(), shard, handlerLimits)
	require.NoError(t, err)
	require.Len(t, due, 2)
	expired, err := s.ListExpiredOrders(t.Context(), shard, 100)
	require.NoError(t, err)
	require.Len(t, expired, 1)
	countingOverhead := before - first
	require.InDelta(t, 5, countExaminedRows()-before-countingOverhead, 5)

	// The tables were empty a moment ago, so the optimizer has outdated statistics.
	var scattered []order.EventRef
	for i := 0; i < len(orders); i += 20 {
		scattered = append(scattered, newPlacedRef(orders[i]))
	}
	before = countExaminedRows()
	_, err = s.LoadJobs(t.Context(), shard, scattered)
	require.NoError(t, err)
	require.Less(t, countExaminedRows()-before-countingOverhead, 10*len(scattered))
}

func TestOutbox_DerivesStateAndAppliesRetryPolicy(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	shard := s.cluster.ListShards()[0]
	entry := outbox.Entry{EventRef: newPlacedRef(createOrder(t, s, "k")), Handler: outbox.ReadModel}
	runSQL(t, s, "DELETE FROM outbox WHERE handler <> 'readmodel'")
	waitForState := func(expected outbox.State) {
		polltest.WaitUntil(t, "the outbox state", func() bool {
			page, err := s.ReadRange(t.Context(), shard, AllNumbers)
			return err == nil && page.Entries[0].State == expected
		})
	}
	waitForState(outbox.StateSent)

	runSQL(t, s, "UPDATE outbox SET attempts = 100")
	s.outbox.RecordResult(outbox.Result{Entry: entry, Err: errors.New("retryable")})
	waitForState(outbox.StateWaiting)
	const hasMaxDelay = "due_at BETWEEN NOW(3) + INTERVAL 8 SECOND AND NOW(3) + INTERVAL 16 SECOND"
	require.Equal(t, 1, countRows(t, s, "outbox WHERE "+hasMaxDelay))

	s.outbox.RecordResult(outbox.Result{Entry: entry, Err: outbox.Permanent(errors.New("permanent"))})
	waitForState(outbox.StateParked)
	retriedCount, err := s.outbox.RetryParked(t.Context(), shard, outbox.ParkedFilter{})
	require.NoError(t, err)
	require.Equal(t, 1, retriedCount)
	waitForState(outbox.StateWaiting)

	_, err = s.outbox.ClaimDueEntries(t.Context(), shard, handlerLimits)
	require.NoError(t, err)
	waitForState(outbox.StateSent)
}
