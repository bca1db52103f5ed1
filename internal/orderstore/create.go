package orderstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// CreateRequest is an order to be created.
type CreateRequest struct {
	Details order.Details
	Actor   order.Actor
	// Key is the Idempotency-Key. Fingerprint is equal for equal requests.
	Key         string
	Fingerprint [16]byte
}

// queuedCreation is a queued insert of an idempotency key and its order. order is nil for a claim, which reserves the
// key on its previous shard after a change of layout.
type queuedCreation struct {
	digest keyDigest
	keyRow
	order *order.Order

	ctx  context.Context // The creation is not started once ctx has ended.
	done chan error
	// existing is set before done if the shard had the key already.
	existing *keyRow
	// duplicates are requests in this batch with the same key digest. They receive this request's result.
	duplicates []*queuedCreation
}

// GetSizeBytes implements batch.Sizer.
func (c *queuedCreation) GetSizeBytes() int {
	if c.order == nil {
		return 0
	}
	return c.order.EstimateBytes()
}

// Create stores an order once for each idempotency key of a customer. For a key that was used before, it returns the
// current version of that order with isReplay set, or order.ErrKeyReused if the fingerprints differ. After any error
// but an order.Error the outcome is unknown, and a retry with the same key is safe.
func (s *Store) Create(ctx context.Context, request CreateRequest) (created *order.Order, isReplay bool, err error) {
	command := order.CommandContext{Actor: request.Actor, At: s.config.Now()}
	digest := computeKeyDigest(request.Details.Customer.ID, request.Key)
	date := ordernum.GetDate(command.At, s.config.Zone)
	allocation, err := s.cluster.AllocateNumber(ctx, digest.getRoutingHash(), date)
	if err != nil {
		return nil, false, err
	}

	if scheduleErr := request.Details.ValidateSchedule(command.At); scheduleErr != nil {
		// The times may have been valid at an earlier attempt.
		existing, err := s.findOrderByKey(ctx, digest, request.Fingerprint, allocation)
		if errors.Is(err, order.ErrNotFound) {
			return nil, false, scheduleErr
		}
		return existing, true, err
	}

	// Just after a change of layout the first attempt may be on the key's previous shard, so the key is
	// claimed there first. A claim whose order was never written is followed with its own number.
	number, claimShard := allocation.Number, allocation.PreviousShard
	for range 4 {
		c := &queuedCreation{
			digest: digest, keyRow: keyRow{request.Fingerprint, number}, ctx: ctx, done: make(chan error, 1),
		}
		if claimShard == nil {
			c.order = order.New(number, request.Details, command)
		}
		if err := s.submitCreation(ctx, c, claimShard); err != nil {
			return nil, false, err
		}
		claimShard = nil
		switch {
		case c.existing == nil && c.order != nil:
			return c.order, false, nil
		case c.existing == nil:
			continue
		case c.existing.fingerprint != request.Fingerprint:
			return nil, false, order.ErrKeyReused
		}
		number = c.existing.number
		if number.Date() > allocation.Number.Date() {
			// This process may not have read that date's layout yet. AllocateNumber refreshes it.
			if _, err := s.cluster.AllocateNumber(ctx, digest.getRoutingHash(), number.Date()); err != nil {
				return nil, false, err
			}
		}
		if existing, err := s.Get(ctx, number); !errors.Is(err, order.ErrNotFound) {
			return existing, true, err
		}
	}
	return nil, false, fmt.Errorf("%w: an idempotency key refers to missing order %s", order.ErrCorrupt, number)
}

// submitCreation queues c on shard and waits for its commit. A nil shard selects the shard of c.number.
func (s *Store) submitCreation(ctx context.Context, c *queuedCreation, shard *sharding.Shard) (err error) {
	if shard == nil {
		if shard, err = s.cluster.LocateShard(c.number); err != nil {
			return err
		}
	}
	queue := s.writers[shard.Index].creations
	if c.GetSizeBytes() > maxSmallOrderBytes {
		queue = s.writers[shard.Index].largeCreations
	}
	return submitAndWait(ctx, shard, queue, c, c.done)
}

// createBatch drops the cancelled creations, merges those with equal keys, and commits the others.
func (w *shardWriter) createBatch(ctx context.Context, queued []*queuedCreation) {
	// Every process inserts keys in digest order, so that two processes with the same keys do not deadlock.
	slices.SortStableFunc(queued, func(a, b *queuedCreation) int { return bytes.Compare(a.digest[:], b.digest[:]) })
	var creations []*queuedCreation
	for _, c := range queued {
		last := len(creations) - 1
		switch {
		case c.ctx.Err() != nil:
			c.done <- c.ctx.Err()
		case last >= 0 && creations[last].digest == c.digest:
			creations[last].duplicates = append(creations[last].duplicates, c)
		default:
			creations = append(creations, c)
		}
	}
	w.commitCreations(ctx, creations)
}

// commitCreations inserts creations and sends each its result. An existing key or an error of one creation does not
// fail the others.
func (w *shardWriter) commitCreations(ctx context.Context, creations []*queuedCreation) {
	var err error
	for attempt := 0; len(creations) > 0; attempt++ {
		err = process.CatchPanic(func() error { return w.insertCreations(ctx, creations) })
		if mysqlerr.IsDuplicateKey(err) {
			creations = w.finishExistingKeys(ctx, creations)
		}
		if attempt == 3 || !mysqlerr.IsDuplicateKey(err) && !mysqlerr.IsDeadlock(err) {
			break
		}
	}
	for i, c := range creations {
		if isRolledBack(err) && len(creations) > 1 {
			w.commitCreations(ctx, creations[i:i+1])
		} else {
			c.finish(nil, err)
		}
	}
}

func (w *shardWriter) insertCreations(ctx context.Context, creations []*queuedCreation) error {
	writes := shardsql.NewBatch("BEGIN")
	revisions := make([]revision, 0, len(creations))
	addKey := writes.AddInsert("idempotency_keys", "digest, fingerprint, number")
	for _, c := range creations {
		addKey(c.digest[:], c.fingerprint[:], int64(c.number))
		if c.order != nil {
			revisions = append(revisions, revision{after: c.order})
		}
	}
	// Inserting in primary key order fills InnoDB's pages.
	slices.SortFunc(revisions, func(a, b revision) int { return cmp.Compare(a.after.Number, b.after.Number) })
	entries := w.store.addWrites(writes, revisions)
	var err error
	if slices.ContainsFunc(revisions, func(r revision) bool { return r.after.CashReceipt != nil }) {
		err = commitWithKeyCheck(ctx, w.shard, writes)
	} else {
		err = shardsql.Exec(ctx, w.shard, writes.Add("COMMIT"))
	}
	if err != nil {
		return fmt.Errorf("insert orders: %w", err)
	}
	commitSizes.WithLabelValues("create").Observe(float64(len(creations)))
	w.store.publishEvents(entries)
	return nil
}

// finishExistingKeys finishes the creations whose key exists on the shard, and returns the others.
func (w *shardWriter) finishExistingKeys(
	ctx context.Context, creations []*queuedCreation,
) (remaining []*queuedCreation) {
	digests := lo.Map(creations, func(c *queuedCreation, _ int) keyDigest { return c.digest })
	existingKeys, err := readKeys(ctx, w.shard, digests...)
	for _, c := range creations {
		if existing := existingKeys[c.digest]; existing != nil || err != nil {
			c.finish(existing, err)
		} else {
			remaining = append(remaining, c)
		}
	}
	return remaining
}

// finish sends the result to c and its duplicates. existing is nil unless the key was stored before.
func (c *queuedCreation) finish(existing *keyRow, err error) {
	for _, duplicate := range c.duplicates {
		duplicate.finish(cmp.Or(existing, &c.keyRow), err)
	}
	c.existing = existing
	c.done <- err
}
