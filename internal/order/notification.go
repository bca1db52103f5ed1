package order

import "slices"

// Notification indicates that Event is announced to the order's customer or shop.
type Notification struct {
	Event Event
	To    Role
}

// ListNotifications returns the notifications that are due now because of the event at version, which must exist.
// It omits those that a later event has made stale. A refund is announced to the customer once it is settled,
// so its notification belongs both to its own event and to the event that settles it.
// An erased order has no customer notifications.
func (o *Order) ListNotifications(version int) (notifications []Notification) {
	event := o.History[version-1]
	if !event.Type.IsBusiness() {
		return o.listSettledRefundNotifications(version)
	}
	for _, recipient := range []Role{RoleCustomer, RoleShop} {
		if o.isAddressedTo(recipient, event) && !o.isStaleFor(recipient, event) {
			notifications = append(notifications, Notification{event, recipient})
		}
	}
	return notifications
}

func (o *Order) isAddressedTo(recipient Role, event Event) bool {
	if payload, isRefund := event.Payload.(RefundedPayload); isRefund && payload.Refund.hasNoEffect() {
		return false
	}
	if recipient == RoleShop {
		return o.isAddressedToShop(event)
	}
	if o.IsErased() {
		return false
	}
	switch event.Type {
	case EventSubmitted, EventPlaced:
		return false
	case EventRevised, EventCancellationRequested:
		return event.Actor.Role != RoleCustomer
	case EventReady:
		return o.Fulfillment.Type == Pickup
	case EventRefunded:
		index := slices.IndexFunc(o.ListRefundEvents(), func(e Event) bool { return e.Version == event.Version })
		return o.GetRefundStatus(index) == RefundSettled
	default:
		return true
	}
}

// isAddressedToShop reports whether event is the placement, a later cancellation, or a later change by another role.
func (o *Order) isAddressedToShop(event Event) bool {
	placed, wasPlaced := o.FindFirstEvent(EventPlaced)
	if !wasPlaced || event.Version < placed.Version {
		return false
	}
	return event.Type == EventPlaced || event.Type == EventCancelled || event.Actor.Role != RoleShop
}

// isStaleFor reports whether announcing event now would misstate the order to recipient.
func (o *Order) isStaleFor(recipient Role, event Event) bool {
	laterEvents := o.History[event.Version:]
	isReplaced := slices.ContainsFunc(laterEvents, func(later Event) bool { return later.Type == event.Type })
	switch event.Type {
	case EventPlaced, EventRefunded, EventSubstituted:
		return recipient == RoleShop && o.Status.HasEnded()
	case EventRevised, EventDeliveryFailed, EventCancellationRejected, EventCancellationExpired:
		return o.Status.HasEnded()
	case EventCourierAssigned:
		return o.Status.HasEnded() || isReplaced
	case EventDelayed:
		return o.Status != Accepted || isReplaced
	case EventCancellationRequested:
		return o.CancellationRequest != CancellationOpen
	default:
		return slices.ContainsFunc(laterEvents, func(later Event) bool {
			changesStatus := eventDefinitions[later.Type].status != ""
			return later.Type == EventDeliveryFailed ||
				changesStatus && (recipient == RoleShop || o.isAddressedTo(recipient, later))
		})
	}
}

// listSettledRefundNotifications returns a customer notification for each refund that the event at version settled.
func (o *Order) listSettledRefundNotifications(version int) (notifications []Notification) {
	if !o.HasEvent(EventRefunded) || o.IsErased() {
		return nil
	}
	before, after := o.replayHistory(version-1), o.replayHistory(version)
	for index, event := range before.ListRefundEvents() {
		isNewlySettled := before.GetRefundStatus(index) != RefundSettled &&
			after.GetRefundStatus(index) == RefundSettled
		if event.Type == EventRefunded && isNewlySettled {
			notifications = append(notifications, Notification{event, RoleCustomer})
		}
	}
	return notifications
}
