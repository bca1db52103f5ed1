// Package notification sends order notifications to customers and shops, in signed batches.
package notification

import (
	"context"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider/webhook"
)

// OrderStore is the part of orderstore.Store that a Notifier uses.
type OrderStore interface {
	RefreshJobs(ctx context.Context, jobs []*orderstore.Job)
	Update(ctx context.Context, number order.Number, apply orderstore.UpdateFunc) (*order.Order, error)
}

// Sender posts one batch, as webhook.Sender does.
type Sender interface {
	Send(ctx context.Context, notifications []webhook.Notification) error
}

// Notifier is the notifications handler. It is safe for concurrent use.
type Notifier struct {
	sender Sender
	orders OrderStore
	clock  config.Clock
	policy order.Policy
	health receiverHealth
}

// NewNotifier returns a Notifier. clock and policy decide whether a shop's notification was delivered late.
func NewNotifier(sender Sender, orders OrderStore, clock config.Clock, policy order.Policy) *Notifier {
	return &Notifier{sender: sender, orders: orders, clock: clock, policy: policy}
}

// Handle sends the notifications of the jobs and returns one error for each job.
// A job is parked only if none of its notifications has a retryable error.
func (n *Notifier) Handle(ctx context.Context, jobs []orderstore.Job) []error {
	messages := make([]*message, 0, len(jobs))
	for i, job := range jobs {
		for _, notice := range job.Order.ListNotifications(job.Version) {
			messages = append(messages, newMessage(i, job, notice))
		}
	}
	newDelivery(n).run(ctx, messages)

	errs := make([]error, len(jobs))
	for _, m := range messages {
		if previous := errs[m.jobIndex]; m.err != nil && (previous == nil || outbox.IsPermanent(previous)) {
			errs[m.jobIndex] = m.err
		}
	}
	return errs
}

// recordLateDeliveries restarts the acceptance period of each order whose shop has just been notified late.
// It sets err on a message whose order cannot be changed, so that its entry is retried.
func (n *Notifier) recordLateDeliveries(ctx context.Context, delivered []*message) {
	deliveredAt := n.clock.Now()
	var updates sync.WaitGroup
	defer updates.Wait()
	// The limit leaves capacity in a shard's write queue for other writers.
	slots := make(chan struct{}, 128)
	for _, m := range delivered {
		isNewOrder := m.notice.To == order.RoleShop && m.notice.Event.Type == order.EventPlaced
		if !isNewOrder || !m.job.Order.IsShopNotificationLate(deliveredAt, n.policy) {
			continue
		}
		slots <- struct{}{}
		updates.Go(func() {
			defer func() { <-slots }()
			m.err = process.CatchPanic(func() error {
				_, err := n.orders.Update(ctx, m.job.Number, func(o *order.Order, now time.Time) error {
					o.RecordShopNotified(now, n.policy)
					return nil
				})
				return err
			})
		})
	}
}
