package outbox

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// maxRequeueAttempts limits the retries after a deadlock with a processor, which locks rows in another order.
const maxRequeueAttempts = 5

// AddInsert adds the statements that insert entries in StateSent, due after delay.
// writes is the transaction that stores their events.
func AddInsert(writes *shardsql.StatementBatch, entries []Entry, delay time.Duration) {
	if len(entries) == 0 {
		return
	}
	args := make([]any, 0, 4*len(entries))
	for _, entry := range entries {
		args = append(args, int64(entry.Number), int64(entry.Version), string(entry.Handler), string(entry.Type))
	}
	rows := strings.Repeat(",(?,?,?,?,@due)", len(entries))[1:]
	writes.Add("SET @due = NOW(3) + INTERVAL ? MICROSECOND", delay.Microseconds())
	writes.Add("INSERT INTO outbox (number, version, handler, type, due_at) VALUES "+rows, args...)
}

// Requeue makes entries due now, and inserts those that do not exist. A parked entry stays parked.
func Requeue(ctx context.Context, shard *sharding.Shard, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var writes shardsql.StatementBatch
	AddInsert(&writes, entries, 0)
	writes.AddClause("ON DUPLICATE KEY UPDATE due_at = LEAST(due_at, NOW(3))")
	for attempt := 1; ; attempt++ {
		err := shardsql.Exec(ctx, shard, &writes)
		if err == nil {
			return nil
		}
		if !mysqlerr.IsDeadlock(err) || attempt == maxRequeueAttempts {
			return fmt.Errorf("requeue outbox entries: %w", err)
		}
	}
}
