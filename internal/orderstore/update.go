package orderstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/shardsql"
)

// UpdateFunc changes a locked order at the business time now. It must not do I/O, and may be called again
// if its transaction fails. If it returns an error or panics, nothing is stored.
type UpdateFunc func(o *order.Order, now time.Time) error

// queuedUpdate is a queued call of Store.Update.
type queuedUpdate struct {
	number order.Number
	apply  UpdateFunc

	ctx  context.Context // The update is not started once ctx has ended.
	done chan error
	// result and err are those of the last attempt. They are valid only if that attempt has committed.
	result *order.Order
	err    error
	// isLarge is set once the memory of a large order is reserved. Such an update is never in a batch with others.
	isLarge bool
}

// Update locks the order of number, calls apply, and stores the new state, events and outbox entries in one
// transaction. It returns the updated order. After an error that apply did not return, the outcome is unknown.
func (s *Store) Update(ctx context.Context, number order.Number, apply UpdateFunc) (*order.Order, error) {
	shard, err := s.cluster.LocateShard(number)
	if err != nil {
		return nil, err
	}
	writer := s.writers[shard.Index]
	u := &queuedUpdate{number: number, apply: apply, ctx: ctx, done: make(chan error, 1)}
	err = submitAndWait(ctx, shard, writer.updates, u, u.done)
	if large, isLarge := errors.AsType[largeOrderError](err); isLarge {
		err = writer.submitLargeUpdate(ctx, u, large.sizeBytes)
	}
	if err != nil {
		return nil, err
	}
	return u.result, nil
}

// submitLargeUpdate reserves the memory of an order of sizeBytes, and runs u in a transaction of its own.
func (w *shardWriter) submitLargeUpdate(ctx context.Context, u *queuedUpdate, sizeBytes int) error {
	if err := reserveOrderMemory(ctx, sizeBytes); err != nil {
		return err
	}
	u.isLarge = true
	return submitAndWait(ctx, w.shard, w.largeUpdates, u, u.done)
}

// updateBatch commits updates in one transaction. It waits for no lock, so it cannot deadlock. It moves an update
// to singleUpdates if its order was locked, or if the transaction was rolled back.
func (w *shardWriter) updateBatch(ctx context.Context, updates []*queuedUpdate) {
	err := w.commitUpdates(ctx, updates, lockOrSkip)
	for _, u := range updates {
		wasSkipped := err == nil && u.result == nil && errors.Is(u.err, order.ErrNotFound)
		if !wasSkipped && !isRolledBack(err) {
			u.done <- cmp.Or(err, u.err)
		} else if !w.singleUpdates.Offer(u) {
			u.done <- order.ErrOverloaded
		}
	}
}

// updateSingle commits u in a transaction of its own, and waits for the order's lock.
func (w *shardWriter) updateSingle(ctx context.Context, u *queuedUpdate) {
	err := w.commitUpdates(ctx, []*queuedUpdate{u}, lockOrWait)
	u.done <- cmp.Or(err, u.err)
}

// commitUpdates runs updates in one transaction. It returns the transaction's error, and sets each update's own.
func (w *shardWriter) commitUpdates(ctx context.Context, updates []*queuedUpdate, lock lockClause) error {
	// Cancelled updates are not loaded, or a queue of them could make every later update time out too.
	numbers := make([]order.Number, 0, len(updates))
	for _, u := range updates {
		u.result, u.err = nil, u.ctx.Err()
		if u.err == nil {
			numbers = append(numbers, u.number)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	loader := orderLoader{where: shardsql.MatchNumbers(numbers), lock: lock}
	if !updates[0].isLarge {
		loader.eventLimit = computeEventLimit(len(numbers))
	}
	reads := shardsql.NewBatch("BEGIN")
	loader.addQueries(reads)

	var entries []outbox.Entry
	err := shardsql.WithConnection(ctx, w.shard, func(conn *sql.Conn) error {
		if err := loader.load(ctx, conn, reads); err != nil {
			return err
		}
		var writes shardsql.StatementBatch
		entries = w.store.addWrites(&writes, applyUpdates(updates, loader.orders, w.store.config.Now()))
		return writes.Add("COMMIT").Exec(ctx, conn)
	})
	if err != nil {
		return fmt.Errorf("update orders: %w", err)
	}
	commitSizes.WithLabelValues("change").Observe(float64(len(updates)))
	w.store.publishEvents(entries)
	return nil
}

// applyUpdates applies updates in sequence, each to a copy of its order's latest version, and returns the revisions.
func applyUpdates(updates []*queuedUpdate, orders rowsByOrder, now time.Time) []revision {
	var revisions []revision
	for _, u := range updates {
		before, err := orders.getOrder(u.number)
		u.result, u.err = nil, cmp.Or(u.ctx.Err(), err)
		if u.err != nil {
			continue
		}
		u.result = new(*before)
		u.err = process.CatchPanic(func() error { return u.apply(u.result, now) })
		if u.err != nil {
			continue
		}
		if u.result.Version != before.Version || !slices.Equal(u.result.PendingRequests, before.PendingRequests) {
			revisions = append(revisions, revision{before, u.result})
			orders[u.number].replayed = u.result
		}
	}
	return revisions
}
