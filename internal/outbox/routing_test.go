package outbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

var (
	routingPolicy  = order.Policy{CancellationPeriod: time.Hour}
	supportCommand = order.CommandContext{Actor: order.Actor{Role: order.RoleSupport, ID: "desk"}}
)

func newOrderPaidBy(method order.Method) *order.Order {
	details := order.Details{
		Customer: order.Customer{ID: "c-1"},
		Lines:    []order.Line{{UnitPrice: 9000, Quantity: 1}},
		Payments: []order.Payment{{Method: method, Amount: 9000}},
	}
	return order.New(1, details, supportCommand)
}

func listNewHandlers(before, after *order.Order) (handlers []outbox.Handler) {
	for _, entry := range outbox.ListNewEntries(before, after, routingPolicy) {
		handlers = append(handlers, entry.Handler)
	}
	return handlers
}

func TestListNewEntries_RoutesCreationByPayment(t *testing.T) {
	t.Parallel()
	for method, expected := range map[order.Method][]outbox.Handler{
		order.CashOnDelivery: {outbox.ReadModel, outbox.Topic, outbox.Notifications},
		order.Card:           {outbox.ReadModel, outbox.Topic, outbox.Payments},
		order.Points:         {outbox.ReadModel, outbox.Topic, outbox.Benefits},
	} {
		require.ElementsMatch(t, expected, listNewHandlers(nil, newOrderPaidBy(method)), method)
	}
}

func TestListNewEntries_OmitsProviderThatHadWork(t *testing.T) {
	t.Parallel()
	before := newOrderPaidBy(order.Card)
	_, err := before.AcquireLease(order.ProviderPayments, routingPolicy, order.LeaseOptions{})
	require.NoError(t, err)
	after := new(*before)
	require.NoError(t, after.Cancel(supportCommand, order.CancelRequest{Reason: order.Other}, routingPolicy))
	require.True(t, after.HasWorkFor(order.ProviderPayments, routingPolicy))
	expected := []outbox.Handler{outbox.ReadModel, outbox.Topic, outbox.Notifications}
	require.ElementsMatch(t, expected, listNewHandlers(before, after))
}

func TestListNewEntries_PublishesErasureWithoutNotification(t *testing.T) {
	t.Parallel()
	before := newOrderPaidBy(order.CashOnDelivery)
	require.NoError(t, before.Cancel(supportCommand, order.CancelRequest{Reason: order.Other}, routingPolicy))
	after := new(*before)
	require.NoError(t, after.Erase(supportCommand, routingPolicy))
	require.ElementsMatch(t, []outbox.Handler{outbox.ReadModel, outbox.Topic}, listNewHandlers(before, after))
}
