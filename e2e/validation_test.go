package e2e

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/examples"
	"github.com/jumun/jumun/internal/order"
)

// newExampleRequest returns a request that places the example order, with the first occurrence of text replaced.
func newExampleRequest(t *testing.T, text, replacement string) apiRequest {
	t.Helper()
	return newEditedRequest(t, string(examples.OrderJSON), text, replacement)
}

// newEditedRequest returns a request that places body, with the first occurrence of text replaced.
func newEditedRequest(t *testing.T, body, text, replacement string) apiRequest {
	t.Helper()
	require.Contains(t, body, text)
	request := newPlaceRequest(orderapi.CreateOrderRequest{})
	request.body = strings.Replace(body, text, replacement, 1)
	return request
}

func listErrorPointers(problem api.Problem) (pointers []string) {
	for _, field := range problem.Errors {
		pointers = append(pointers, field.Pointer)
	}
	return pointers
}

func (f fixture) requireNoOrderStored() {
	f.t.Helper()
	for _, table := range append([]string{"order_fees", "order_discounts"}, orderTables...) {
		require.Zero(f.t, f.CountRows(f.t, "SELECT COUNT(*) FROM "+table), table)
	}
	require.Empty(f.t, f.drainEvents())
}

func TestValidation_RejectsInvalidOrderWithoutStoringIt(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Settings: []string{"ORDER_PAYMENTS_URL=", "ORDER_BENEFITS_URL="}})
	f.startProcesses(f.API)
	const line = `{ "menu_id": "m-21", "name": "참치 김밥", "unit_price": 4000, "quantity": 2 }`
	const option = `{ "id": "o-3", "name": "치즈 추가", "price": 1500 }`
	for _, c := range []struct{ pointer, text, replacement string }{
		{"/customer/id", `"c-1001"`, `""`},
		{"/customer/id", `"c-1001"`, `"c-1001 "`},
		{"/customer/id", `"c-1001"`, `1001`},
		{"/customer/id", `c-1001`, strings.Repeat("가", 65)},
		{"/customer/phone", `010-2345-6789`, `call me`},
		{"/customer/age", `"phone"`, `"age": 30, "phone"`},
		{"/shop", `{ "id": "s-42", "name": "골목분식 망원점" }`, `"s-42"`},
		{"/shop/name", `골목분식 망원점`, `골목\u0000분식`},
		{"/fulfillment/type", `"delivery"`, `"drone"`},
		{"/fulfillment/address", `"서울특별시 마포구 포은로 100 302호"`, `null`},
		{"/fulfillment/note", `도착하면 전화 주세요`, strings.Repeat("🙂", 501)},
		{"/fulfillment/fee", `3000`, `-1`},
		{"/lines", line, strings.Repeat(line+",", 99) + line},
		{"/lines", `9000`, `100000000`},
		{"/lines/0/options", option, strings.Repeat(option+",", 50) + option},
		{"/lines/0/options/0/price", `, "price": 1500`, ``},
		{"/lines/0/unit_price", `"unit_price": 9000,`, ``},
		{"/lines/0/unit_price", `9000`, `9000.5`},
		{"/lines/0/unit_price", `9000`, `"9000"`},
		{"/lines/0/unit_price", `9000`, `18446744073709560616`},
		{"/lines/0/quantity", `"quantity": 1`, `"quantity": 0`},
		{"/lines/1/quantity", `"quantity": 2`, `"quantity": 1000`},
		{"/coupon/amount", `"payments"`, `"coupon": {"code": "X", "amount": 21501}, "payments"`},
		{"/payments", `21500`, `21499`},
		{"/payments/0/method", `cash_on_delivery`, `cheque`},
		{"/payments/0/payment_key", `cash_on_delivery`, `card`},
		{"/payments/1/method", `21500 }`, `21000 }, {"method": "card_on_delivery", "amount": 500}`},
		{"/cash_receipt/purpose", `income_deduction`, `gift`},
		{"/cash_receipt/identity/number", `"mobile", "number": "010-2345-6789"`, `"mobile", "number": "02-345-6789"`},
		{
			"/cash_receipt/identity/number", `"mobile", "number": "010-2345-6789"`,
			`"business", "number": "124-81-00997"`,
		},
		{"/cash_receipt/identity/kind", `"mobile", "number": "010-2345-6789"`, `"business", "number": "124-81-00998"`},
		// This deployment has no gateway and no benefits system.
		{"/payments", `"cash_on_delivery"`, `"card", "payment_key": "k"`},
		{"/payments", `cash_on_delivery`, `points`},
		{"/coupon", `21500 }]`, `21000 }], "coupon": {"code": "X", "amount": 500}`},
	} {
		response := f.sendRequest(newExampleRequest(t, c.text, c.replacement))
		assert.Equal(t, http.StatusUnprocessableEntity, response.status, "%.60s", c.replacement)
		assert.Contains(t, listErrorPointers(response.problem), c.pointer, "%.60s: %s", c.replacement, response.body)
	}

	example := string(examples.OrderJSON)
	for _, c := range []struct {
		name, key, body string
		status          int
	}{
		{"no key", "", example, http.StatusBadRequest},
		{"an empty key", `""`, example, http.StatusBadRequest},
		{"a long key", strings.Repeat("k", 256), example, http.StatusBadRequest},
		{"no body", "k", "", http.StatusBadRequest},
		{"truncated body", "k", example[:len(example)/2], http.StatusBadRequest},
		{"two JSON values", "k", example + example, http.StatusBadRequest},
		{"form encoding", "k", "customer=c-1001", http.StatusBadRequest},
		{"EUC-KR", "k", strings.Replace(example, "김밥", "\xb1\xe8\xb9\xe4", 1), http.StatusBadRequest},
		{"unpaired surrogate", "k", strings.Replace(example, "김밥", `\ud83d`, 1), http.StatusBadRequest},
		{"duplicate field", "k", strings.Replace(example, `"fee"`, `"fee": 0, "fee"`, 1), http.StatusBadRequest},
		{"a JSON array", "k", "[]", http.StatusUnprocessableEntity},
		{"null", "k", "null", http.StatusUnprocessableEntity},
		{"a large body", "k", example + strings.Repeat(" ", 256<<10), http.StatusRequestEntityTooLarge},
	} {
		response := f.sendRequest(apiRequest{
			actor: checkoutActor, method: http.MethodPost, path: "/v1/orders", idempotencyKey: c.key, body: c.body,
		})
		assert.Equal(t, c.status, response.status, "%s: %s", c.name, response.body)
	}

	f.requireNoOrderStored()
	require.EqualValues(t, 21_500, f.requireStatus(http.StatusCreated, newExampleRequest(t, "", "")).order.Total)
}

func TestValidation_RejectsInvalidCommandWithoutEffect(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.placeOrder(newCashCart()), "accept")
	for _, c := range []struct{ pointer, transition, body string }{
		{"/prep_minutes", "accept", `{"prep_minutes":-5}`},
		{"/prep_minutes", "ready", `{"prep_minutes":5}`},
		{"/reason", "cancel", ``},
		{"/reason", "cancel", `{"reason":"not_accepted"}`},
		{"/note", "cancel", `{"reason":"other","note":"` + strings.Repeat("a", 501) + `"}`},
		{"/reason", "refunds", `{"amount":100}`},
		{"/amount", "refunds", `{"reason":"other"}`},
		{"/amount", "refunds", `{"reason":"other","amount":-100}`},
		{"/amount", "refunds", `{"reason":"other","amount":100,"lines":[{"index":0,"quantity":1}]}`},
		{"/lines/0/index", "refunds", `{"reason":"other","lines":[{"index":2,"quantity":1}]}`},
		{"/lines/0/index", "refunds", `{"reason":"other","lines":[{"quantity":1}]}`},
		{"/lines/0/quantity", "refunds", `{"reason":"other","lines":[{"index":0}]}`},
	} {
		request := newTransitionRequest(supportActor, o, c.transition)
		request.idempotencyKey, request.body = rand.Text(), c.body
		problem := f.requireStatus(http.StatusUnprocessableEntity, request).problem
		assert.Equal(t, []string{c.pointer}, listErrorPointers(problem), "%s %.60s", c.transition, c.body)
	}
	requestWithoutKey := newRefundRequest(supportActor, o, newAmountRefund(100))
	requestWithoutKey.idempotencyKey = ""
	f.requireStatus(http.StatusBadRequest, requestWithoutKey)
	for _, query := range []string{"?version=0", "?version=first", "?version=99999999999999999999"} {
		f.requireStatus(http.StatusBadRequest, newGetRequest(supportActor, o, query))
	}
	f.requireStatus(http.StatusMethodNotAllowed, newGetRequest(supportActor, o, "/cancel"))
	f.requireStatus(http.StatusNotFound, newTransitionRequest(supportActor, o, "deliver"))
	require.Equal(t, o, f.getOrder(o))

	for number, status := range map[string]int{
		"12345": http.StatusBadRequest, "20271301-000000001": http.StatusBadRequest, "%ED%95%9C": http.StatusBadRequest,
		o.Number[:9] + "999999999": http.StatusNotFound, "19990101-000000001": http.StatusNotFound,
		"99991231-000000001": http.StatusNotFound,
	} {
		f.requireStatus(status, newGetRequest(supportActor, api.Order{Number: number}, ""))
		f.requireStatus(status, newTransitionRequest(supportActor, api.Order{Number: number}, "accept"))
		f.requireStatus(status, newTransitionRequest(supportActor, api.Order{Number: number}, "republish"))
	}
}

func TestOrder_PreservesTextExactly(t *testing.T) {
	f := newSharedFixture(t)
	for name, text := range map[string]string{
		"Quotes":           `it's "hot"; 100% \ \\n ? -- _`,
		"Markup":           `<b>&amp;</b> {{.Total}} $where %s`,
		"DecomposedHangul": "\u1112\u1161\u11ab 한 ｆｕｌｌ",
		"Emoji":            "👨\u200d👩\u200d👧 🍗 \u2028 \ufffd",
		"Whitespace":       "  two\r\nlines\t ",
		"MaximumLength":    strings.Repeat("🍜", 200),
	} {
		f.runSubtest(name, func(f fixture) {
			details := withReceipt(testMobileNumber, newCashCart())
			details.Shop.ID = "가게's ?%/" + rand.Text()
			details.Shop.Name, details.Lines[0].Name = text, text
			details.Fulfillment.Address, details.Fulfillment.Note = text, text
			details.Lines[0].Options = []api.Option{{ID: "o-1", Name: text}}
			o := f.placeOrder(details)
			f.requireStatus(http.StatusOK, newTransitionRequest(getShopActor(o), o, "accept"))
			f.requireOutcome(f.applyTransitions(o, "complete"), api.StatusCompleted,
				ledgerTotals{receipts: []int64{20_000}})
			cancel := newTransitionRequest(supportActor, o, "cancel")
			cancel.body = encodeJSON(orderapi.CancelRequest{Reason: "other", Note: text})
			o = f.waitUntilProcessed(f.requireStatus(http.StatusOK, cancel).order)

			_, err := f.As(order.RoleShop, details.Shop.ID).ReadDocument(f.t.Context(), o.Number, o.Version)
			require.NoError(f.t, err)
			read, err := f.As(readerActor.Role, readerActor.ID).ReadDocument(f.t.Context(), o.Number, o.Version)
			require.NoError(f.t, err)
			for _, observed := range []api.Order{o, read} {
				require.Equal(f.t, details.Shop, observed.Shop)
				require.Equal(f.t, details.Fulfillment, observed.Fulfillment)
				require.Equal(f.t, details.Lines, observed.Lines)
				require.Equal(f.t, text, observed.Cancellation.Note)
			}
		})
	}
}

func TestOrder_IsProcessedAtMaximumSize(t *testing.T) {
	f := newSharedFixture(t)
	details := newCart(api.Payment{Method: api.PaymentMethodCardOnDelivery, Amount: 100_000_000})
	details.Lines = make([]api.Line, 100)
	for i := range details.Lines {
		details.Lines[i] = api.Line{
			MenuID: "m", Name: "n", UnitPrice: 1_000_000, Quantity: 1, Options: make([]api.Option, 50),
		}
		for j := range details.Lines[i].Options {
			details.Lines[i].Options[j] = api.Option{ID: "o", Name: string(rune('가' + i + j))}
		}
	}
	require.Equal(t, details.Lines, f.waitUntilProcessed(f.placeOrder(details)).Lines)
}
