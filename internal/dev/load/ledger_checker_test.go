package load

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func newRefundedTransfer() (api.Order, sandbox.Ledger) {
	o := api.Order{
		Status:   api.StatusCompleted,
		Refunded: 3000,
		Coupon:   &api.Coupon{Amount: 2000},
		Payments: []api.Payment{
			{Method: api.PaymentMethodBankTransfer, Amount: 10_000},
			{Method: api.PaymentMethodPoints, Amount: 500},
		},
		Prepaid:     &api.Prepaid{Charged: 10_000, Returned: 3000, PointsSpent: 500, CouponSpent: true},
		Refunds:     []api.Refund{{Amount: 3000, Split: api.Split{Gateway: 3000}, Status: api.RefundStatusSettled}},
		CashReceipt: &api.CashReceipt{Entries: []api.ReceiptEntry{{Amount: 10_000}, {Amount: -3000}}},
	}
	return o, sandbox.Ledger{
		Charged: 10_000, Refunded: 3000, PointsSpent: 500, CouponSpent: 2000,
		Receipts: []sandbox.Receipt{{Amount: 10_000}, {Amount: -3000}},
	}
}

func TestCheckLedger_ReportsEachMismatch(t *testing.T) {
	t.Parallel()
	require.NoError(t, checkWithoutPaymentLedger(newRefundedTransfer()))

	for expected, mutate := range map[string]func(*api.Order, *sandbox.Ledger){
		"recorded charge: 20000": func(_ *api.Order, l *sandbox.Ledger) { l.Charged *= 2 },
		"recorded points: 0":     func(_ *api.Order, l *sandbox.Ledger) { l.PointsSpent = 0 },
		"recorded coupon":        func(_ *api.Order, l *sandbox.Ledger) { l.CouponSpent = 0 },
		"recorded receipts":      func(_ *api.Order, l *sandbox.Ledger) { l.Receipts = l.Receipts[:1] },
		"[{10000 1}":             func(_ *api.Order, l *sandbox.Ledger) { l.Receipts[0].TaxFree = 1 },
		"is refused":             func(o *api.Order, _ *sandbox.Ledger) { o.Refunds[0].Status = "refused" },
		"still pending":          func(o *api.Order, _ *sandbox.Ledger) { o.Status = api.StatusPending },
		// In the remaining cases, the order and the ledger agree with each other and are both wrong.
		"net charge: 7000": func(o *api.Order, _ *sandbox.Ledger) { o.Status = api.StatusCancelled },
		"refunded: 6000":   func(o *api.Order, l *sandbox.Ledger) { o.Prepaid.Returned, l.Refunded = 6000, 6000 },
		"receipts: 0":      func(o *api.Order, l *sandbox.Ledger) { o.CashReceipt.Entries, l.Receipts = nil, nil },
	} {
		o, ledger := newRefundedTransfer()
		mutate(&o, &ledger)
		require.ErrorContains(t, checkWithoutPaymentLedger(o, ledger), expected)
	}
}

func TestCheckLedger_AllowsOneGatewayReceipt(t *testing.T) {
	t.Parallel()
	o, ledger := newRefundedTransfer()
	o.Payments[0].PaymentKey, o.CashReceipt.Entries = sandbox.PrefixReceipted+"1", nil
	require.NoError(t, checkWithoutPaymentLedger(o, ledger))

	ledger.Receipts = append(ledger.Receipts, sandbox.Receipt{Amount: 7000})
	require.ErrorContains(t, checkWithoutPaymentLedger(o, ledger), "receipts: 14000")
}

func TestCheckLedger_ReadsPaymentUnderGatewayOrderID(t *testing.T) {
	t.Parallel()
	o, ledger := newRefundedTransfer()
	o.Payments[0].GatewayOrderID = "checkout_1"
	paymentLedger := sandbox.Ledger{Charged: ledger.Charged, Refunded: ledger.Refunded}
	require.ErrorContains(t, checkLedger(o, ledger, paymentLedger), "charge under the order number: 10000")

	ledger.Charged, ledger.Refunded = 0, 0
	require.NoError(t, checkLedger(o, ledger, paymentLedger))

	failed := api.Order{Status: api.StatusFailed, Payments: o.Payments}
	require.ErrorContains(t, checkLedger(failed, sandbox.Ledger{}, paymentLedger), "net charge: 7000")
}

func TestCheckLedger_ExpectsManualRefundOfCollectedCash(t *testing.T) {
	t.Parallel()
	o := api.Order{
		Status: api.StatusCompleted, Refunded: 3000,
		Payments: []api.Payment{{Method: api.PaymentMethodCashOnDelivery, Amount: 10_000}},
		Timeline: []api.Event{{Version: 4, Type: "order.completed"}},
		Refunds: []api.Refund{
			{Version: 3, Split: api.Split{OnDelivery: 1000}, Status: "settled"},
			{Version: 5, Split: api.Split{OnDelivery: 2000}, Status: "manual"},
		},
	}
	require.NoError(t, checkWithoutPaymentLedger(o, sandbox.Ledger{}))

	o.Refunds[0].Status, o.Refunds[1].Status = "manual", "settled"
	err := checkWithoutPaymentLedger(o, sandbox.Ledger{})
	require.ErrorContains(t, err, "version 3 is manual, expected settled")
	require.ErrorContains(t, err, "version 5 is settled, expected manual")
}

func TestCheckLedger_ExpectsManualRefundOfExternalPaymentUntilSettled(t *testing.T) {
	t.Parallel()
	o := newSubstitutedOrder()
	require.NoError(t, checkWithoutPaymentLedger(o, sandbox.Ledger{}))

	o.Refunds[0].Status = api.RefundStatusSettled
	require.ErrorContains(t, checkWithoutPaymentLedger(o, sandbox.Ledger{}), "version 3 is settled, expected manual")
	o.Timeline = append(o.Timeline, api.Event{Version: 6, Type: "order.refund_settled"})
	require.NoError(t, checkWithoutPaymentLedger(o, sandbox.Ledger{}))
}

func TestCheckLedger_ExpectsNoReceiptIfShopIssuesIt(t *testing.T) {
	t.Parallel()
	o := api.Order{
		Status: api.StatusCompleted, CashReceipt: &api.CashReceipt{},
		Payments: []api.Payment{{Method: api.PaymentMethodCashOnDelivery, Amount: 10_000}},
	}
	require.ErrorContains(t, checkWithoutPaymentLedger(o, sandbox.Ledger{}), "receipts: 0")
	o.Shop.IssuesReceipts = true
	require.NoError(t, checkWithoutPaymentLedger(o, sandbox.Ledger{}))
}

// checkWithoutPaymentLedger runs checkLedger for an order that has no gateway_order_id.
func checkWithoutPaymentLedger(o api.Order, ledger sandbox.Ledger) error {
	return checkLedger(o, ledger, sandbox.Ledger{})
}
