package maintenance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

const (
	// scanLimit bounds the orders of one scan for each timer, which leaves capacity in a shard's queue for the saga.
	scanLimit = 200
	// maxSkippedOrders and skipDuration bound a skipList.
	maxSkippedOrders = 10_000
	skipDuration     = 10 * time.Minute
)

// DeadlineStore lists and updates the orders whose deadline has passed.
type DeadlineStore interface {
	OrderUpdater
	ListExpiredOrders(
		ctx context.Context, shard *sharding.Shard, limit int, except ...order.Number,
	) ([]orderstore.ExpiredTimer, error)
}

// DeadlineScannerConfig configures a DeadlineScanner.
type DeadlineScannerConfig struct {
	Store   DeadlineStore
	Cluster *sharding.Cluster
	Policy  order.Policy
	// Interval is the time between two scans of a shard.
	Interval time.Duration
}

// DeadlineScanner applies order.Expire to the orders whose deadline has passed.
type DeadlineScanner struct {
	config DeadlineScannerConfig
	// skipLists is indexed by shard.
	skipLists []skipList
}

// skipList holds the orders that cannot be loaded or cause a panic. Scans omit them until expiresAt, so that they
// cannot fill every scan.
type skipList struct {
	numbers   []order.Number
	expiresAt time.Time
}

// NewDeadlineScanner returns a DeadlineScanner, which does nothing until Run.
func NewDeadlineScanner(config DeadlineScannerConfig) *DeadlineScanner {
	return &DeadlineScanner{config: config, skipLists: make([]skipList, len(config.Cluster.ListShards()))}
}

// Run scans the shards in use until ctx ends.
func (s *DeadlineScanner) Run(ctx context.Context) {
	repeatOnShards(ctx, s.config.Cluster, "running timers", s.config.Interval, s.runOnce)
}

// runOnce expires one page of the orders of shard. It returns the last error that is not specific to an order.
func (s *DeadlineScanner) runOnce(ctx context.Context, shard *sharding.Shard) (hasMore bool, err error) {
	skipped := &s.skipLists[shard.Index]
	if now := time.Now(); now.After(skipped.expiresAt) {
		*skipped = skipList{expiresAt: now.Add(skipDuration)}
	}
	timers, err := s.config.Store.ListExpiredOrders(ctx, shard, scanLimit, skipped.numbers...)
	if err != nil {
		return false, err
	}
	for i, updateErr := range s.expireOrders(ctx, timers) {
		number := timers[i].Number
		isOrderError := errors.Is(updateErr, order.ErrCorrupt) || errors.Is(updateErr, order.ErrUnsupportedSchema) ||
			errors.Is(updateErr, process.ErrPanic)
		if isOrderError && len(skipped.numbers) < maxSkippedOrders {
			slog.Error("a timer cannot fire", "order", number.String(), "error", updateErr)
			skipped.numbers = append(skipped.numbers, number)
		} else if updateErr != nil {
			err = fmt.Errorf("expire order %s: %w", number, updateErr)
		}
	}
	return len(timers) >= scanLimit, err
}

// expireOrders updates the orders concurrently, and returns one error for each timer. Each deadline is checked
// again under the order's lock, so an earlier change by a shop or another process takes precedence.
func (s *DeadlineScanner) expireOrders(ctx context.Context, timers []orderstore.ExpiredTimer) []error {
	errs := make([]error, len(timers))
	var updates sync.WaitGroup
	for i, timer := range timers {
		updates.Go(func() {
			_, errs[i] = s.config.Store.Update(ctx, timer.Number, func(o *order.Order, now time.Time) error {
				o.Expire(now, s.config.Policy, timer.IsShopNotificationPending)
				return nil
			})
		})
	}
	updates.Wait()
	return errs
}
