// Package maintenance holds the processor's periodic background services. Any number of processes may run each.
package maintenance

import (
	"context"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

// OrderUpdater applies a change to an order under its row lock.
type OrderUpdater interface {
	Update(ctx context.Context, number order.Number, apply orderstore.UpdateFunc) (*order.Order, error)
}

// shardStep runs one iteration on shard. If hasMore is true, the next iteration starts without a delay.
type shardStep func(ctx context.Context, shard *sharding.Shard) (hasMore bool, err error)

// repeatOnShards runs step in one loop for each shard, and returns when ctx ends. It skips a spare shard until
// a layout includes it. taskName labels the logs and jumun_task_failures_total.
func repeatOnShards(
	ctx context.Context, cluster *sharding.Cluster, taskName string, interval time.Duration, step shardStep,
) {
	var loops sync.WaitGroup
	for _, shard := range cluster.ListShards() {
		loops.Go(func() {
			process.RunPeriodically(ctx, taskName, interval, func(ctx context.Context) (bool, error) {
				if !shard.IsInUse() {
					return false, nil
				}
				return step(ctx, shard)
			})
		})
	}
	loops.Wait()
}
