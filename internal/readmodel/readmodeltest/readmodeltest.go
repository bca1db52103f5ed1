// Package readmodeltest provides a read model on real MongoDB, and orders to store in it.
package readmodeltest

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding/ordernum"
)

// Noon is the default creation time of an order: 12:00 in Seoul.
var Noon = time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)

// Support is an actor with every permission.
var Support = order.Actor{Role: order.RoleSupport, ID: "staff-1"}

// Open returns a migrated read model at uri, and closes it when the test ends.
func Open(t testing.TB, uri string) *readmodel.Model {
	t.Helper()
	model, err := readmodel.Open(config.ReadModel{MongoURI: config.Secret(uri)})
	require.NoError(t, err)
	t.Cleanup(model.Close)
	require.NoError(t, model.Migrate(t.Context()))
	return model
}

// Write fails the test unless all the orders are stored.
func Write(t testing.TB, model *readmodel.Model, orders ...*order.Order) {
	t.Helper()
	require.NoError(t, errors.Join(model.Write(t.Context(), orders)...))
}

// OrderOption changes the details or the creation time that NewOrder uses.
type OrderOption func(details *order.Details, createdAt *time.Time)

// WithOwners sets the customer and the shop, which are otherwise c-1 and s-1.
func WithOwners(customer, shop string) OrderOption {
	return func(details *order.Details, _ *time.Time) { details.Customer.ID, details.Shop.ID = customer, shop }
}

// WithCreatedAt sets the time of creation.
func WithCreatedAt(t time.Time) OrderOption {
	return func(_ *order.Details, createdAt *time.Time) { *createdAt = t.UTC() }
}

// WithCardPayment replaces the payments with one card payment, so the order starts as pending.
func WithCardPayment(key string) OrderOption {
	return func(details *order.Details, _ *time.Time) {
		details.Payments = []order.Payment{{Method: order.Card, Amount: details.GetTotal(), Key: key}}
		details.CashReceipt = nil
	}
}

// NewNumber returns the number that NewOrder assigns for sequence.
func NewNumber(sequence int) order.Number { return ordernum.New(20270104, int64(sequence)) }

// NewOrder returns a placed delivery order with three lines, for 28,000 won in cash.
func NewOrder(sequence int, options ...OrderOption) *order.Order {
	details := order.Details{
		Customer: order.Customer{ID: "c-1", Phone: "010-2345-6789"},
		Shop:     order.Shop{ID: "s-1", Name: "골목분식 망원점"},
		Fulfillment: order.Fulfillment{
			Type: order.Delivery, Address: "서울특별시 마포구 포은로 100 302호", Note: "도착하면 전화 주세요", Fee: 3000,
		},
		Lines: []order.Line{
			{
				MenuID: "m-10", Name: "국물 떡볶이", UnitPrice: 9000, Quantity: 1,
				Options: []order.Option{{ID: "o-3", Name: "치즈 추가", Price: 1500}},
			},
			{
				MenuID: "m-21", Name: "참치 김밥", UnitPrice: 4000, Quantity: 2,
				Options: []order.Option{{ID: "o-7", Name: "깻잎 추가", Price: 500}},
			},
			{MenuID: "m-33", Name: "모둠 튀김", UnitPrice: 5500, Quantity: 1},
		},
		Payments: []order.Payment{{Method: order.CashOnDelivery, Amount: 28000}},
		CashReceipt: &order.ReceiptRequest{
			Purpose: order.IncomeDeduction,
			Identity: order.Identity{
				Kind: order.MobileIdentity, Number: "*******6789", Ciphertext: []byte("sealed identity"),
			},
		},
	}
	createdAt := Noon
	for _, option := range options {
		option(&details, &createdAt)
	}
	checkout := order.Actor{Role: order.RoleCheckout, ID: "checkout"}
	return order.New(NewNumber(sequence), details, order.CommandContext{Actor: checkout, At: createdAt})
}

// AppendEvent returns a copy of o with events of eventTypes appended, one minute apart.
func AppendEvent(o *order.Order, eventTypes ...order.EventType) *order.Order {
	for _, eventType := range eventTypes {
		event := order.Event{
			Version: o.Version + 1, Type: eventType, At: o.GetUpdatedAt().Add(time.Minute), Actor: Support,
		}
		if eventType == order.EventCancelled {
			event.Payload = order.CancelledPayload{Reason: order.SoldOut}
		}
		o = order.Replay(o.Number, o.Details, append(o.History[:o.Version:o.Version], event))
	}
	return o
}

// NewCompletedOrder returns an order that is created, paid and completed at completedAt.
func NewCompletedOrder(sequence int, completedAt time.Time, options ...OrderOption) *order.Order {
	o := NewOrder(sequence, append(options, WithCreatedAt(completedAt))...)
	eventTypes := []order.EventType{order.EventAccepted, order.EventCompleted}
	if o.Status == order.Pending {
		eventTypes = slices.Insert(eventTypes, 0, order.EventPlaced)
	}
	o = AppendEvent(o, eventTypes...)
	for i := range o.History {
		o.History[i].At = completedAt
	}
	return o
}

// RefundOrder records a refund of amount by Support at grantedAt, which is at most 30 days after the creation of o.
func RefundOrder(t testing.TB, o *order.Order, amount order.Won, grantedAt time.Time) {
	t.Helper()
	command := order.CommandContext{Actor: Support, At: grantedAt}
	request := order.RefundRequest{Amount: amount, Reason: order.Other}
	policy := order.Policy{CancellationPeriod: 30 * 24 * time.Hour}
	require.NoError(t, o.Refund(command, strconv.Itoa(o.Version), request, policy))
}
