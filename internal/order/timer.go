package order

import "time"

// Timer identifies the timeout that applies to an open order.
type Timer string

// The timers.
const (
	AwaitingPayment            Timer = "payment"
	AwaitingAcceptance         Timer = "acceptance"
	AwaitingCompletion         Timer = "completion"
	AwaitingRelease            Timer = "release"
	AwaitingCancellationAnswer Timer = "cancellation_answer"
)

// Timers lists every timer.
var Timers = []Timer{
	AwaitingPayment, AwaitingAcceptance, AwaitingCompletion, AwaitingRelease, AwaitingCancellationAnswer,
}

// GetTimeout returns the duration of timer.
func (p Policy) GetTimeout(timer Timer) time.Duration {
	switch timer {
	case AwaitingPayment:
		return p.PaymentTimeout
	case AwaitingAcceptance:
		return p.AcceptanceTimeout
	case AwaitingRelease:
		return 0 // It starts at the release time.
	case AwaitingCancellationAnswer:
		return CancellationRequestTimeout
	default:
		return p.CompletionTimeout
	}
}

// GetTimer returns the running timer and its start time, or "" if the order has ended or its delivery has failed.
func (o *Order) GetTimer() (Timer, time.Time) {
	if o.CancellationRequest == CancellationOpen {
		request, _ := o.FindFirstEvent(EventCancellationRequested)
		return AwaitingCancellationAnswer, request.At
	}
	switch o.Status {
	case Pending:
		return AwaitingPayment, o.GetCreatedAt()
	case Scheduled:
		return AwaitingRelease, o.Fulfillment.ReleaseAt
	case Placed:
		start, isRestarted := o.FindFirstEvent(EventShopNotified)
		if !isRestarted {
			start, _ = o.FindFirstEvent(EventPlaced)
		}
		return AwaitingAcceptance, start.At
	case Accepted, Ready, Dispatched:
		if o.HasUnresolvedDeliveryFailure() {
			return "", time.Time{}
		}
		accepted, _ := o.FindFirstEvent(EventAccepted)
		return AwaitingCompletion, selectLaterTime(accepted.At, o.Fulfillment.ScheduledFor)
	default:
		return "", time.Time{}
	}
}

// IsShopNotificationLate reports whether a shop that is notified now has lost over a tenth of its acceptance period.
func (o *Order) IsShopNotificationLate(now time.Time, policy Policy) bool {
	timer, startedAt := o.GetTimer()
	return timer == AwaitingAcceptance && !o.HasEvent(EventShopNotified) &&
		now.Sub(startedAt) > policy.AcceptanceTimeout/10
}

// RecordShopNotified restarts the acceptance period if IsShopNotificationLate, and otherwise does nothing.
func (o *Order) RecordShopNotified(now time.Time, policy Policy) {
	if o.IsShopNotificationLate(now, policy) {
		o.restartAcceptancePeriod(CommandContext{Actor: System, At: now})
	}
}

// restartAcceptancePeriod acts at most once, and only on an order that awaits acceptance.
func (o *Order) restartAcceptancePeriod(command CommandContext) {
	if o.Status == Placed && !o.HasEvent(EventShopNotified) {
		o.recordEvent(command, EventShopNotified, nil)
	}
}

// Expire records the event of the order's timer if that has expired, and otherwise does nothing.
// isShopNotificationPending means that the shop's notification of the placement has not been delivered.
func (o *Order) Expire(now time.Time, policy Policy, isShopNotificationPending bool) {
	timer, startedAt := o.GetTimer()
	if now.Before(startedAt.Add(policy.GetTimeout(timer))) {
		return
	}
	command := CommandContext{Actor: System, At: now}
	switch timer {
	case AwaitingPayment:
		o.recordFailure(command, PaymentTimeout)
	case AwaitingRelease:
		o.recordEvent(command, EventPlaced, nil)
	case AwaitingCancellationAnswer:
		o.recordEvent(command, EventCancellationExpired, nil)
	case AwaitingAcceptance:
		reason := NotAccepted
		if isShopNotificationPending && !o.HasEvent(EventShopNotified) {
			reason = ShopNotNotified
		}
		o.recordCancellation(command, reason)
	case AwaitingCompletion:
		o.recordEvent(command, EventCompleted, o.newCompletedPayload(policy))
	}
}
