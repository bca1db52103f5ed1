package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/provider/webhook"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestTrackOrder_ReportsProviderStatuses(t *testing.T) {
	t.Parallel()
	providers := sandboxtest.Start(t)
	f := newFixture(t, "ORDER_PAYMENTS_URL="+providers.URL, "ORDER_PAYMENTS_KEY="+string(providers.Payments.Key),
		"ORDER_DELIVERY_URL="+providers.URL, "ORDER_DELIVERY_KEY="+string(providers.Delivery.Key))
	// A busy machine can make a healthy provider miss its deadline.
	getTracking := func(sequence int, unavailable ...internalapi.Part) (tracking internalapi.Tracking) {
		t.Helper()
		for range 20 {
			tracking = getJSON[internalapi.Tracking](f, customerActor, getOrderPath(sequence)+"/tracking")
			if len(tracking.Unavailable) <= len(unavailable) {
				break
			}
		}
		require.ElementsMatch(t, unavailable, tracking.Unavailable)
		return tracking
	}
	const paid, duplicateKey, unpaid, pickup = 1, 2, 3, 4
	number := readmodeltest.NewNumber(paid).String()
	f.writeOrders(readmodeltest.NewOrder(paid, readmodeltest.WithCardPayment("key-1")),
		readmodeltest.NewOrder(duplicateKey, readmodeltest.WithCardPayment("key-1")),
		readmodeltest.NewOrder(unpaid, readmodeltest.WithCardPayment("key-3")),
		readmodeltest.NewOrder(pickup, func(details *order.Details, _ *time.Time) {
			details.Fulfillment.Type = order.Pickup
		}))
	gateway := toss.NewPayments(providers.Payments, time.Minute)
	_, err := gateway.Confirm(t.Context(), "confirm-1", "key-1", number, 28000)
	require.NoError(t, err)
	// The sandbox creates a delivery when it receives this notification.
	sender, err := webhook.NewSender(providers.Notifications, time.Minute)
	require.NoError(t, err)
	require.NoError(t, sender.Send(t.Context(), []webhook.Notification{{
		ID: "n-1", OrderNumber: number, Template: "order.placed", To: "shop",
		Recipient: "s-1", Language: "ko", Text: "새 주문",
	}}))

	tracking := getTracking(paid)
	require.Equal(t, number, tracking.Order.Number)
	require.Equal(t, "waiting", tracking.Delivery.Status)
	require.NotNil(t, tracking.Delivery.Eta)
	require.Equal(t, &internalapi.LivePayment{Status: toss.StatusDone, Amount: 28000, Balance: 28000}, tracking.Payment)
	for _, sequence := range []int{duplicateKey, unpaid} {
		unknown := getTracking(sequence)
		require.Equal(t, &internalapi.LivePayment{Status: "unknown"}, unknown.Payment)
		require.Equal(t, &internalapi.LiveDelivery{Status: "unknown"}, unknown.Delivery)
	}

	require.NoError(t, providers.SetFaults(t.Context(), sandbox.Faults{Delivery: sandbox.Slow}))
	require.Equal(t, toss.StatusDone, getTracking(paid, "delivery").Payment.Status)

	require.NoError(t, providers.SetFaults(t.Context(), sandbox.Faults{Delivery: sandbox.Down, Payments: sandbox.Down}))
	require.Equal(t, number, getTracking(paid, "delivery", "payment").Order.Number)
	require.Nil(t, getTracking(pickup).Delivery, "a pickup paid in cash needs no provider")
}

func TestTrackOrder_ListsUnconfiguredProvidersAsUnavailable(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.writeOrders(readmodeltest.NewOrder(1, readmodeltest.WithCardPayment("key-1")))
	tracking := getJSON[internalapi.Tracking](f, customerActor, getOrderPath(1)+"/tracking")
	require.Equal(t, []internalapi.Part{"delivery", "payment"}, tracking.Unavailable)
}
