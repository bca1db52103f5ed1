package sharding

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// Withdraw implements `orderctl shards withdraw`: it deletes the last layout, which must start on from. It fails if
// that layout is active and has begun or has leases. Calling it again finishes an interrupted run.
func Withdraw(ctx context.Context, dsns []string, zone *time.Location, from, today ordernum.Date) error {
	return withLockedShards(ctx, dsns, zone, func(a *admin) error {
		plan, found := a.layouts.findByFirstDate(from)
		switch {
		case !found || from == 0:
			return fmt.Errorf("no layout begins on %s: see `orderctl shards list`", from)
		case plan != a.layouts.getLast():
			return fmt.Errorf("withdraw %s first", a.layouts.getLast())
		case plan.Active && from <= today:
			return fmt.Errorf("%s has begun, and orders cannot change shards", plan)
		}
		enrolled := slices.DeleteFunc(slices.Clone(a.shards), (*lockedShard).isUninitialized)
		err := forEachLockedShard(enrolled, func(s *lockedShard) error { return s.deactivateLayout(ctx, plan) })
		if errors.Is(err, errAlreadyLeased) {
			return errors.Join(fmt.Errorf("%s cannot be withdrawn: %w", plan, err), activateLayout(ctx, enrolled, plan))
		}
		if err == nil {
			err = deleteLayout(ctx, enrolled, plan)
		}
		if err != nil {
			return fmt.Errorf("%w; run this again: until then, orders may be rejected from %s", err, from)
		}
		return nil
	})
}

// deactivateLayout marks plan as proposed again, or returns errAlreadyLeased. A shard on which plan is not active has
// leased nothing under it.
func (s *lockedShard) deactivateLayout(ctx context.Context, plan Layout) error {
	return withLockedMetadata(ctx, s.conn, func(tx *sql.Tx, metadata shardMetadata) error {
		if stored, found := metadata.layouts.findByFirstDate(plan.From); !found || !stored.Active {
			return nil
		}
		if err := checkUnleased(ctx, tx, metadata, plan.From); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE shard_layouts SET active = FALSE WHERE first_date = ?", plan.From)
		return err
	})
}

// deleteLayout deletes plan, which must not be active on any shard. Shard 0 is the first to store a proposal and the
// last to delete it, so a run with fewer DSNs always sees it.
func deleteLayout(ctx context.Context, shards []*lockedShard, plan Layout) error {
	reversed := slices.Clone(shards)
	slices.Reverse(reversed)
	return forEachLockedShard(reversed, func(s *lockedShard) error {
		_, err := s.conn.ExecContext(ctx, "DELETE FROM shard_layouts WHERE first_date = ?", plan.From)
		return err
	})
}
