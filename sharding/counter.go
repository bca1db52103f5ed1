package sharding

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/jumun/jumun/sharding/ordernum"
)

var counterLead = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "jumun_number_lead_seconds",
	Help: "How far a shard's counter was ahead of the time-based floor after this process's last lease.",
}, []string{"shard"})

var errLayoutMismatch = errors.New(
	"the shard has another layout for that date: finish `orderctl shards grow` or `withdraw`")

// leaseBlock reserves the next block of date's counter. It returns errLayoutMismatch unless the shard's layout for date
// is expected, which fences a process with stale layouts. After the commit, that layout can never change.
func (s *Shard) leaseBlock(ctx context.Context, date ordernum.Date, expected Layout) (block, error) {
	var leased block
	err := withLockedMetadata(ctx, s.DB, func(tx *sql.Tx, metadata shardMetadata) error {
		if err := s.checkMetadata(metadata); err != nil {
			return err
		}
		if actual, _ := metadata.layouts.findForDate(date); actual != expected {
			return errLayoutMismatch
		}
		counter, err := readCounter(ctx, tx, metadata, date)
		if err != nil {
			return err
		}
		// The clock is read under the lock: a restore may have ended while this transaction waited.
		floor := computeFloor(date, expected, s.cluster.config.Now(), s.cluster.config.Zone)
		leased = planBlock(s.blocks.getLatest(date, expected), counter, floor, s.Index)
		if leased.next >= leased.end {
			return ErrExhausted
		}
		leadSeconds := float64(leased.end-floor) / float64(expected.countValues(time.Second))
		counterLead.WithLabelValues(strconv.Itoa(s.Index)).Set(leadSeconds)
		const replaceSQL = "REPLACE INTO shard_counters (business_date, next_value) VALUES (?, ?)"
		_, err = tx.ExecContext(ctx, replaceSQL, date, leased.end)
		return err
	})
	return leased, err
}

// readCounter returns the first value of date that the shard has not recorded as leased. A purged counter
// resumes at the highest value that was purged.
func readCounter(ctx context.Context, tx *sql.Tx, metadata shardMetadata, date ordernum.Date) (int64, error) {
	var next int64
	if date <= metadata.purgedThrough {
		next = metadata.purgedValue
	}
	const counterSQL = "SELECT COALESCE(MAX(next_value), ?) FROM shard_counters WHERE business_date = ?"
	err := tx.QueryRowContext(ctx, counterSQL, next, date).Scan(&next)
	return next, err
}

// readLastLeasedDate returns the latest date for which the shard has ever leased numbers, or zero.
func readLastLeasedDate(ctx context.Context, tx *sql.Tx, metadata shardMetadata) (last ordernum.Date, err error) {
	err = tx.QueryRowContext(ctx, "SELECT COALESCE(MAX(business_date), 0) FROM shard_counters").Scan(&last)
	return max(last, metadata.purgedThrough), err
}

// PurgeCounters deletes the counters of dates earlier than before. If a clock is set back to such a date, its counter
// resumes above every deleted one.
func (s *Shard) PurgeCounters(ctx context.Context, before ordernum.Date) error {
	return withLockedMetadata(ctx, s.DB, func(tx *sql.Tx, _ shardMetadata) error {
		_, err := tx.ExecContext(ctx, `
			UPDATE shard_identity,
			  (SELECT MAX(business_date) AS last_date, MAX(next_value) AS highest
			   FROM shard_counters WHERE business_date < ?) AS old
			SET purged_through = GREATEST(purged_through, last_date), purged_value = GREATEST(purged_value, highest)
			WHERE last_date IS NOT NULL;
			DELETE FROM shard_counters WHERE business_date < ?`, before, before)
		return err
	})
}
