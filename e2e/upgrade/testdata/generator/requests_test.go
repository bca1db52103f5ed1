package generator

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
)

const (
	mobileNumber  = "01023456789"
	mobileReceipt = `"cash_receipt":{"purpose":"income_deduction",` +
		`"identity":{"kind":"mobile","number":"010-2345-6789"}}`
	koreanPickup = `"customer":{"id":"c-1","phone":"010-2345-6789"},"fulfillment":{"type":"pickup","fee":0}`
	// koreanDelivery and englishDelivery have a fee of 3,000 won.
	koreanDelivery = `"customer":{"id":"c-1","phone":"+82 10 2345 6789","language":"ko"},` +
		`"fulfillment":{"type":"delivery","address":"서울 마포구 포은로 100","note":"문 앞에 🙏","fee":3000}`
	englishDelivery = `"customer":{"id":"c-2","phone":"010-3456-7890","language":"en"},` +
		`"fulfillment":{"type":"delivery","address":"12 O'Neil St, \"B\" \\ 3F","fee":3000}`
	// twoLines cost 10,500 and 8,000 won.
	twoLines = `"lines":[{"menu_id":"m-10","name":"국물 떡볶이","unit_price":9000,"quantity":1,"options":[` +
		`{"id":"o-3","name":"치즈 추가","price":1500},{"id":"o-4","name":"Mild","price":0}]},` +
		`{"menu_id":"m-21","name":"참치 김밥","unit_price":4000,"quantity":2}]`
)

// keyedRequest is a line of keyed_requests.jsonl: a POST with an Idempotency-Key that the release executed.
type keyedRequest struct {
	Number string         `json:"number"`
	Role   string         `json:"role"`
	Path   string         `json:"path"`
	Key    string         `json:"key"`
	Body   jsontext.Value `json:"body"`
}

// responseFields are the fields of an order or a page that the generator reads.
type responseFields struct {
	Number     string `json:"number"`
	Version    int    `json:"version"`
	NextCursor string `json:"next_cursor"`
}

func formatLine(price int) string {
	return fmt.Sprintf(`"lines":[{"menu_id":"m-1","name":"비빔밥","unit_price":%d,"quantity":1}]`, price)
}

func formatCoupon(code string) string { return fmt.Sprintf(`"coupon":{"code":%q,"amount":2000}`, code) }

func formatPayments(payments ...string) string {
	return `"payments":[` + strings.Join(payments, ",") + "]"
}

func formatPayment(method string, amount int) string {
	return fmt.Sprintf(`{"method":%q,"amount":%d}`, method, amount)
}

// formatGatewayPayment omits gateway_order_id if gatewayOrderID is empty.
func formatGatewayPayment(method string, amount int, paymentKey, gatewayOrderID string) string {
	payment := fmt.Sprintf(`{"method":%q,"amount":%d,"payment_key":%q`, method, amount, paymentKey)
	if gatewayOrderID != "" {
		payment += fmt.Sprintf(`,"gateway_order_id":%q`, gatewayOrderID)
	}
	return payment + "}"
}

// createOrder sends the JSON members as an order of the current shop, and returns the order's number.
func (g *generator) createOrder(name string, members ...string) string {
	shop := fmt.Sprintf(`"shop":{"id":%q,"name":"골목분식"}`, g.shopID)
	body := "{" + strings.Join(append(members, shop), ",") + "}"
	number := g.sendKeyedRequest("checkout", "/v1/orders", "order-"+name, body)
	paymentKey := g.findPaymentKey(body)
	g.orders = append(g.orders, namedOrder{Name: name, Number: number, PaymentKey: paymentKey})
	return number
}

// findPaymentKey returns the payment_key in the body of an order request, or "" if it has no gateway payment.
func (g *generator) findPaymentKey(body string) string {
	var request struct {
		Payments []struct {
			Key string `json:"payment_key"`
		} `json:"payments"`
	}
	require.NoError(g.t, json.Unmarshal([]byte(body), &request))
	for _, payment := range request.Payments {
		if payment.Key != "" {
			return payment.Key
		}
	}
	return ""
}

// createCardOrder creates a pickup order of 10,000 won, whose payment key is "pay-" and name.
func (g *generator) createCardOrder(name, gatewayOrderID string) string {
	payment := formatGatewayPayment("card", 10_000, "pay-"+name, gatewayOrderID)
	return g.createOrder(name, koreanPickup, formatLine(10_000), formatPayments(payment))
}

// createCashOrder creates a delivery order of total won, paid in cash, with any further JSON members.
func (g *generator) createCashOrder(name string, total int, members ...string) string {
	payments := formatPayments(formatPayment("cash_on_delivery", total))
	return g.createOrder(name, append(members, koreanDelivery, formatLine(total-3000), payments)...)
}

// createBenefitsOrder creates an order of 10,000 won: a coupon named name, 1,000 points and 7,000 by card.
func (g *generator) createBenefitsOrder(name string) string {
	card := formatGatewayPayment("card", 7000, "pay-"+name, "checkout-"+name)
	payments := formatPayments(card, formatPayment("points", 1000))
	return g.createOrder(name, koreanPickup, formatLine(10_000), formatCoupon(name), payments)
}

func (g *generator) findNumber(name string) string {
	return g.orders[slices.IndexFunc(g.orders, func(named namedOrder) bool { return named.Name == name })].Number
}

// advanceOrder waits for the order's pending work before each transition and after the last one.
func (g *generator) advanceOrder(number string, transitions ...string) string {
	for _, transition := range transitions {
		g.waitUntilIdle(number)
		g.sendTransition(number, transition)
	}
	g.waitUntilIdle(number)
	return number
}

func (g *generator) waitUntilIdle(number string) {
	g.WaitOutboxEmpty(g.t, fmt.Sprintf("due_at IS NOT NULL AND number = %d", harness.Number(g.t, number)))
}

func (g *generator) sendTransition(number, transition string) {
	body := ""
	switch transition {
	case "accept":
		body = `{"prep_minutes":20}`
	case "cancel":
		body = `{"reason":"sold_out","note":"재료 소진"}`
	}
	g.sendRequest("support", http.MethodPost, g.API.URL+"/v1/orders/"+number+"/"+transition, "", body)
}

// refundOrder sends a refund whose amount or lines are the JSON member selection.
func (g *generator) refundOrder(number, selection string) {
	key := fmt.Sprint("refund-", len(g.keyedRequests))
	g.sendKeyedRequest("support", "/v1/orders/"+number+"/refunds", key, `{"reason":"other",`+selection+"}")
}

func (g *generator) sendKeyedRequest(role, path, key, body string) (number string) {
	number = g.decodeFields(g.sendRequest(role, http.MethodPost, g.API.URL+path, key, body)).Number
	g.keyedRequests = append(g.keyedRequests, keyedRequest{number, role, path, key, jsontext.Value(body)})
	return number
}

func (g *generator) decodeFields(body jsontext.Value) (fields responseFields) {
	require.NoError(g.t, json.Unmarshal(body, &fields))
	return fields
}

// sendRequest returns the response body, and fails unless the status is 2xx.
func (g *generator) sendRequest(role, method, url, key, body string) jsontext.Value {
	request, err := http.NewRequestWithContext(g.t.Context(), method, url, strings.NewReader(body))
	require.NoError(g.t, err)
	token := g.supportToken
	if role == "checkout" {
		token = g.checkoutToken
	}
	request.Header.Set("Authorization", "Bearer "+token)
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(g.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(g.t, err)
	require.Less(g.t, response.StatusCode, 300, "%s %s %s: %s", method, url, body, content)
	return content
}
