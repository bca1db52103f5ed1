package upgrade

import (
	"encoding/base64"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outcome is an order's status, and its net effect on the providers in won.
type outcome struct {
	name, status                      string
	charged, refunded, points, coupon int64
	// receipts are the issues and, as negative amounts, the cancellations.
	receipts []int64
}

// outcomesAfterPendingWork has every order of the fixture. The parked ones have not been retried.
var outcomesAfterPendingWork = []outcome{
	{name: "placed", status: "placed", charged: 10_000},
	{name: "accepted", status: "accepted"},
	{name: "ready", status: "ready", charged: 10_000},
	{name: "dispatched", status: "dispatched"},
	{name: "completed", status: "completed", charged: 7000, points: 1000, coupon: 2000},
	{name: "cancelled", status: "cancelled", charged: 7000, refunded: 7000},
	{name: "cancelled-english", status: "cancelled"},
	{name: "failed-declined", status: "failed"},
	{name: "failed-points", status: "failed"},

	{name: "refund-settled", status: "completed", charged: 14_500, refunded: 14_500, points: 4135, coupon: 2000},
	{name: "refund-cash", status: "completed"},
	{name: "refund-only-line", status: "accepted", charged: 7000, refunded: 7000, coupon: 2000},

	{name: "receipt-from-gateway", status: "completed", charged: 10_000, receipts: []int64{10_000}},
	{name: "receipt-issued", status: "completed", receipts: []int64{11_000}},
	{name: "receipt-self-issued", status: "completed", receipts: []int64{120_000}},
	{name: "receipt-cancelled", status: "cancelled", receipts: []int64{11_000, -2000, -9000}},
	{name: "card-and-cash", status: "completed", charged: 150_000},

	{name: "parked-projection", status: "placed"},
	{name: "parked-refund", status: "accepted", charged: 10_000},
	{name: "parked-benefits", status: "cancelled", charged: 7000, refunded: 7000, points: 1000, coupon: 2000},
	{name: "parked-receipt", status: "completed"},
	{name: "parked-late-receipt", status: "completed"},

	{name: "open-charge-by-number", status: "placed", charged: 10_000},
	{name: "open-charge-by-id", status: "placed", charged: 10_000},
	{name: "open-unsent", status: "placed", charged: 10_000},
	{name: "open-refund", status: "accepted", charged: 10_000, refunded: 3000},
	{name: "open-receipt", status: "completed", receipts: []int64{10_000}},
	{name: "open-hold", status: "placed", charged: 7000, points: 1000, coupon: 2000},

	{name: "lost-message", status: "placed"},
	{name: "queued-placement", status: "placed"},
	{name: "queued-charge", status: "placed", charged: 10_000},
	{name: "queued-hold", status: "placed", charged: 7000, points: 1000, coupon: 2000},
	{name: "queued-refund", status: "accepted", charged: 10_000, refunded: 3000},
	{name: "queued-receipt", status: "completed", receipts: []int64{10_000}},
	{name: "queued-cancellation", status: "cancelled", charged: 7000, refunded: 7000},
}

// outcomesAfterRetry has the orders that had parked rows.
var outcomesAfterRetry = []outcome{
	{name: "parked-projection", status: "placed"},
	{name: "parked-refund", status: "accepted", charged: 10_000, refunded: 3000},
	{name: "parked-benefits", status: "cancelled", charged: 7000, refunded: 7000},
	{name: "parked-receipt", status: "completed", receipts: []int64{10_000}},
	{name: "parked-late-receipt", status: "completed", receipts: []int64{10_000}},
}

// gatewayPayment is the gateway's response to a payment lookup.
type gatewayPayment struct {
	Status        string `json:"status"`
	TotalAmount   int64  `json:"totalAmount"`
	BalanceAmount int64  `json:"balanceAmount"`
}

func (d *upgradedDeployment) assertOutcomes(t *testing.T, outcomes []outcome) {
	t.Helper()
	for _, expected := range outcomes {
		assert.Equal(t, expected, d.getOutcome(t, expected.name))
	}
}

// getOutcome looks the payment up by its key, because the release's ledger omits those with a gateway_order_id.
func (d *upgradedDeployment) getOutcome(t *testing.T, name string) outcome {
	t.Helper()
	order := d.fixture.findOrder(t, name)
	ledger := d.GetLedger(t, order.Number)
	actual := outcome{
		name: name, status: d.getOrder(t, order.Number).Status, points: ledger.PointsSpent, coupon: ledger.CouponSpent,
	}
	for _, receipt := range ledger.Receipts {
		actual.receipts = append(actual.receipts, receipt.Amount)
	}
	if order.PaymentKey == "" {
		return actual
	}
	authorization := "Basic " + base64.StdEncoding.EncodeToString([]byte(d.GetSetting("ORDER_PAYMENTS_KEY")+":"))
	payment := decodeJSON[gatewayPayment](t, getJSON(t, d.Sandbox.URL+"/v1/payments/"+order.PaymentKey, authorization))
	if slices.Contains([]string{"DONE", "PARTIAL_CANCELED", "CANCELED"}, payment.Status) {
		actual.charged, actual.refunded = payment.TotalAmount, payment.TotalAmount-payment.BalanceAmount
	}
	return actual
}

// assertProviderTotals fails if the providers moved money that outcomes do not account for, or have an open hold.
func (d *upgradedDeployment) assertProviderTotals(t *testing.T, outcomes []outcome) {
	t.Helper()
	var charged, refunded int64
	for _, expected := range outcomes {
		charged += expected.charged
		refunded += expected.refunded
	}
	totals, err := d.Providers.GetStats(t.Context())
	require.NoError(t, err)
	assert.Equal(t, charged, totals.Charged, "charged")
	assert.Equal(t, refunded, totals.Refunded, "refunded")
	assert.Zero(t, totals.OpenHolds, "open holds")
}
