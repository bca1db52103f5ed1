package orderstore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// ExpiredTimer identifies an order whose timer has expired.
type ExpiredTimer struct {
	Number order.Number
	// IsShopNotificationPending means that the shop's notification of the placement is still in the outbox.
	IsShopNotificationPending bool
}

// ListExpiredOrders returns up to limit orders of shard for each kind of timer that has expired, oldest first,
// without excludedNumbers. The query examines no other orders.
func (s *Store) ListExpiredOrders(
	ctx context.Context, shard *sharding.Shard, limit int, excludedNumbers ...order.Number,
) ([]ExpiredTimer, error) {
	statement := "SELECT number, " + outbox.HasEntrySQL +
		" FROM orders FORCE INDEX (timers) WHERE timer = ? AND timer_since <= ?"
	if len(excludedNumbers) > 0 {
		statement += " AND NOT " + shardsql.MatchNumbers(excludedNumbers)
	}
	statement += " ORDER BY timer_since LIMIT ?"

	now := s.config.Now()
	var expiredTimers []ExpiredTimer
	var reads shardsql.StatementBatch
	for _, timer := range order.Timers {
		latestStart := now.Add(-s.config.Policy.GetTimeout(timer))
		reads.Add(statement, string(outbox.Notifications), string(order.EventPlaced), string(timer), latestStart, limit)
		reads.ScanRows(func(row *sql.Rows) error {
			var expired ExpiredTimer
			err := row.Scan(&expired.Number, &expired.IsShopNotificationPending)
			expiredTimers = append(expiredTimers, expired)
			return err
		})
	}
	if err := shardsql.Query(ctx, shard, &reads); err != nil {
		return nil, fmt.Errorf("list expired orders: %w", err)
	}
	return expiredTimers, nil
}

// CountPending counts the orders of shard that wait for their payment.
func (s *Store) CountPending(ctx context.Context, shard *sharding.Shard) (int64, error) {
	var orderCount int64
	reads := shardsql.NewBatch("SELECT COUNT(*) FROM orders WHERE timer = ?", string(order.AwaitingPayment))
	reads.ScanRows(func(row *sql.Rows) error { return row.Scan(&orderCount) })
	if err := shardsql.Query(ctx, shard, reads); err != nil {
		return 0, fmt.Errorf("count pending orders: %w", err)
	}
	return orderCount, nil
}
