package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/process"
)

// runToEnd takes an acknowledged order through the rest of its lifecycle. The requests of each step are concurrent.
func (l *lifecycle) runToEnd(ctx context.Context) {
	switch {
	case l.scenario == dashboardWhilePending:
		l.err = errors.Join(l.err, l.refundOnDashboardOnceCharged(ctx))
	case l.rollPercent(8): // Cancel and accept while the payment is in flight.
		l.sendConcurrently(ctx, request{Action: cancelled, Role: customer}, newAcceptRequest(shop, 20))
	}
	l.waitWhileStatus(ctx, pending)
	l.raceRelease(ctx)
	l.waitWhileStatus(ctx, scheduled)
	l.refundOnDashboardIfPlanned(ctx)
	l.runSteps(ctx, l.buildAcceptRequests, l.buildChangeRequests, l.buildSubstitutionRace, l.buildFeeRefunds,
		l.buildEarlyRefunds, l.buildReadyRequests)
	if l.canContinue() && l.rollPercent(18) {
		l.raceCancellationRequest(ctx)
	}
	l.runSteps(ctx, l.buildDispatchRequests, l.buildDeliveryFailure, l.buildCompleteRequests)
	l.refundOnDashboardIfPlanned(ctx)
	l.runSteps(ctx, l.buildLateRequests)
	if l.refundCount > 0 && l.err == nil && l.rollPercent(50) {
		// The last refund is manual only if it returns external money, or money that was collected on delivery.
		index := l.refundCount - 1
		l.sendConcurrently(ctx, request{Action: settle, Role: shop, RefundIndex: index},
			request{Action: settle, Role: support, RefundIndex: index})
	}
	if l.rollPercent(10) {
		l.sendConcurrently(ctx, request{Action: create, Role: checkout})
	}
	if l.rollPercent(5) && l.err == nil {
		l.err = l.readDocument(ctx)
	}
}

func (l *lifecycle) refundOnDashboardIfPlanned(ctx context.Context) {
	if l.scenario == dashboardAfterPlacement && l.canContinue() {
		l.err = l.refundOnDashboard(ctx)
	}
}

// runSteps runs steps in order while canContinue is true.
func (l *lifecycle) runSteps(ctx context.Context, steps ...func() []request) {
	for _, step := range steps {
		if l.canContinue() {
			l.sendConcurrently(ctx, step()...)
		}
	}
}

func (l *lifecycle) canContinue() bool {
	return l.err == nil && !slices.Contains([]string{pending, scheduled, failed, cancelled}, l.latest.Status)
}

// readDocument returns an error if the read model is behind or contradicts l.latest. A retryable error is ignored.
func (l *lifecycle) readDocument(ctx context.Context) error {
	document, err := l.newSession(0, customer).ReadDocument(ctx, l.record.Number, l.latest.Version)
	switch {
	case client.IsRetryable(err):
		return nil
	case err != nil:
		return fmt.Errorf("reading the document of %s: %w", l.record.Number, err)
	case document.Version < l.latest.Version,
		document.Version == l.latest.Version && string(document.Status) != l.latest.Status:
		return fmt.Errorf("the document of %s is %s at version %d, after %+v", l.record.Number, document.Status,
			document.Version, l.latest)
	default:
		return nil
	}
}

// waitWhileStatus polls the order until it has left status, or the run stops.
func (l *lifecycle) waitWhileStatus(ctx context.Context, status string) {
	interval := 250 * time.Millisecond
	for l.latest.Status == status && l.err == nil && !l.isStopping.Load() {
		process.Sleep(ctx, interval)
		interval = min(2*interval, 2*time.Second)
		l.sendConcurrently(ctx, request{Action: read, Role: customer})
	}
}

func (l *lifecycle) buildAcceptRequests() []request {
	accept := newAcceptRequest(shop, 20)
	switch roll := l.random.IntN(100); {
	case roll < 10:
		return []request{accept, {Action: cancelled, Role: customer}, {Action: read, Role: support}}
	case roll < 20:
		return []request{accept, accept}
	case roll < 30:
		conditional := newAcceptRequest(support, 20)
		conditional.IfVersion = l.latest.Version
		return []request{conditional, accept}
	case roll < 35:
		return []request{accept, newAcceptRequest(support, 50)}
	case roll < 42:
		return []request{accept, {Action: revised, Role: customer, NoteIndex: 1}}
	default:
		return []request{accept}
	}
}

func newAcceptRequest(role string, prepMinutes int) request {
	return request{Action: accepted, Role: role, PrepMinutes: prepMinutes}
}

// buildEarlyRefunds returns, for one order in five, a refund, its duplicate, and another refund that may exceed the
// balance. The first sometimes includes every line, which cancels the order.
func (l *lifecycle) buildEarlyRefunds() []request {
	if !l.rollPercent(20) {
		return nil
	}
	first := l.newRandomRefund(0, shop, 50)
	if l.rollPercent(15) {
		first.Parts, first.Amount = allLines, 0
	}
	return []request{first, first, l.newRandomRefund(1, support, 100)}
}

func (l *lifecycle) buildReadyRequests() []request {
	if !l.record.Terms.IsPickup && l.rollPercent(70) {
		return nil
	}
	return []request{{Action: ready, Role: shop}}
}

func (l *lifecycle) buildDispatchRequests() (requests []request) {
	if !l.record.Terms.IsPickup {
		requests = append(requests, request{Action: dispatched, Role: courier})
	}
	if l.rollPercent(8) {
		requests = append(requests, request{Action: cancelled, Role: shop})
	}
	return requests
}

func (l *lifecycle) buildCompleteRequests() []request {
	complete := request{Action: completed, Role: courier}
	if l.record.Terms.IsPickup && l.rollPercent(90) { // The others check that a courier cannot complete a pickup.
		complete.Role = shop
	}
	if l.rollPercent(10) { // Support is the only role that can complete a failed delivery.
		return []request{complete, {Action: completed, Role: support}}
	}
	if l.rollPercent(10) {
		return []request{complete, l.newRandomRefund(2, shop, 20), {Action: completed, Role: shop}}
	}
	return []request{complete}
}

// buildLateRequests returns random refunds and cancellations for a completed order, or nil.
func (l *lifecycle) buildLateRequests() []request {
	switch roll := l.random.IntN(100); {
	case roll < 12:
		return []request{l.newRandomRefund(3, support, 30), l.newRandomRefund(4, support, 30)}
	case roll < 18:
		return []request{l.newRandomRefund(3, support, 30), {Action: cancelled, Role: support}}
	default:
		return nil
	}
}

// newRandomRefund returns a refund request for a random amount of up to percent of the order's total.
func (l *lifecycle) newRandomRefund(key uint8, role string, percent int64) request {
	maxAmount := max(1, l.record.Terms.getTotal()*percent/100)
	return request{Action: refund, Role: role, Key: key, Amount: 1 + l.random.Int64N(maxAmount)}
}

// rollPercent returns true with a probability of percent in 100.
func (l *lifecycle) rollPercent(percent int) bool { return l.random.IntN(100) < percent }
