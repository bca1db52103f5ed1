package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func TestReceipt_CoversOnlyCashAndTransfers(t *testing.T) {
	f := newSharedFixture(t)
	business := newCashCart()
	business.CashReceipt = &orderapi.ReceiptRequest{
		Purpose:  api.PurposeBusinessExpense,
		Identity: api.Identity{Kind: api.IdentityKindBusiness, Number: "124-81-00998"},
	}
	for name, c := range map[string]struct {
		details    orderapi.CreateOrderRequest
		expected   []int64
		selfIssued bool
	}{
		"TransferAndCash": {
			details:  withReceipt(testMobileNumber, newCart(newTransferPayment("", 7000), newCashPayment(3000))),
			expected: []int64{10_000},
		},
		"CashWithOtherMethods": {
			details: withReceipt(testMobileNumber,
				withCoupon(900, newCart(newCardPayment("", 7000), newCashPayment(3000), newPointsPayment(500)))),
			expected: []int64{3000},
		},
		"CardOnly":         {details: withReceipt(testMobileNumber, newCart(newCardPayment("", 7000)))},
		"BusinessIdentity": {details: business, expected: []int64{20_000}},
		"TransferWithGatewayReceipt": {
			details:  withReceipt(testMobileNumber, newCart(newTransferPayment(sandbox.PrefixReceipted, 7000))),
			expected: []int64{7000},
		},
		"UnrequestedBelowThreshold": {details: newCart(newCashPayment(99_998), newPointsPayment(1))},
		"UnrequestedWithPoints": {
			details: newCart(newCashPayment(99_999), newPointsPayment(1)), expected: []int64{99_999}, selfIssued: true,
		},
		"UnrequestedAtThreshold": {
			details: newCart(newCashPayment(100_000)), expected: []int64{100_000}, selfIssued: true,
		},
	} {
		f.runSubtest(name, func(f fixture) {
			o := f.waitUntilProcessed(f.applyTransitions(f.waitUntilProcessed(f.placeOrder(c.details)), "accept",
				"complete"))
			require.Equal(f.t, c.expected, f.getLedgerTotals(o).receipts)
			require.Equal(f.t, c.selfIssued, o.CashReceipt != nil && o.CashReceipt.SelfIssued)

			if f.waitUntilProcessed(f.applyTransitions(o, "cancel")); c.expected != nil {
				c.expected = append(c.expected, -c.expected[0])
			}
			require.Equal(f.t, c.expected, f.getLedgerTotals(o).receipts)
		})
	}
}

func TestReceipt_IsReducedOrPartlyCancelledByRefund(t *testing.T) {
	f := newSharedFixture(t)
	o := f.refundOrder(f.applyTransitions(f.placeOrder(withReceipt(testMobileNumber, newCart(newCashPayment(12_000)))),
		"accept"), newAmountRefund(2000))
	f.requireOutcome(f.applyTransitions(o, "complete"), api.StatusCompleted, ledgerTotals{receipts: []int64{10_000}})

	f.refundOrder(o, newAmountRefund(5000))
	f.refundOrder(o, newAmountRefund(5000))
	o = f.requireOutcome(o, api.StatusCompleted, ledgerTotals{receipts: []int64{10_000, -5000, -5000}})
	require.Equal(t, []api.ReceiptEntry{
		{Amount: 10_000, Vat: 909}, {Amount: -5000, Vat: -454}, {Amount: -5000, Vat: -455},
	}, o.CashReceipt.Entries)
}
