package sharding

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

var errAlreadyLeased = errors.New("order numbers are already leased")

// Grow adds and returns a layout that includes every shard of dsns, starting on from, which must be after today.
// Calling it again finishes an interrupted run, even after that date has begun.
func Grow(
	ctx context.Context, dsns []string, zone *time.Location, from, today ordernum.Date,
) (layout Layout, err error) {
	err = withLockedShards(ctx, dsns, zone, func(a *admin) error {
		plan := Layout{From: from, ShardCount: len(a.shards)}
		layout = Layout{From: from, ShardCount: plan.ShardCount, Active: true}
		if err := a.layouts.checkPlan(plan, today); err != nil {
			return err
		}
		if err := a.migrate(ctx, nil); err != nil {
			return err
		}
		err := a.proposeOnAllShards(ctx, plan)
		if err == nil {
			err = activateLayout(ctx, a.shards, plan)
		}
		if err != nil && !errors.Is(err, errAlreadyLeased) {
			return fmt.Errorf("%w; run this again, or withdraw the layout: until then, orders may be rejected from %s",
				err, from)
		}
		return err
	})
	return layout, err
}

// checkPlan returns an error unless plan is a valid next layout or equals the last one.
func (all layouts) checkPlan(plan Layout, today ordernum.Date) error {
	last := all.getLast()
	switch {
	case all.countShardsInUse() == 0:
		return errors.New("there is no deployment to grow: run `orderctl migrate` first")
	case last.From == plan.From && last.ShardCount == plan.ShardCount:
		return nil
	case !last.Active:
		return fmt.Errorf("%s is still only proposed: finish it with the same date and shards, or withdraw it", last)
	case plan.ShardCount <= last.ShardCount:
		return fmt.Errorf("%s already uses every DSN in ORDER_SHARDS: add the new shard's DSN at its end", last)
	case plan.From <= today:
		return fmt.Errorf("%s is not after today, %s: the layout of a date cannot change once it has begun",
			plan.From, today)
	case last.From != 0 && plan.From <= last.From.AddDays(transitionDays):
		return fmt.Errorf("layouts must be more than %d days apart, so that retries find their idempotency keys: "+
			"after %s, the earliest date is %s",
			transitionDays, last, last.From.AddDays(transitionDays+1))
	}
	return nil
}

// proposeOnAllShards stores plan as proposed, which blocks leases for its dates. If a shard has already leased one of
// them, it deletes the proposals and returns errAlreadyLeased.
func (a *admin) proposeOnAllShards(ctx context.Context, plan Layout) error {
	existing, isResumed := a.layouts.findByFirstDate(plan.From)
	earlier := a.layouts
	if isResumed {
		earlier = earlier[:len(earlier)-1]
	}
	err := forEachLockedShard(a.shards, func(s *lockedShard) error {
		if err := a.enrollShard(ctx, s); err != nil {
			return err
		}
		return s.proposeLayout(ctx, earlier, plan)
	})
	if errors.Is(err, errAlreadyLeased) && (!isResumed || !existing.Active) {
		return errors.Join(fmt.Errorf("%w: choose a later date", err), deleteLayout(ctx, a.shards, plan))
	}
	return err
}

// proposeLayout stores plan, and the earlier layouts, which a spare shard may lack.
func (s *lockedShard) proposeLayout(ctx context.Context, earlier layouts, plan Layout) error {
	return withLockedMetadata(ctx, s.conn, func(tx *sql.Tx, metadata shardMetadata) error {
		if _, isProposed := metadata.layouts.findByFirstDate(plan.From); isProposed {
			return nil
		}
		if err := checkUnleased(ctx, tx, metadata, plan.From); err != nil {
			return err
		}
		if err := insertLayouts(ctx, tx, earlier...); err != nil {
			return err
		}
		return insertLayouts(ctx, tx, plan)
	})
}

// checkUnleased returns errAlreadyLeased if the shard has leased numbers for from or a later date.
func checkUnleased(ctx context.Context, tx *sql.Tx, metadata shardMetadata, from ordernum.Date) error {
	last, err := readLastLeasedDate(ctx, tx, metadata)
	if err == nil && last >= from {
		return fmt.Errorf("%w for %s", errAlreadyLeased, last)
	}
	return err
}

// activateLayout marks layout as active on shards. Every shard of layout must already store its proposal.
func activateLayout(ctx context.Context, shards []*lockedShard, layout Layout) error {
	return forEachLockedShard(shards, func(s *lockedShard) error {
		_, err := s.conn.ExecContext(ctx, "UPDATE shard_layouts SET active = TRUE WHERE first_date = ?", layout.From)
		return err
	})
}
