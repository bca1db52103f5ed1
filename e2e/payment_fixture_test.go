package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

// newBaseCart returns a delivery with no fee and one line, whose price is the amount of payment.
func newBaseCart(payment api.Payment) orderapi.CreateOrderRequest {
	details := newCart(payment)
	details.Lines = details.Lines[:1]
	details.Lines[0].UnitPrice = payment.Amount
	return details
}

// placeCardOrder places a base cart of 10,000 won, paid with a key that has prefix, and waits for the charge.
func (f fixture) placeCardOrder(prefix string) api.Order {
	f.t.Helper()
	return f.requireOutcome(f.placeOrder(newBaseCart(newCardPayment(prefix, 10_000))), api.StatusPlaced,
		ledgerTotals{charged: 10_000})
}

// cancelOnDashboard returns amount of the order's payment at the gateway, without Jumun's knowledge.
func (f fixture) cancelOnDashboard(o api.Order, amount int64) {
	f.t.Helper()
	require.NoError(f.t, f.Providers.CancelOnDashboard(f.t.Context(), getGatewayPayment(o).PaymentKey, amount))
}

// getGatewayStatus returns the status that the gateway has for the order's payment.
func (f fixture) getGatewayStatus(o api.Order) string {
	f.t.Helper()
	records, err := f.Providers.ListPayments(f.t.Context())
	require.NoError(f.t, err)
	key := getGatewayPayment(o).PaymentKey
	index := slices.IndexFunc(records, func(record sandbox.PaymentRecord) bool { return record.PaymentKey == key })
	require.NotEqual(f.t, -1, index, "the gateway has no payment for %s", o.Number)
	return records[index].Status
}

func listRefundStatuses(o api.Order) (statuses []api.RefundStatus) {
	for _, refund := range o.Refunds {
		statuses = append(statuses, refund.Status)
	}
	return statuses
}

func isCancellation(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/cancel") }

// writeTossError responds with status and an error object in Toss's format.
func writeTossError(w http.ResponseWriter, status int, code string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"code":%q,"message":"Injected by the test."}`, code)
}
