package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

// The requests of docs/changing-orders.md for examples/full-order.json.
const (
	fullOrderSubstitution = `{"index":1,"quantity":1,
		"line":{"menu_id":"m-91","name":"쌀 1kg","unit_price":6000,"quantity":1,"tax_free":true}}`
	fullOrderRefund = `{"reason":"sold_out","lines":[{"index":0,"quantity":1}],"fees":[0],"note":"재료 소진"}`
)

func readFullOrder(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../examples/full-order.json")
	require.NoError(t, err)
	return string(text)
}

// newFullCart returns examples/full-order.json for a new customer at a new shop.
func newFullCart(t *testing.T) (cart orderapi.CreateOrderRequest) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(readFullOrder(t)), &cart, json.RejectUnknownMembers(true)))
	cart.Customer.ID, cart.Shop.ID = "c-"+rand.Text(), "s-"+rand.Text()
	return cart
}

// newSubstitution replaces one unit of the line at index with a line that has unitPrice and note.
func newSubstitution(index int, unitPrice api.Won, note string) orderapi.SubstitutionRequest {
	line := api.Line{MenuID: "m-3", Name: "라면", UnitPrice: unitPrice, Quantity: 1, Note: note}
	return orderapi.SubstitutionRequest{Index: index, Quantity: 1, Line: line}
}

// newChangeRequest returns a POST of body to the order's route, with a new idempotency key.
func newChangeRequest(actor order.Actor, o api.Order, route, body string) apiRequest {
	request := newTransitionRequest(actor, o, route)
	request.idempotencyKey, request.body = rand.Text(), body
	return request
}

// applyChange posts body to the order's route, requires status 200, and returns the order as actor sees it.
func (f fixture) applyChange(actor order.Actor, o api.Order, route, body string) api.Order {
	f.t.Helper()
	return f.requireStatus(http.StatusOK, newChangeRequest(actor, o, route, body)).order
}

// assignCourier makes deliveryActor the courier of o.
func (f fixture) assignCourier(o api.Order) {
	f.t.Helper()
	f.applyChange(dispatcherActor, o, "assign", encodeJSON(orderapi.AssignmentRequest{CourierID: deliveryActor.ID}))
}

func hasEnded(o api.Order) bool { return order.Status(o.Status).HasEnded() }

func hasActiveCourier(o api.Order) bool { return o.CourierID != "" && !hasEnded(o) }

// subscribeToShop returns the URL of a new queue that receives the external events of the orders of shopID.
func (f fixture) subscribeToShop(shopID string) string {
	f.t.Helper()
	return f.subscribeQueue(fmt.Sprintf(`{"shop_id":[%q]}`, shopID))
}

// waitForExternalEvents drains queueURL until it has received each of eventTypes, and returns the events by type.
func (f fixture) waitForExternalEvents(queueURL string, eventTypes ...string) map[string]externalEvent {
	f.t.Helper()
	events := map[string]externalEvent{}
	for _, eventType := range eventTypes {
		polltest.WaitUntil(f.t, eventType+" on the topic", func() bool {
			for _, body := range f.drainQueue(queueURL) {
				var event externalEvent
				require.NoError(f.t, json.Unmarshal([]byte(body), &event, json.RejectUnknownMembers(true)))
				events[event.Type] = event
			}
			_, found := events[eventType]
			return found
		})
	}
	return events
}
