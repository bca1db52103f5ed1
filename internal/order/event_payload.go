package order

// EventPayload is the data of one event type. It holds no personal data.
//
// The JSON form of a payload is stored, so a change to its fields needs a new schema version in the event codec.
type EventPayload interface {
	// applyTo makes the changes to state that eventDefinitions does not describe.
	applyTo(state *State)
}

// FailedPayload is the payload of EventFailed.
type FailedPayload struct {
	Reason Reason `json:"reason,omitzero"`
	// Refund is the external payment, or nil if there is none.
	Refund *Refund `json:"refund,omitzero"`
}

func (p FailedPayload) applyTo(state *State) { state.addRefund(p.Refund) }

// AcceptedPayload is the payload of EventAccepted.
type AcceptedPayload struct {
	// PrepMinutes is the shop's estimate, or zero if it gave none.
	PrepMinutes int `json:"prep_minutes,omitzero"`
}

func (p AcceptedPayload) applyTo(state *State) { state.PrepMinutes = p.PrepMinutes }

// CompletedPayload is the payload of EventCompleted.
type CompletedPayload struct {
	SelfIssue SelfIssueRule `json:"self_issue,omitzero"`
}

func (p CompletedPayload) applyTo(state *State) {
	state.Receipt.refundCountAtCompletion = len(state.Refunds)
	state.Receipt.selfIssueRule = p.SelfIssue
}

// RefundedPayload is the payload of EventRefunded.
type RefundedPayload struct {
	Reason Reason `json:"reason,omitzero"`
	Refund Refund `json:"refund"`
}

func (p RefundedPayload) applyTo(state *State) { state.addRefund(&p.Refund) }

// CancelledPayload is the payload of EventCancelled.
type CancelledPayload struct {
	Reason Reason `json:"reason,omitzero"`
	// Refund is nil if nothing is returned. Of a pending order it holds only the external payment.
	Refund *Refund `json:"refund,omitzero"`
}

func (p CancelledPayload) applyTo(state *State) { state.addRefund(p.Refund) }

// SubstitutedPayload is the payload of EventSubstituted.
type SubstitutedPayload struct {
	Substitution
	// Refund is the difference in price, or nil if there is none.
	Refund *Refund `json:"refund,omitzero"`
}

func (p SubstitutedPayload) applyTo(state *State) {
	state.Substitutions = append(state.Substitutions, p.Substitution)
	state.addRefund(p.Refund)
}

// DelayedPayload is the payload of EventDelayed.
type DelayedPayload struct {
	PrepMinutes int `json:"prep_minutes"`
}

func (p DelayedPayload) applyTo(state *State) { state.PrepMinutes = p.PrepMinutes }

// CourierAssignedPayload is the payload of EventCourierAssigned.
type CourierAssignedPayload struct {
	CourierID string `json:"courier_id"`
}

func (p CourierAssignedPayload) applyTo(state *State) { state.CourierID = p.CourierID }

// DeliveryFailedPayload is the payload of EventDeliveryFailed.
type DeliveryFailedPayload struct {
	Reason Reason `json:"reason"`
}

func (DeliveryFailedPayload) applyTo(*State) {}

// CancellationRequestedPayload is the payload of EventCancellationRequested.
type CancellationRequestedPayload struct {
	Reason Reason `json:"reason"`
}

func (CancellationRequestedPayload) applyTo(*State) {}

// RefundSettledPayload is the payload of EventRefundSettled. RefundIndex is an index of State.Refunds.
type RefundSettledPayload struct {
	Amount      Won `json:"amount,omitzero"`
	RefundIndex int `json:"refund_index,omitzero"`
}

func (p RefundSettledPayload) applyTo(state *State) {
	state.settledRefundIndexes = append(state.settledRefundIndexes, p.RefundIndex)
}

// WorkResolvedPayload is the payload of EventWorkResolved. It is zero unless the work was for a provider.
type WorkResolvedPayload struct {
	Amount   Won      `json:"amount,omitzero"`
	Provider Provider `json:"provider,omitzero"`
}

func (p WorkResolvedPayload) applyTo(state *State) { state.clearRejection(p.Provider) }
