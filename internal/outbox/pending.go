package outbox

import (
	"context"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// PendingFilter selects the entries, in any state, of one handler and event type whose order number exceeds After.
type PendingFilter struct {
	Handler Handler
	Type    order.EventType
	After   order.Number
}

// ListPendingNumbers returns up to limit distinct order numbers of the entries that match filter, in ascending order.
func ListPendingNumbers(
	ctx context.Context, shard *sharding.Shard, filter PendingFilter, limit int,
) ([]order.Number, error) {
	const statement = `SELECT DISTINCT number FROM outbox FORCE INDEX (PRIMARY)
		WHERE number > ? AND handler = ? AND type = ? ORDER BY number LIMIT ?`
	numbers, err := shardsql.SelectNumbers(ctx, shard, statement,
		int64(filter.After), string(filter.Handler), string(filter.Type), limit)
	if err != nil {
		return nil, fmt.Errorf("list pending %s entries: %w", filter.Handler, err)
	}
	return numbers, nil
}
