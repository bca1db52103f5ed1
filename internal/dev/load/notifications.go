package load

import (
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

// checkNotifications returns an error unless received holds the notifications that no later one can supersede:
// order.placed for the shop of an open order, and the final status for the customer of an ended order.
// The shop must also have received the cancellation of an order that was placed, and nothing about one that was not.
func checkNotifications(scenario Scenario, o api.Order, received []sandbox.Notification) error {
	findMissing := func(recipient order.Role, status api.Status) error {
		template := "order." + string(status)
		for _, notification := range received {
			if notification.To == string(recipient) && notification.Template == template {
				return nil
			}
		}
		return fmt.Errorf("the %s did not receive %s", recipient, template)
	}

	placedErr := findMissing(order.RoleShop, api.StatusPlaced)
	hasEnded := o.Status == api.StatusCompleted || o.Status == api.StatusCancelled || o.Status == api.StatusFailed
	// In Create, the acceptance timer can cancel an order after the measurement has ended.
	// The notifications of that cancellation may still be pending.
	if !hasEnded || scenario == Create && placedErr == nil {
		return placedErr
	}
	wasPlaced := countEvents(o, order.EventPlaced) > 0
	for _, notification := range received {
		if !wasPlaced && notification.To == string(order.RoleShop) {
			return fmt.Errorf("the shop received %s for an order that was never placed", notification.Template)
		}
	}
	if o.Status == api.StatusCancelled && wasPlaced {
		if err := findMissing(order.RoleShop, api.StatusCancelled); err != nil {
			return err
		}
	}
	if err := findMissing(order.RoleCustomer, o.Status); err != nil || scenario != Lifecycle {
		return err
	}
	return checkRefundNotifications(o, received)
}

// checkRefundNotifications returns an error unless the customer received one notification for each substitution, and
// one for each partial refund that is settled and has an amount or a line. The end of the order supersedes
// neither.
func checkRefundNotifications(o api.Order, received []sandbox.Notification) error {
	checkCount := func(template order.EventType, expectedCount int) error {
		receivedCount := lo.CountBy(received, func(notification sandbox.Notification) bool {
			return notification.To == string(order.RoleCustomer) && notification.Template == string(template)
		})
		if receivedCount != expectedCount {
			return fmt.Errorf("the customer received %s %d times, expected %d", template, receivedCount, expectedCount)
		}
		return nil
	}
	settledCount := lo.CountBy(o.Refunds, func(refund api.Refund) bool {
		isAnnounced := refund.Status == api.RefundStatusSettled && (refund.Amount > 0 || len(refund.Lines) > 0)
		return isAnnounced && lo.ContainsBy(o.Timeline, func(event api.Event) bool {
			return event.Version == refund.Version && event.Type == string(order.EventRefunded)
		})
	})
	return errors.Join(
		checkCount(order.EventRefunded, settledCount), checkCount(order.EventSubstituted, len(o.Substitutions)))
}
