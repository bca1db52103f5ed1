package outbox

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// Backlog counts the entries of one handler on one shard.
type Backlog struct {
	Handler Handler
	// PendingCount counts the entries that are not parked.
	PendingCount, ParkedCount int
	// OldestAge is the age of the oldest pending entry.
	OldestAge time.Duration
}

// ListBacklogs returns the backlog of each handler that has entries on shard.
func (o *Outbox) ListBacklogs(ctx context.Context, shard *sharding.Shard) ([]Backlog, error) {
	var backlogs []Backlog
	reads := newBacklogQuery(func(backlog Backlog) { backlogs = append(backlogs, backlog) })
	if err := shardsql.Query(ctx, shard, reads); err != nil {
		return nil, fmt.Errorf("count outbox entries: %w", err)
	}
	return backlogs, nil
}

// CountEntries counts the entries of all handlers in db. It takes a connection pool, so that commands can use it
// without a cluster, and without the timeouts of a request.
func CountEntries(ctx context.Context, db *sql.DB) (pendingCount, parkedCount int, err error) {
	reads := newBacklogQuery(func(backlog Backlog) {
		pendingCount += backlog.PendingCount
		parkedCount += backlog.ParkedCount
	})
	if err := reads.Query(ctx, db); err != nil {
		return 0, 0, fmt.Errorf("count outbox entries: %w", err)
	}
	return pendingCount, parkedCount, nil
}

func newBacklogQuery(visit func(Backlog)) *shardsql.StatementBatch {
	const statement = "SELECT handler, SUM(NOT (" + isParkedSQL + ")), SUM(" + isParkedSQL + "), " +
		"COALESCE(1000 * TIMESTAMPDIFF(MICROSECOND, MIN(IF(" + isParkedSQL + ", NULL, owed_since)), NOW(3)), 0) " +
		"FROM outbox FORCE INDEX (PRIMARY) GROUP BY handler"
	return shardsql.NewBatch(statement).ScanRows(func(row *sql.Rows) error {
		var backlog Backlog
		err := row.Scan(&backlog.Handler, &backlog.PendingCount, &backlog.ParkedCount, &backlog.OldestAge)
		visit(backlog)
		return err
	})
}
