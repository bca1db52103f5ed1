package faults

import (
	"fmt"
	"slices"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

// expectedNotification is a notification that an order's events allow. Unless isRequired, it may be dropped as stale.
type expectedNotification struct {
	version              int
	eventName, recipient string
	isRequired           bool
}

// checkNotifications returns an error if ledger lacks a required notification, or has one that no event explains.
func checkNotifications(t orderTerms, o *storedOrder, ledger sandbox.Ledger) error {
	unexplained := slices.Clone(ledger.Notifications)
	allowed := slices.Concat(listStatusNotifications(t, o), listRefundNotifications(t, o), listChangeNotifications(o))
	for _, expected := range allowed {
		id := fmt.Sprintf("%s:%d:%s", ledger.Number, expected.version, expected.recipient)
		index := slices.IndexFunc(unexplained, func(n sandbox.Notification) bool {
			return n.ID == id && n.To == expected.recipient && n.Template == "order."+expected.eventName
		})
		if index >= 0 {
			unexplained = slices.Delete(unexplained, index, index+1)
		} else if expected.isRequired {
			return fmt.Errorf("notification %s (%s) is missing after%s", id, expected.eventName, o.formatHistory())
		}
	}
	if len(unexplained) > 0 {
		return fmt.Errorf("no event explains %+v after%s", unexplained, o.formatHistory())
	}
	return nil
}

// listStatusNotifications returns the notifications of the order's status changes. The last one for each recipient
// is required, except that a status change that the shop made itself also supersedes the shop's earlier ones.
// A failed delivery supersedes all earlier ones. order.placed is required if and only if the order is still open.
func listStatusNotifications(t orderTerms, o *storedOrder) []expectedNotification {
	var notifications []expectedNotification
	for _, recipient := range []string{customer, shop} {
		isSuperseded := false
		for _, e := range slices.Backward(o.events) {
			isRequired := !isSuperseded
			if e.name == placed {
				isRequired = !o.hasEnded()
			}
			if isStatusRecipient(t, o, e, recipient) {
				notifications = append(notifications, expectedNotification{e.version, e.name, recipient, isRequired})
				isSuperseded = true
			}
			if e.name == deliveryFailed ||
				recipient == shop && slices.Contains([]string{accepted, ready, dispatched, completed}, e.name) {
				isSuperseded = true
			}
		}
	}
	return notifications
}

// isStatusRecipient reports whether e is a status change of which recipient is notified.
func isStatusRecipient(t orderTerms, o *storedOrder, e event, recipient string) bool {
	switch e.name {
	case placed:
		return recipient == shop
	case scheduled, failed:
		return recipient == customer
	case cancelled:
		return recipient == customer || o.hasEvent(placed)
	case accepted, ready, dispatched, completed:
		if recipient == shop {
			return e.role != shop
		}
		return e.name != ready || t.IsPickup
	default:
		return false
	}
}

// listChangeNotifications returns the notifications of the events that change neither the status nor only the balance.
// The shop is notified of other roles' changes after the placement.
func listChangeNotifications(o *storedOrder) []expectedNotification {
	var notifications []expectedNotification
	isPlaced := false
	for i, e := range o.events {
		hasLaterEvent := func(names ...string) bool {
			return slices.ContainsFunc(o.events[i+1:], func(later event) bool {
				return slices.Contains(names, later.name)
			})
		}
		isCurrent, notifiesCustomer := !o.hasEnded(), true
		switch e.name {
		case revised:
			notifiesCustomer = e.role != customer
		case delayed:
			isCurrent = o.status == accepted && !hasLaterEvent(delayed)
		case assigned:
			isCurrent = isCurrent && !hasLaterEvent(assigned)
		case cancellationRequested:
			isCurrent = !hasLaterEvent(cancellationApproved, cancellationRejected, cancellationExpired)
			notifiesCustomer = false
		case substituted, deliveryFailed, cancellationRejected, cancellationExpired:
		default:
			isPlaced = isPlaced || e.name == placed
			continue
		}
		if notifiesCustomer {
			isRequired := isCurrent || e.name == substituted
			notifications = append(notifications, expectedNotification{e.version, e.name, customer, isRequired})
		}
		if isPlaced && e.role != shop {
			notifications = append(notifications, expectedNotification{e.version, e.name, shop, isCurrent})
		}
	}
	return notifications
}

// listRefundNotifications returns the notifications of the order's refunds. The customer is notified of a refund
// if and only if it is settled. The shop is notified of another role's refund, unless the order ends first.
func listRefundNotifications(t orderTerms, o *storedOrder) []expectedNotification {
	var notifications []expectedNotification
	var refundIndex int
	var refundedBefore int64
	isCompleted := false
	for _, e := range o.events {
		isCompleted = isCompleted || e.name == completed
		if e.name == substituted && e.amount > 0 { // Its refund has no notification of its own.
			refundIndex++
			refundedBefore += e.amount
		}
		if e.name != refund {
			continue
		}
		if e.amount == 0 && !e.hasLines { // It is the refund of a fully discounted fee, of which nobody is notified.
			refundIndex++
			continue
		}
		split := t.splitRefund(refundedBefore, e.amount)
		isRejected := split.gateway > 0 && t.isUnrefundable()
		isManual := split.isManual(isCompleted) && !o.hasSettledRefund(refundIndex)
		if !isRejected && !isManual {
			notifications = append(notifications, expectedNotification{e.version, refund, customer, true})
		}
		if e.role != shop && !isCompleted {
			notifications = append(notifications, expectedNotification{e.version, refund, shop, !o.hasEnded()})
		}
		refundIndex++
		refundedBefore += e.amount
	}
	return notifications
}
