package outbox

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// retryPageSize is the most entries that RetryParked selects for one UPDATE.
const retryPageSize = 500

// ParkedFilter selects parked entries. An empty list matches everything.
type ParkedFilter struct {
	Numbers  []order.Number
	Handlers []Handler
}

func (f ParkedFilter) listHandlers() []Handler {
	if len(f.Handlers) == 0 {
		return Handlers
	}
	return f.Handlers
}

// buildCondition always lists the handlers, so that the index of due entries leads to the parked rows only.
func (f ParkedFilter) buildCondition() (where string, args []any) {
	for _, handler := range f.listHandlers() {
		args = append(args, string(handler))
	}
	where = isParkedSQL + " AND handler IN " + shardsql.Placeholders(len(args))
	if len(f.Numbers) > 0 {
		where += " AND " + shardsql.MatchNumbers(f.Numbers)
	}
	return where, args
}

// AddLockParked adds a query that locks the entries that match filter, and appends them to records.
func AddLockParked(reads *shardsql.StatementBatch, records *[]Record, filter ParkedFilter) {
	where, args := filter.buildCondition()
	addSelectRecords(reads, records, "FORCE INDEX (PRIMARY) WHERE "+where+" FOR UPDATE", args...)
}

// AddDeleteParked adds a statement that deletes the entries that match filter.
func AddDeleteParked(writes *shardsql.StatementBatch, filter ParkedFilter) {
	where, args := filter.buildCondition()
	writes.Add("DELETE o FROM outbox o FORCE INDEX (PRIMARY) WHERE "+where, args...)
}

// ListParked returns up to limit entries of shard that match filter, by ascending number, and the count of all.
func (o *Outbox) ListParked(
	ctx context.Context, shard *sharding.Shard, filter ParkedFilter, limit int,
) (records []Record, totalCount int, err error) {
	where, args := filter.buildCondition()
	reads := shardsql.NewBatch("SELECT COUNT(*) FROM outbox FORCE INDEX (due) WHERE "+where, args...)
	reads.ScanRows(func(row *sql.Rows) error { return row.Scan(&totalCount) })
	addSelectRecords(reads, &records, "FORCE INDEX (due) WHERE "+where+" ORDER BY number, version, handler LIMIT ?",
		append(args, limit)...)
	if err := shardsql.Query(ctx, shard, reads); err != nil {
		return nil, 0, fmt.Errorf("list parked entries: %w", err)
	}
	return records, totalCount, nil
}

// RetryParked makes the entries of shard that match filter due now, each once. It returns their count, also with
// an error. The entries keep was_parked, which lets their handler repeat a request that a provider has rejected.
func (o *Outbox) RetryParked(ctx context.Context, shard *sharding.Shard, filter ParkedFilter) (int, error) {
	var retriedCount int
	for _, handler := range filter.listHandlers() {
		count, err := retryHandlerEntries(ctx, shard, filter.Numbers, handler)
		retriedCount += count
		if err != nil {
			return retriedCount, fmt.Errorf("retry parked entries: %w", err)
		}
	}
	return retriedCount, nil
}

func retryHandlerEntries(
	ctx context.Context, shard *sharding.Shard, numbers []order.Number, handler Handler,
) (retriedCount int, err error) {
	handlers := []Handler{handler}
	where, args := ParkedFilter{numbers, handlers}.buildCondition()
	statement := "SELECT number FROM outbox FORCE INDEX (due) WHERE " + where +
		" AND number > ? ORDER BY number LIMIT ?"
	for cursor := order.Number(-1); ; {
		page, err := shardsql.SelectNumbers(ctx, shard, statement, append(args, int64(cursor), retryPageSize)...)
		if err != nil || len(page) == 0 {
			return retriedCount, err
		}
		count, err := unparkEntries(ctx, shard, ParkedFilter{page, handlers})
		retriedCount += count
		if err != nil {
			return retriedCount, err
		}
		cursor = page[len(page)-1]
	}
}

func unparkEntries(ctx context.Context, shard *sharding.Shard, filter ParkedFilter) (int, error) {
	const update = "UPDATE outbox FORCE INDEX (PRIMARY) SET due_at = NOW(3), owed_since = NOW(3), attempts = 0 WHERE "
	where, args := filter.buildCondition()
	var rowCount int64
	err := shardsql.WithConnection(ctx, shard, func(conn *sql.Conn) error {
		result, err := conn.ExecContext(ctx, update+where, args...)
		if err == nil {
			rowCount, err = result.RowsAffected()
		}
		return err
	})
	return int(rowCount), err
}
