// Package erasure erases the personal data of many orders, in small steps, while the deployment takes orders.
// It stores no progress: a run that is repeated skips the orders that are already erased.
package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/sharding"
)

// stepSize is the most orders that are updated concurrently. The store commits them in one or two transactions.
const stepSize = 250

// Config configures an Eraser.
type Config struct {
	Deployment audit.Deployment
	// Actor is recorded in the events.
	Actor order.Actor
	// IsDryRun makes the Eraser count and report as usual, and change nothing.
	IsDryRun bool
	// ActivePercent is the share of the time in which the Eraser works, from 1 to 100.
	ActivePercent int
	// OnProgress receives the number of orders that were examined since its last call.
	OnProgress func(orderCount int)
	// OnSkip receives each selected order that cannot be erased, with the cause.
	OnSkip func(number order.Number, cause error)
}

// Totals counts the orders of an Eraser. Those that were already erased are in neither count.
type Totals struct{ ErasedCount, SkippedCount int }

// Eraser erases orders on the shards and in the read model. It is not safe for concurrent use.
type Eraser struct {
	config     Config
	deployment audit.Deployment
	throttle   throttle
	totals     Totals
}

// New returns an Eraser for config. It returns an error if no shard is up or, unless config.IsDryRun is set, if
// MongoDB is unreachable or belongs to another deployment.
func New(ctx context.Context, config Config) (*Eraser, error) {
	if err := config.Deployment.Cluster.CheckReady(); err != nil {
		return nil, fmt.Errorf("connect to the shards: %w", err)
	}
	if !config.IsDryRun {
		if err := config.Deployment.VerifyOwner(ctx); err != nil {
			return nil, fmt.Errorf("connect to the read model: %w", err)
		}
	}
	return &Eraser{config: config, deployment: config.Deployment, throttle: newThrottle(config.ActivePercent)}, nil
}

// GetTotals returns the counts so far.
func (e *Eraser) GetTotals() Totals { return e.totals }

// EraseRange erases the orders in numberRange, or only those of customerID if it is not "". If a shard fails, it
// continues with the others and then returns the errors. It works on one shard at a time, so that the throttle
// also bounds the load on MongoDB.
func (e *Eraser) EraseRange(ctx context.Context, numberRange orderstore.NumberRange, customerID string) error {
	var errs []error
	for _, shard := range e.deployment.Cluster.ListShardsInUse() {
		err := e.eraseShardRange(ctx, shard, numberRange, customerID)
		if err == nil && !e.config.IsDryRun {
			err = e.writePendingDocuments(ctx, shard)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("erase orders on shard %d: %w", shard.Index, err))
		}
	}
	return errors.Join(errs...)
}

// EraseNumbers erases the orders of numbers, and stops at the first error. It skips a number that has no order.
func (e *Eraser) EraseNumbers(ctx context.Context, numbers []order.Number) error {
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		shard, err := e.deployment.Cluster.LocateShard(number)
		if err == nil {
			err = e.runStep(ctx, shard, []order.Number{number})
		}
		if err != nil {
			return fmt.Errorf("erase order %s: %w", number, err)
		}
	}
	return nil
}

func (e *Eraser) eraseShardRange(
	ctx context.Context, shard *sharding.Shard, remaining orderstore.NumberRange, customerID string,
) error {
	for !remaining.IsEmpty() {
		if err := e.throttle.waitIfDue(ctx); err != nil {
			return err
		}
		candidates, err := e.deployment.Orders.ScanErasureCandidates(ctx, shard, remaining, customerID)
		if err != nil {
			return err
		}
		e.config.OnProgress(candidates.ScannedCount - len(candidates.Numbers))
		for numbers := range slices.Chunk(candidates.Numbers, stepSize) {
			if err := e.runStep(ctx, shard, numbers); err != nil {
				return err
			}
		}
		remaining = candidates.Remaining
	}
	return nil
}

// orderResult is the result of eraseOrder. It has either order or skipCause.
type orderResult struct {
	order     *order.Order
	isChanged bool
	skipCause error
}

// runStep erases the orders of numbers on shard, and writes their documents.
func (e *Eraser) runStep(ctx context.Context, shard *sharding.Shard, numbers []order.Number) error {
	if err := e.throttle.waitIfDue(ctx); err != nil {
		return err
	}
	results := make([]orderResult, len(numbers))
	var updates errgroup.Group
	for i, number := range numbers {
		updates.Go(func() (err error) {
			results[i], err = e.eraseOrder(ctx, number)
			return err
		})
	}
	updateErr := updates.Wait()

	var erased []*order.Order
	for i, result := range results {
		if result.isChanged {
			e.totals.ErasedCount++
		}
		if result.order != nil {
			erased = append(erased, result.order)
		}
		if result.skipCause != nil {
			e.totals.SkippedCount++
			e.config.OnSkip(numbers[i], result.skipCause)
		}
	}
	e.config.OnProgress(len(numbers))
	if updateErr != nil || e.config.IsDryRun {
		return updateErr
	}
	return e.writeDocuments(ctx, shard, erased)
}

// eraseOrder erases one order on its shard. After an error the outcome is unknown.
func (e *Eraser) eraseOrder(ctx context.Context, number order.Number) (orderResult, error) {
	var isChanged bool
	updated, err := e.deployment.Orders.Update(ctx, number, func(o *order.Order, now time.Time) error {
		if e.config.IsDryRun {
			o = new(*o)
		}
		previousVersion := o.Version
		err := o.Erase(order.CommandContext{Actor: e.config.Actor, At: now}, e.deployment.Policy)
		isChanged = o.Version != previousVersion
		return err
	})
	code := order.GetErrorCode(err)
	switch {
	case code == order.CodeWrongStatus, code == order.CodeNotFound, errors.Is(err, order.ErrCorrupt):
		return orderResult{skipCause: err}, nil
	case err != nil:
		return orderResult{}, err
	default:
		return orderResult{order: updated, isChanged: isChanged}, nil
	}
}

// writePendingDocuments writes the documents of shard's erasures that still have a read model entry. They include
// those of an interrupted run, whose orders no scan finds again.
func (e *Eraser) writePendingDocuments(ctx context.Context, shard *sharding.Shard) error {
	var cursor order.Number
	for {
		if err := e.throttle.waitIfDue(ctx); err != nil {
			return err
		}
		filter := outbox.PendingFilter{Handler: outbox.ReadModel, Type: order.EventErased, After: cursor}
		numbers, err := outbox.ListPendingNumbers(ctx, shard, filter, stepSize)
		if err != nil || len(numbers) == 0 {
			return err
		}
		page, err := e.deployment.Orders.ReadNumbers(ctx, shard, numbers)
		if err != nil {
			return err
		}
		for number, cause := range page.CorruptOrders {
			e.totals.SkippedCount++
			e.config.OnSkip(number, cause)
		}
		if err := e.writeDocuments(ctx, shard, page.Orders); err != nil {
			return err
		}
		cursor = numbers[len(numbers)-1]
	}
}

// writeDocuments writes the documents of orders, which must be in ascending order, and completes the read model
// entries of their erasures. The processors therefore do not repeat that work outside the throttle.
func (e *Eraser) writeDocuments(ctx context.Context, shard *sharding.Shard, orders []*order.Order) error {
	if err := e.deployment.ReplaceDocuments(ctx, shard, orders); err != nil {
		return fmt.Errorf("write the erased documents: %w", err)
	}
	for _, o := range orders {
		for _, event := range o.History {
			if event.Type == order.EventErased {
				ref := order.EventRef{Number: o.Number, Version: event.Version, Type: event.Type}
				entry := outbox.Entry{EventRef: ref, Handler: outbox.ReadModel}
				e.deployment.Outbox.RecordResult(outbox.Result{Entry: entry})
			}
		}
	}
	return nil
}
