package order_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

// listAllNotifications describes what would be sent now for each event of the order, as "version: type recipient".
func listAllNotifications(o *order.Order) (notifications []string) {
	for _, event := range o.History {
		for _, notification := range o.ListNotifications(event.Version) {
			notifications = append(notifications,
				fmt.Sprintf("%d: %s %s", event.Version, notification.Event.Type, notification.To))
		}
	}
	return notifications
}

func TestListNotifications_OmitsStaleNotifications(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newCashDetails(9000))
	require.NoError(t, o.Accept(shopCommand, 0))
	require.NoError(t, o.MarkReady(shopCommand))
	require.Equal(t, []string{"1: order.placed shop", "2: order.accepted customer"}, listAllNotifications(o))
	require.NoError(t, o.Dispatch(newCommand(order.RoleDelivery)))
	require.Equal(t, []string{"1: order.placed shop", "4: order.dispatched customer", "4: order.dispatched shop"},
		listAllNotifications(o))
	require.NoError(t, o.Complete(shopCommand, policy))
	require.Equal(t, []string{"5: order.completed customer"}, listAllNotifications(o))
	require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))
	require.Equal(t, []string{"6: order.cancelled customer", "6: order.cancelled shop"}, listAllNotifications(o))
}

func TestListNotifications_OmitsTheShopOfAnOrderThatWasNeverPlaced(t *testing.T) {
	t.Parallel()
	o := createOrderInStatus(t, order.Pending)
	require.NoError(t, o.Cancel(customerCommand, cancelRequest, policy))
	require.Equal(t, []string{"2: order.cancelled customer"}, listAllNotifications(o))
}

func TestListNotifications_AnnouncesARefundOnceItIsSettled(t *testing.T) {
	t.Parallel()
	o := createOrderInStatus(t, order.Accepted)
	recordRefund(t, o, "k", order.RefundRequest{Amount: 1000})
	refunded := o.History[o.Version-1]
	require.Equal(t, []order.Notification{{Event: refunded, To: order.RoleShop}}, o.ListNotifications(o.Version))

	result := order.ProviderResult{RejectionCode: "NOT_CANCELABLE_PAYMENT"}
	o.RecordResult(acquireLease(t, o, order.ProviderPayments), result, startTime)
	require.Empty(t, o.ListNotifications(o.Version))
	completeAllRequests(t, o)
	require.Equal(t, []order.Notification{{Event: refunded, To: order.RoleCustomer}}, o.ListNotifications(o.Version))
}
