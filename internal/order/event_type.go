package order

import (
	"maps"
	"slices"
)

// EventType identifies a kind of event. Its values are stored.
type EventType string

// The business events that change the status.
const (
	EventSubmitted  EventType = "order.submitted"
	EventScheduled  EventType = "order.scheduled"
	EventPlaced     EventType = "order.placed"
	EventFailed     EventType = "order.failed"
	EventAccepted   EventType = "order.accepted"
	EventReady      EventType = "order.ready"
	EventDispatched EventType = "order.dispatched"
	EventCompleted  EventType = "order.completed"
	EventCancelled  EventType = "order.cancelled"
)

// The business events that keep the status.
const (
	EventRefunded              EventType = "order.refunded"
	EventRevised               EventType = "order.revised"
	EventSubstituted           EventType = "order.substituted"
	EventDelayed               EventType = "order.delayed"
	EventCourierAssigned       EventType = "order.courier_assigned"
	EventDeliveryFailed        EventType = "order.delivery_failed"
	EventCancellationRequested EventType = "order.cancellation_requested"
	EventCancellationApproved  EventType = "order.cancellation_approved"
	EventCancellationRejected  EventType = "order.cancellation_rejected"
	EventCancellationExpired   EventType = "order.cancellation_expired"
)

// The results of provider requests.
const (
	EventBenefitsHeld         EventType = "order.benefits_held"
	EventBenefitsCommitted    EventType = "order.benefits_committed"
	EventBenefitsReleased     EventType = "order.benefits_released"
	EventBenefitsReturned     EventType = "order.benefits_returned"
	EventPaymentCharged       EventType = "order.payment_charged"
	EventPaymentReturned      EventType = "order.payment_returned"
	EventVirtualAccountOpened EventType = "order.virtual_account_opened"
	EventVirtualAccountClosed EventType = "order.virtual_account_closed"
	EventReceiptIssued        EventType = "order.receipt_issued"
	EventReceiptCancelled     EventType = "order.receipt_cancelled"
	EventReceiptFailed        EventType = "order.receipt_failed"
	EventProviderRejected     EventType = "order.provider_refused"
)

// The bookkeeping events.
const (
	// EventShopNotified records a late delivery of the shop's notification. It restarts the acceptance period.
	EventShopNotified EventType = "order.shop_notified"
	// EventRefundSettled records that a manual refund has been paid.
	EventRefundSettled EventType = "order.refund_settled"
	// EventWorkResolved records that an operator has done parked work manually.
	EventWorkResolved EventType = "order.work_resolved"
	// EventErased records that the order's personal data has been removed.
	EventErased EventType = "order.erased"
)

// Audience specifies the recipients of an event. Every event is shown in the order's history.
type Audience int

// The audiences. The zero value is that of an unknown event type.
const (
	// AudienceHistory is for an event that is neither published nor notified.
	AudienceHistory Audience = iota + 1
	// AudienceBusiness is for an event that is published to other systems, and notified to the customer and the shop.
	AudienceBusiness
	// AudienceSubscribers is for an event that is published to other systems, and notified to nobody.
	AudienceSubscribers
)

// eventDefinition holds the properties that all events of one type share.
type eventDefinition struct {
	audience Audience
	// status is the order's status after the event, or empty if the event does not change it.
	status Status
	// cancellationRequest is the status of the cancellation request after the event, or empty if it is unchanged.
	cancellationRequest CancellationRequestStatus
	// provider is set for the successful result of a request. The event clears that provider's rejection.
	provider Provider
}

var eventDefinitions = map[EventType]eventDefinition{
	EventSubmitted:  {audience: AudienceBusiness, status: Pending},
	EventScheduled:  {audience: AudienceBusiness, status: Scheduled},
	EventPlaced:     {audience: AudienceBusiness, status: Placed},
	EventFailed:     {audience: AudienceBusiness, status: Failed},
	EventAccepted:   {audience: AudienceBusiness, status: Accepted},
	EventReady:      {audience: AudienceBusiness, status: Ready},
	EventDispatched: {audience: AudienceBusiness, status: Dispatched},
	EventCompleted:  {audience: AudienceBusiness, status: Completed},
	EventCancelled:  {audience: AudienceBusiness, status: Cancelled},

	EventRefunded:        {audience: AudienceBusiness},
	EventRevised:         {audience: AudienceBusiness},
	EventSubstituted:     {audience: AudienceBusiness},
	EventDelayed:         {audience: AudienceBusiness},
	EventCourierAssigned: {audience: AudienceBusiness},
	EventDeliveryFailed:  {audience: AudienceBusiness},

	EventCancellationRequested: {audience: AudienceBusiness, cancellationRequest: CancellationOpen},
	// The cancellation that follows an approval is notified in its place.
	EventCancellationApproved: {audience: AudienceSubscribers, cancellationRequest: CancellationApproved},
	EventCancellationRejected: {audience: AudienceBusiness, cancellationRequest: CancellationRejected},
	EventCancellationExpired:  {audience: AudienceBusiness, cancellationRequest: CancellationExpired},

	EventBenefitsHeld:         {audience: AudienceHistory, provider: ProviderBenefits},
	EventBenefitsCommitted:    {audience: AudienceHistory, provider: ProviderBenefits},
	EventBenefitsReleased:     {audience: AudienceHistory, provider: ProviderBenefits},
	EventBenefitsReturned:     {audience: AudienceHistory, provider: ProviderBenefits},
	EventPaymentCharged:       {audience: AudienceHistory, provider: ProviderPayments},
	EventPaymentReturned:      {audience: AudienceHistory, provider: ProviderPayments},
	EventVirtualAccountOpened: {audience: AudienceHistory, provider: ProviderPayments},
	EventVirtualAccountClosed: {audience: AudienceHistory, provider: ProviderPayments},
	EventReceiptIssued:        {audience: AudienceHistory, provider: ProviderReceipts},
	EventReceiptCancelled:     {audience: AudienceHistory, provider: ProviderReceipts},
	EventReceiptFailed:        {audience: AudienceHistory},
	EventProviderRejected:     {audience: AudienceHistory},

	EventShopNotified:  {audience: AudienceHistory},
	EventRefundSettled: {audience: AudienceHistory},
	EventWorkResolved:  {audience: AudienceHistory},
	EventErased:        {audience: AudienceSubscribers},
}

// ListEventTypes returns every event type, sorted.
func ListEventTypes() []EventType { return slices.Sorted(maps.Keys(eventDefinitions)) }

// GetAudience returns the audience of events of type t, or zero if t is unknown.
func (t EventType) GetAudience() Audience { return eventDefinitions[t].audience }

// IsBusiness reports whether the audience of t is AudienceBusiness.
func (t EventType) IsBusiness() bool { return t.GetAudience() == AudienceBusiness }

// IsPublished reports whether events of type t are sent to other systems.
func (t EventType) IsPublished() bool {
	return t.IsBusiness() || t.GetAudience() == AudienceSubscribers
}
