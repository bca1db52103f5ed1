package load

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func TestCheckNotifications_RequiresFinalNotifications(t *testing.T) {
	t.Parallel()
	type received = []sandbox.Notification
	shopPlaced := sandbox.Notification{To: "shop", Template: "order.placed"}
	shopCancelled := sandbox.Notification{To: "shop", Template: "order.cancelled"}
	customerAccepted := sandbox.Notification{To: "customer", Template: "order.accepted"}
	customerCompleted := sandbox.Notification{To: "customer", Template: "order.completed"}
	customerCancelled := sandbox.Notification{To: "customer", Template: "order.cancelled"}
	for _, c := range []struct {
		name          string
		scenario      Scenario
		status        api.Status
		received      received
		expectedError string
	}{
		{"Open", Create, api.StatusPlaced, received{shopPlaced}, ""},
		{"OtherTemplate", Create, api.StatusPlaced, received{shopCancelled}, "shop did not receive order.placed"},
		{"CancelledAfterMeasurement", Create, api.StatusCancelled, received{shopPlaced}, ""},
		{"CancelledWithNothingReceived", Create, api.StatusCancelled, nil, "shop did not receive order.cancelled"},
		{"SupersededNotificationsDropped", Lifecycle, api.StatusCompleted, received{customerCompleted}, ""},
		{"NoFinalStatus", Lifecycle, api.StatusCompleted, received{shopPlaced, customerAccepted}, "order.completed"},
		{"Cancelled", Lifecycle, api.StatusCancelled, received{shopCancelled, customerCancelled}, ""},
		{"CancelledWithoutShop", Lifecycle, api.StatusCancelled, received{shopPlaced, customerCancelled}, "the shop"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			o := api.Order{Status: c.status, Timeline: []api.Event{{Type: "order.placed"}}}
			err := checkNotifications(c.scenario, o, c.received)
			if c.expectedError == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.expectedError)
			}
		})
	}
}

func TestCheckNotifications_CountsRefundsAndSubstitutions(t *testing.T) {
	t.Parallel()
	o := newSubstitutedOrder()
	received := []sandbox.Notification{{To: "customer", Template: "order.completed"}}
	require.ErrorContains(t, checkNotifications(Lifecycle, o, received), "order.substituted 0 times, expected 1")
	received = append(received, sandbox.Notification{To: "customer", Template: "order.substituted"})
	require.NoError(t, checkNotifications(Lifecycle, o, received))

	received = append(received, sandbox.Notification{To: "customer", Template: "order.refunded"})
	require.ErrorContains(t, checkNotifications(Lifecycle, o, received), "order.refunded 1 times, expected 0")
	o.Refunds[1].Status = api.RefundStatusSettled
	require.NoError(t, checkNotifications(Lifecycle, o, received))
}

func TestCheckNotifications_RejectsShopNotificationBeforeRelease(t *testing.T) {
	t.Parallel()
	o := api.Order{Status: api.StatusCancelled, Timeline: []api.Event{{Type: "order.scheduled"}}}
	received := []sandbox.Notification{{To: "customer", Template: "order.cancelled"}}
	require.NoError(t, checkNotifications(Lifecycle, o, received))
	received = append(received, sandbox.Notification{To: "shop", Template: "order.cancelled"})
	require.ErrorContains(t, checkNotifications(Lifecycle, o, received), "never placed")
}
