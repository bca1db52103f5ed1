package outbox

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// Config configures an Outbox.
type Config struct {
	// RepublishDelay is how long a sent entry may stay without a result before it is due again.
	RepublishDelay time.Duration
	RetryPolicy    RetryPolicy
	// BatchLimit is the most results that are stored in one round trip.
	BatchLimit int
}

// Outbox claims, completes and reports the entries on a cluster's shards. It is safe for concurrent use.
// Entries are inserted by AddInsert, in the transaction of their order.
type Outbox struct {
	cluster *sharding.Cluster
	config  Config
	// resultWriters is indexed by shard.
	resultWriters []*resultWriter
}

// New starts an Outbox. Close it before cluster.
func New(ctx context.Context, cluster *sharding.Cluster, config Config) *Outbox {
	o := &Outbox{cluster: cluster, config: config}
	for _, shard := range cluster.ListShards() {
		o.resultWriters = append(o.resultWriters, startResultWriter(context.WithoutCancel(ctx), o, shard))
	}
	return o
}

// Close stores the queued results and stops the workers.
func (o *Outbox) Close() {
	for _, writer := range o.resultWriters {
		writer.close()
	}
}

// HandlerLimit is the most entries of one handler that ClaimDueEntries may return.
type HandlerLimit struct {
	Handler Handler
	Limit   int
}

// ClaimDueEntries moves the longest overdue entries of shard to StateSent and returns them. No other caller gets
// them until the republish delay has passed. The query examines only due rows.
func (o *Outbox) ClaimDueEntries(ctx context.Context, shard *sharding.Shard, limits []HandlerLimit) ([]Entry, error) {
	var entries []Entry
	reads := shardsql.NewBatch("BEGIN")
	for _, limit := range limits {
		reads.Add("SELECT number, version, type FROM outbox FORCE INDEX (due) WHERE handler = ? AND due_at <= NOW(3) "+
			"ORDER BY due_at LIMIT ? FOR UPDATE SKIP LOCKED", string(limit.Handler), limit.Limit)
		reads.ScanRows(func(row *sql.Rows) error {
			entry := Entry{Handler: limit.Handler}
			err := row.Scan((*int64)(&entry.Number), &entry.Version, (*string)(&entry.Type))
			entries = append(entries, entry)
			return err
		})
	}
	err := shardsql.WithConnection(ctx, shard, func(conn *sql.Conn) error {
		if err := reads.Query(ctx, conn); err != nil {
			return err
		}
		var writes shardsql.StatementBatch
		if len(entries) > 0 {
			where, args := o.matchEntries(entries)
			writes.Add("UPDATE outbox FORCE INDEX (PRIMARY) SET sent = TRUE, due_at = NOW(3) + INTERVAL ? MICROSECOND "+
				"WHERE "+where, append([]any{o.config.RepublishDelay.Microseconds()}, args...)...)
		}
		return writes.Add("COMMIT").Exec(ctx, conn)
	})
	if err != nil {
		return nil, fmt.Errorf("claim due outbox entries: %w", err)
	}
	return entries, nil
}

// matchEntries returns a condition that selects exactly entries, which must not be empty.
func (o *Outbox) matchEntries(entries []Entry) (where string, args []any) {
	type groupKey struct {
		version int
		handler Handler
	}
	groups := map[groupKey][]order.Number{}
	for _, entry := range entries {
		key := groupKey{entry.Version, entry.Handler}
		groups[key] = append(groups[key], entry.Number)
	}
	var terms []string
	for key, numbers := range groups {
		terms = append(terms, shardsql.MatchNumberRanges(o.cluster, numbers)+" AND version = ? AND handler = ?")
		args = append(args, key.version, string(key.handler))
	}
	return "(" + strings.Join(terms, " OR ") + ")", args
}
