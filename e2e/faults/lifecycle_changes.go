package faults

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/process"
)

const (
	// defaultReleaseLead is how long before scheduled_for an order without release_at is released.
	defaultReleaseLead = time.Hour
	// timerInterval is the time between a processor's scans for due timers.
	timerInterval = time.Second
)

// scheduleOrder schedules details for a release in 2 to 6 s. It omits release_at: an explicit one gets 422 if a fault
// delays the order's creation past it, whereas the default one places the order at once.
func scheduleOrder(random *rand.Rand, details *orderapi.CreateOrderRequest) {
	releaseDelay := 2*time.Second + time.Duration(random.Int64N(int64(4*time.Second)))
	details.Fulfillment.ScheduledFor = new(time.Now().Add(releaseDelay + defaultReleaseLead).Truncate(time.Millisecond))
}

// raceRelease waits for the release time of a scheduled order, and cancels most orders while their timer is due.
func (l *lifecycle) raceRelease(ctx context.Context) {
	if l.latest.Status != scheduled || l.err != nil {
		return
	}
	if l.rollPercent(20) { // The shop gets 404 until the release.
		l.sendConcurrently(ctx, newAcceptRequest(shop, 20), request{Action: revised, Role: customer, NoteIndex: 1})
	}
	l.waitForTimer(ctx, l.record.Terms.ReleaseAt)
	if l.rollPercent(60) {
		l.sendConcurrently(ctx, request{Action: cancelled, Role: customer}, request{Action: read, Role: shop})
	}
}

// waitForTimer waits until a random time within timerInterval after deadline, or until the run stops. It releases
// the lifecycle's semaphore slot meanwhile, so that idle lifecycles do not lower the load.
func (l *lifecycle) waitForTimer(ctx context.Context, deadline time.Time) {
	<-l.semaphore
	defer func() { l.semaphore <- struct{}{} }()
	end := deadline.Add(time.Duration(l.random.Int64N(int64(timerInterval))))
	for time.Now().Before(end) && !l.isStopping.Load() && process.Sleep(ctx, min(time.Until(end), time.Second)) {
	}
}

// buildChangeRequests returns a random subset of the commands that overwrite a value. Of the two values that race, one
// is conditional. Otherwise retries could take effect alternately, and sendWithRetry records them as one call.
func (l *lifecycle) buildChangeRequests() (requests []request) {
	version := l.latest.Version
	if l.rollPercent(10) {
		requests = append(requests, request{Action: delayed, Role: shop, PrepMinutes: 35},
			request{Action: delayed, Role: support, PrepMinutes: 45, IfVersion: version})
	}
	if l.rollPercent(5) {
		requests = append(requests, request{Action: revised, Role: support, NoteIndex: 2, IfVersion: version})
	}
	if !l.record.Terms.IsPickup && l.rollPercent(15) {
		courierID := pickRandom(l.random, []string{actorID, actorID, actorID, "other-courier"})
		requests = append(requests, request{Action: assigned, Role: dispatcher, CourierID: courierID},
			request{Action: assigned, Role: shop, CourierID: "first-courier", IfVersion: version})
	}
	return requests
}

// buildSubstitutionRace returns, for some orders, a substitution, its duplicate, and a refund that competes with it
// for the first line or for the balance.
func (l *lifecycle) buildSubstitutionRace() []request {
	if !l.rollPercent(12) {
		return nil
	}
	competitor := request{Action: refund, Role: support, Key: 5, Parts: firstLine}
	if l.rollPercent(30) {
		competitor = l.newRandomRefund(5, support, 100)
	}
	requests := []request{{Action: substituted, Role: shop}, competitor}
	if l.rollPercent(30) {
		requests = append(requests, request{Action: substituted, Role: support})
	}
	return requests
}

// buildFeeRefunds returns, for some orders, a refund of all fees and a refund of one kind of fee. At most one succeeds.
func (l *lifecycle) buildFeeRefunds() []request {
	var kinds []partSet
	if l.details.Fulfillment.Fee > 0 {
		kinds = append(kinds, deliveryFee)
	}
	if len(l.details.Fees) > 0 {
		kinds = append(kinds, otherFees)
	}
	if len(kinds) == 0 || !l.rollPercent(10) {
		return nil
	}
	return []request{
		{Action: refund, Role: shop, Key: 6, Parts: kinds[0] | kinds[len(kinds)-1]},
		{Action: refund, Role: support, Key: 7, Parts: pickRandom(l.random, kinds)},
	}
}

// raceCancellationRequest asks for a cancellation, and races the answer against the dispatch, the opposite answer or
// the expiry. The request is closed afterwards, so that no timer fires during the checks.
func (l *lifecycle) raceCancellationRequest(ctx context.Context) {
	l.sendConcurrently(ctx, request{Action: cancellationRequested, Role: customer})
	approve := request{Action: cancellationApproved, Role: shop}
	reject := request{Action: cancellationRejected, Role: support}
	switch roll := l.random.IntN(100); {
	case roll < 5:
		l.waitForTimer(ctx, time.Now().Add(cancellationRequestTimeout-timerInterval/2))
		l.sendConcurrently(ctx, reject)
	case roll < 20:
		l.sendConcurrently(ctx, reject, reject)
	case roll < 35 || l.record.Terms.IsPickup:
		l.sendConcurrently(ctx, approve, reject)
	default:
		l.sendConcurrently(ctx, approve, request{Action: dispatched, Role: courier})
	}
}

// buildDeliveryFailure returns, for some deliveries, a failure report that races the completion.
func (l *lifecycle) buildDeliveryFailure() []request {
	if l.record.Terms.IsPickup || !l.rollPercent(6) {
		return nil
	}
	return []request{{Action: deliveryFailed, Role: courier}, {Action: completed, Role: shop}}
}
