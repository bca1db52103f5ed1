package sharding

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jumun/jumun/internal/process"
)

// ListShardsInUse returns the shards that an active layout includes. Their indexes run from 0 without a gap.
func (c *Cluster) ListShardsInUse() []*Shard {
	return slices.DeleteFunc(slices.Clone(c.shards), func(shard *Shard) bool { return !shard.IsInUse() })
}

// ForEachShard calls visit concurrently for every shard in use, waits for all calls and joins their errors.
// A panic in visit becomes an error.
func (c *Cluster) ForEachShard(visit func(*Shard) error) error {
	return visitConcurrently(c.ListShardsInUse(), visit)
}

// visitConcurrently is ForEachShard for the given shards.
func visitConcurrently(shards []*Shard, visit func(*Shard) error) error {
	errs := make([]error, len(shards))
	var visits sync.WaitGroup
	for i, shard := range shards {
		visits.Go(func() { errs[i] = process.CatchPanic(func() error { return visit(shard) }) })
	}
	visits.Wait()
	return errors.Join(errs...)
}

// ForEachShardUntilError is like ForEachShard, but the first error cancels the context of the other calls,
// and only that error is returned.
func (c *Cluster) ForEachShardUntilError(ctx context.Context, visit func(context.Context, *Shard) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var firstErr error
	var recordOnce sync.Once
	_ = c.ForEachShard(func(shard *Shard) error { // The result is in firstErr.
		err := process.CatchPanic(func() error { return visit(ctx, shard) })
		if err != nil {
			recordOnce.Do(func() { firstErr = err })
			cancel()
		}
		return err
	})
	return firstErr
}
