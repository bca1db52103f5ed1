package orderstore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// lateEventWindow is how long after its last deadline an order may still get events, such as a receipt's late failure.
const lateEventWindow = 10 * 24 * time.Hour

// DefaultRepublishHandlers are the handlers for which a repeated event causes no duplicate notification.
var DefaultRepublishHandlers = []outbox.Handler{outbox.ReadModel, outbox.Topic}

// Republish requeues every event of an order for handlers, and returns the number of outbox entries.
func (s *Store) Republish(ctx context.Context, number order.Number, handlers []outbox.Handler) (int, error) {
	o, err := s.Get(ctx, number)
	if err != nil {
		return 0, err
	}
	shard, err := s.cluster.LocateShard(number)
	if err != nil {
		return 0, err
	}
	entries := s.listEntries(o, o.History, handlers)
	return len(entries), outbox.Requeue(ctx, shard, entries)
}

// RepublishProgress is the result of one page of RepublishPeriod.
type RepublishProgress struct {
	// ExaminedCount counts the scanned orders, to within a page, and OrderCount those with a requeued entry.
	ExaminedCount, OrderCount, EntryCount int
	CorruptNumbers                        []order.Number
}

// RepublishPeriod requeues for handlers the events of shard in [from, until), and calls onProgress after each page.
// Event times have no index, so it scans every order that is recent enough to have such an event.
func (s *Store) RepublishPeriod(
	ctx context.Context, shard *sharding.Shard, from, until time.Time, handlers []outbox.Handler,
	onProgress func(RepublishProgress),
) error {
	policy, zone := s.config.Policy, s.config.Zone
	maxOpenDuration := policy.PaymentTimeout + policy.AcceptanceTimeout + policy.CompletionTimeout
	maxOrderAge := order.MaxScheduleHorizon + max(policy.CancellationPeriod, maxOpenDuration) + lateEventWindow
	numberRange := NewDateRange(ordernum.GetDate(from.Add(-maxOrderAge), zone), ordernum.GetDate(until, zone))
	for pageRange, err := range s.SplitRange(ctx, shard, numberRange) {
		if err != nil {
			return err
		}
		progress, err := s.republishPage(ctx, shard, pageRange, from, until, handlers)
		if err != nil {
			return err
		}
		if pageRange.Last < numberRange.Last {
			statement := "SELECT number FROM orders WHERE " + pageRange.buildCondition()
			numbers, err := shardsql.SelectNumbers(ctx, shard, statement)
			if err != nil {
				return err
			}
			progress.ExaminedCount = len(numbers)
		}
		onProgress(progress)
	}
	return nil
}

func (s *Store) republishPage(
	ctx context.Context, shard *sharding.Shard, pageRange NumberRange, from, until time.Time, handlers []outbox.Handler,
) (RepublishProgress, error) {
	statement := "SELECT number FROM orders WHERE " + pageRange.buildCondition() +
		" AND updated_at >= ? AND created_at < ?"
	numbers, err := shardsql.SelectNumbers(ctx, shard, statement, from, until)
	if err != nil {
		return RepublishProgress{}, err
	}
	page, err := s.ReadNumbers(ctx, shard, numbers)
	if err != nil {
		return RepublishProgress{}, err
	}
	progress := RepublishProgress{
		ExaminedCount: page.CountOrders(), CorruptNumbers: slices.Sorted(maps.Keys(page.CorruptOrders)),
	}
	var entries []outbox.Entry
	for _, o := range page.Orders {
		events := slices.DeleteFunc(slices.Clone(o.History), func(e order.Event) bool {
			return e.At.Before(from) || !e.At.Before(until)
		})
		if orderEntries := s.listEntries(o, events, handlers); len(orderEntries) > 0 {
			entries = append(entries, orderEntries...)
			progress.OrderCount++
		}
	}
	progress.EntryCount = len(entries)
	return progress, outbox.Requeue(ctx, shard, entries)
}

// listEntries returns the outbox entries of events for handlers.
func (s *Store) listEntries(o *order.Order, events []order.Event, handlers []outbox.Handler) []outbox.Entry {
	return slices.DeleteFunc(outbox.ListEntries(o, events, s.config.Policy), func(entry outbox.Entry) bool {
		return !slices.Contains(handlers, entry.Handler) || entry.Handler == outbox.Topic && !s.config.HasTopic
	})
}
