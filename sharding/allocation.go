package sharding

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

const leaseTimeout = 5 * time.Second

// Allocation is a new order number, and the shards on which its idempotency key may be stored.
type Allocation struct {
	Number ordernum.Number
	// TargetShard stores the order. PreviousShard is the one that RouteKey returns, and may be nil.
	TargetShard, PreviousShard *Shard
}

// AllocateNumber returns a unique number of date, on the shard that RouteKey selects for hash. It does I/O only when
// that shard's block is exhausted. Every error wraps ErrUnavailable or ErrExhausted.
func (c *Cluster) AllocateNumber(ctx context.Context, hash uint64, date ordernum.Date) (Allocation, error) {
	for {
		layout, targetShard, previousShard, err := c.resolveRoute(hash, date)
		if err == nil {
			err = targetShard.Err()
		}
		if err == nil && previousShard != nil {
			err = previousShard.Err()
		}
		if err != nil {
			return Allocation{}, err
		}
		if value, ok := targetShard.blocks.takeValue(date, layout); ok {
			sequence := value*int64(layout.ShardCount) + int64(targetShard.Index)
			number := ordernum.New(date, sequence)
			return Allocation{Number: number, TargetShard: targetShard, PreviousShard: previousShard}, nil
		}
		if err := targetShard.waitForBlock(ctx, date, layout); err != nil {
			// The allocation is retried only if the failed lease has updated this process's layouts.
			currentLayout, _ := c.layouts.Load().findForDate(date)
			if !errors.Is(err, errLayoutMismatch) || currentLayout == layout {
				return Allocation{}, err
			}
		}
	}
}

// waitForBlock runs one refillBlock for all concurrent callers. The lease continues if ctx ends first.
func (s *Shard) waitForBlock(ctx context.Context, date ordernum.Date, layout Layout) error {
	results := s.leaseGroup.DoChan(fmt.Sprint(date, layout), func() (any, error) {
		return nil, s.refillBlock(context.WithoutCancel(ctx), date, layout)
	})
	select {
	case <-ctx.Done():
		return unavailableErrorf("shard %d: waiting for a block of numbers: %w", s.Index, ctx.Err())
	case result := <-results:
		return result.Err
	}
}

// refillBlock leases a block unless one has values left. After errLayoutMismatch it reloads the layouts.
func (s *Shard) refillBlock(ctx context.Context, date ordernum.Date, layout Layout) error {
	if s.blocks.hasValues(date, layout) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	leased, err := s.leaseBlock(ctx, date, layout)
	switch {
	case err == nil:
		s.blocks.add(leased)
		return nil
	case errors.Is(err, ErrExhausted):
		return fmt.Errorf("shard %d on %s: %w", s.Index, date, err)
	case errors.Is(err, errLayoutMismatch):
		probeShards(ctx, slices.DeleteFunc(slices.Clone(s.cluster.shards), func(other *Shard) bool {
			return other.Err() != nil && other.Index < layout.ShardCount // A spare shard may just have been enrolled.
		}))
	default:
		s.recordSpaceError(err)
		s.RequestProbe()
	}
	return unavailableErrorf("shard %d: leasing numbers for %s: %w", s.Index, date, err)
}
