package order

import (
	"strconv"
	"time"

	"github.com/samber/lo"
)

// Event is one entry of an order's history. It is immutable, except that Order.Erase clears a customer's Actor.ID.
type Event struct {
	Version int
	Type    EventType
	At      time.Time
	Actor   Actor
	// Payload has the payload type that belongs to Type. It is nil if Type has none.
	Payload EventPayload
}

// EventRef identifies an event without its payload.
type EventRef struct {
	Number  Number    `json:"number"`
	Version int       `json:"version"`
	Type    EventType `json:"type"`
}

// GetID returns an id that is equal for every delivery of the event.
func (r EventRef) GetID() string { return r.Number.String() + ":" + strconv.Itoa(r.Version) }

// GetReason returns the event's reason, or "" if its type has none.
func (e Event) GetReason() Reason {
	switch payload := e.Payload.(type) {
	case FailedPayload:
		return payload.Reason
	case RefundedPayload:
		return payload.Reason
	case CancelledPayload:
		return payload.Reason
	case SubstitutedPayload:
		return Substituted
	case DeliveryFailedPayload:
		return payload.Reason
	case CancellationRequestedPayload:
		return payload.Reason
	default:
		return ""
	}
}

// GetRefund returns the refund that the event granted, and whether it granted one.
func (e Event) GetRefund() (Refund, bool) {
	var refund *Refund
	switch payload := e.Payload.(type) {
	case RefundedPayload:
		return payload.Refund, true
	case CancelledPayload:
		refund = payload.Refund
	case FailedPayload:
		refund = payload.Refund
	case SubstitutedPayload:
		refund = payload.Refund
	}
	return lo.FromPtr(refund), refund != nil
}

// GetPrepMinutes returns the estimate of an acceptance or a delay, and zero for any other event.
func (e Event) GetPrepMinutes() int {
	switch payload := e.Payload.(type) {
	case AcceptedPayload:
		return payload.PrepMinutes
	case DelayedPayload:
		return payload.PrepMinutes
	default:
		return 0
	}
}

// GetRejectionCode returns the provider's code if the event records a rejection, and "" otherwise.
func (e Event) GetRejectionCode() string {
	switch payload := e.Payload.(type) {
	case ProviderRejectedPayload:
		return payload.Rejection.Code
	case ReceiptFailedPayload:
		return payload.Rejection.Code
	default:
		return ""
	}
}

// GetAmount returns the money or points that the event concerns, or zero if it has no amount.
func (e Event) GetAmount() Won {
	switch payload := e.Payload.(type) {
	case BenefitsHeldPayload:
		return payload.Amount
	case BenefitsCommittedPayload:
		return payload.Amount
	case BenefitsReleasedPayload:
		return payload.Amount
	case BenefitsReturnedPayload:
		return payload.Amount
	case PaymentChargedPayload:
		return payload.Amount
	case PaymentReturnedPayload:
		return payload.Amount
	case VirtualAccountOpenedPayload:
		return payload.Amount
	case VirtualAccountClosedPayload:
		return payload.Amount
	case ReceiptEntryPayload:
		return payload.Amount
	case ReceiptFailedPayload:
		return payload.Amount
	case ProviderRejectedPayload:
		return payload.Amount
	case RefundSettledPayload:
		return payload.Amount
	case WorkResolvedPayload:
		return payload.Amount
	default:
		refund, _ := e.GetRefund()
		return refund.Split.GetTotal()
	}
}

// applyEvent appends event to the history, and updates the state.
func (o *Order) applyEvent(event Event) {
	o.History = append(o.History, event)
	o.Version = event.Version
	definition := eventDefinitions[event.Type]
	if definition.status != "" {
		o.Status = definition.status
	}
	if definition.cancellationRequest != "" {
		o.CancellationRequest = definition.cancellationRequest
	}
	if definition.provider != "" {
		o.clearRejection(definition.provider)
	}
	if event.Payload != nil {
		event.Payload.applyTo(&o.State)
	}
}
