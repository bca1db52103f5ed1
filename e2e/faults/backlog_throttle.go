package faults

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/process"
)

// throttledRate is the number of orders per second while the backlog is too large. It is not zero, because a fault
// that blocks the backlog may last until it has affected new orders.
const throttledRate rate.Limit = 2

// throttleOnBacklog sets limiter to throttledRate while more than maxBacklog outbox entries are pending, and to no
// limit otherwise. That bounds the processors' latency on a host of any speed. It returns when ctx is done.
func throttleOnBacklog(ctx context.Context, all shards, limiter *rate.Limiter, maxBacklog int64) {
	for process.Sleep(ctx, 500*time.Millisecond) {
		switch backlog, err := all.countRows(ctx, pendingEntries); {
		case err != nil: // A fault has killed a shard.
		case backlog > maxBacklog:
			limiter.SetLimit(throttledRate)
		default:
			limiter.SetLimit(rate.Inf)
		}
	}
}
