package e2e

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

func newCashPayment(amount api.Won) api.Payment {
	return api.Payment{Method: api.PaymentMethodCashOnDelivery, Amount: amount}
}

func newPointsPayment(amount api.Won) api.Payment {
	return api.Payment{Method: api.PaymentMethodPoints, Amount: amount}
}

// newCardPayment returns a payment with a new key and gateway_order_id. prefix selects the sandbox's behavior.
func newCardPayment(prefix string, amount api.Won) api.Payment {
	return api.Payment{
		Method:         api.PaymentMethodCard,
		Amount:         amount,
		PaymentKey:     prefix + rand.Text(),
		GatewayOrderID: rand.Text(),
	}
}

// newTransferPayment is like newCardPayment, with the method bank_transfer. An empty prefix means
// sandbox.PrefixTransfer.
func newTransferPayment(prefix string, amount api.Won) api.Payment {
	payment := newCardPayment(cmp.Or(prefix, sandbox.PrefixTransfer), amount)
	payment.Method = api.PaymentMethodBankTransfer
	return payment
}

// getGatewayPayment returns the order's card or bank transfer payment, or the zero value if it has none.
func getGatewayPayment(o api.Order) api.Payment {
	payment, _ := lo.Find(o.Payments, func(payment api.Payment) bool { return payment.PaymentKey != "" })
	return payment
}

// newCart returns an order of a new customer at a new shop. Its two lines each cost half the sum of payments.
func newCart(payments ...api.Payment) orderapi.CreateOrderRequest {
	var total api.Won
	for _, payment := range payments {
		total += payment.Amount
	}
	return orderapi.CreateOrderRequest{
		Customer:    api.Customer{ID: "c-" + rand.Text(), Phone: "010-2345-6789"},
		Shop:        api.Shop{ID: "s-" + rand.Text(), Name: "골목분식"},
		Fulfillment: api.Fulfillment{Type: api.FulfillmentTypeDelivery, Address: "서울특별시 마포구 포은로 100"},
		Lines: []api.Line{
			{MenuID: "m-1", Name: "떡볶이", UnitPrice: total / 2, Quantity: 1, Options: []api.Option{}},
			{MenuID: "m-2", Name: "김밥", UnitPrice: total - total/2, Quantity: 1, Options: []api.Option{}},
		},
		Payments: payments,
	}
}

// withCoupon adds a new coupon of amount to details, and raises the prices by amount so that the total is unchanged.
func withCoupon(amount api.Won, details orderapi.CreateOrderRequest) orderapi.CreateOrderRequest {
	details.Coupon = &api.Coupon{Code: rand.Text(), Amount: amount}
	details.Lines[0].UnitPrice += amount / 2
	details.Lines[1].UnitPrice += amount - amount/2
	return details
}

const testMobileNumber = "01098765432"

func withReceipt(mobile string, details orderapi.CreateOrderRequest) orderapi.CreateOrderRequest {
	details.CashReceipt = &orderapi.ReceiptRequest{
		Purpose: api.PurposeIncomeDeduction, Identity: api.Identity{Kind: api.IdentityKindMobile, Number: mobile},
	}
	return details
}

func encodeJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func newPlaceRequest(details orderapi.CreateOrderRequest) apiRequest {
	return apiRequest{
		actor: checkoutActor, method: http.MethodPost, path: "/v1/orders", idempotencyKey: rand.Text(),
		body: encodeJSON(details),
	}
}

func newGetRequest(actor order.Actor, o api.Order, suffix string) apiRequest {
	return apiRequest{actor: actor, method: http.MethodGet, path: "/v1/orders/" + o.Number + suffix}
}

// newTransitionRequest returns a POST to the order's path transition: accept, ready, dispatch, complete, cancel or
// republish.
func newTransitionRequest(actor order.Actor, o api.Order, transition string) apiRequest {
	request := apiRequest{actor: actor, method: http.MethodPost, path: "/v1/orders/" + o.Number + "/" + transition}
	if transition == "cancel" {
		request.body = `{"reason":"other"}`
	}
	return request
}

func newRefundRequest(actor order.Actor, o api.Order, refund orderapi.RefundRequest) apiRequest {
	request := newTransitionRequest(actor, o, "refunds")
	request.idempotencyKey, request.body = rand.Text(), encodeJSON(refund)
	return request
}

func newAmountRefund(amount api.Won) orderapi.RefundRequest {
	return orderapi.RefundRequest{Amount: amount, Reason: "sold_out"}
}

func newLineRefund(index int) orderapi.RefundRequest {
	return orderapi.RefundRequest{Lines: []api.RefundedLine{{Index: index, Quantity: 1}}, Reason: "sold_out"}
}

func (f fixture) placeOrder(details orderapi.CreateOrderRequest) api.Order {
	f.t.Helper()
	return f.requireStatus(http.StatusCreated, newPlaceRequest(details)).order
}

// placeOrders concurrently places count orders, each with the result of a call of newDetails.
func (f fixture) placeOrders(count int, newDetails func() orderapi.CreateOrderRequest) []api.Order {
	f.t.Helper()
	requests := make([]apiRequest, count)
	for i := range requests {
		requests[i] = newPlaceRequest(newDetails())
	}
	orders := make([]api.Order, count)
	for i, response := range sendConcurrently(f.sendRequest, requests) {
		require.Equal(f.t, http.StatusCreated, response.status, response.body)
		orders[i] = response.order
	}
	return orders
}

func newCashCart() orderapi.CreateOrderRequest { return newCart(newCashPayment(20_000)) }

// newMixedCart returns an order that is paid by card, points and a coupon.
func newMixedCart() orderapi.CreateOrderRequest {
	return withCoupon(5000, newCart(newCardPayment("", 10_000), newPointsPayment(5000)))
}

func (f fixture) getOrder(o api.Order) api.Order {
	f.t.Helper()
	return f.requireStatus(http.StatusOK, newGetRequest(supportActor, o, "")).order
}

// applyTransitions applies transitions to o as support, and returns the resulting order.
func (f fixture) applyTransitions(o api.Order, transitions ...string) api.Order {
	f.t.Helper()
	for _, transition := range transitions {
		o = f.requireStatus(http.StatusOK, newTransitionRequest(supportActor, o, transition)).order
	}
	return o
}

// applyTransitionsAndWait is like applyTransitions, but waits for the handlers before and after each transition, so
// that no notification is stale.
func (f fixture) applyTransitionsAndWait(o api.Order, transitions ...string) api.Order {
	f.t.Helper()
	o = f.waitUntilProcessed(o)
	for _, transition := range transitions {
		o = f.waitUntilProcessed(f.applyTransitions(o, transition))
	}
	return o
}

func (f fixture) refundOrder(o api.Order, refund orderapi.RefundRequest) api.Order {
	f.t.Helper()
	return f.requireStatus(http.StatusCreated, newRefundRequest(supportActor, o, refund)).order
}

func listEventTypes(o api.Order) []string {
	types := make([]string, len(o.Timeline))
	for i, event := range o.Timeline {
		types[i] = event.Type
	}
	return types
}

func hasEvent(o api.Order, eventType string) bool {
	return slices.Contains(listEventTypes(o), eventType)
}
