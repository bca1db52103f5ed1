package faults

import (
	"errors"
	"fmt"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

// selfIssueThreshold is the sale amount, net of earlier refunds, from which a cash receipt is issued without a request.
const selfIssueThreshold = 100_000

// ledgerTotals is an order's net effect on the providers, in won.
type ledgerTotals struct {
	Charged, Refunded, Points, Coupon int64
	// Receipts holds the issued amount, and then each cancellation as a negative amount.
	Receipts []int64
}

func (m ledgerTotals) String() string {
	return fmt.Sprintf("charged %d, refunded %d, points %d, coupon %d, receipts %v", m.Charged, m.Refunded, m.Points,
		m.Coupon, m.Receipts)
}

// getBalances returns the balance of each payment after refunds that sum to refunded. Refunds use the gateway's part
// first and points last.
func (t orderTerms) getBalances(refunded int64) paymentAmounts {
	takeBalance := func(paid int64) int64 {
		amount := min(paid, refunded)
		refunded -= amount
		return paid - amount
	}
	return paymentAmounts{
		takeBalance(t.Gateway), takeBalance(t.OnDelivery), takeBalance(t.External), takeBalance(t.Points),
	}
}

// paymentAmounts holds an amount in won for each kind of payment.
type paymentAmounts struct{ gateway, onDelivery, external, points int64 }

// isManual reports whether a refund of a includes money that no provider can return.
func (a paymentAmounts) isManual(isCompleted bool) bool {
	return a.external > 0 || isCompleted && a.onDelivery > 0
}

// splitRefund splits a refund of amount by payment method. refundedBefore is the sum of the earlier refunds.
func (t orderTerms) splitRefund(refundedBefore, amount int64) paymentAmounts {
	before, after := t.getBalances(refundedBefore), t.getBalances(refundedBefore+amount)
	return paymentAmounts{
		before.gateway - after.gateway, before.onDelivery - after.onDelivery,
		before.external - after.external, before.points - after.points,
	}
}

// getCashBalance returns the part of the balance after refunded that is eligible for a cash receipt.
func (t orderTerms) getCashBalance(refunded int64) (cash int64) {
	balances := t.getBalances(refunded)
	if t.IsTransfer {
		cash += balances.gateway
	}
	if t.IsCash {
		cash += balances.onDelivery
	}
	return cash
}

// computeExpectedTotals returns the ledger totals that the order's terms and events require.
func computeExpectedTotals(t orderTerms, o *storedOrder) ledgerTotals {
	if !o.wasConfirmed() {
		if o.hasEvent(paymentCharged) { // The order ended before it could use the charge.
			return ledgerTotals{Charged: t.Gateway, Refunded: t.Gateway}
		}
		return ledgerTotals{}
	}
	balances := t.getBalances(o.refunded)
	expected := ledgerTotals{
		Charged: t.Gateway, Refunded: t.Gateway - balances.gateway, Points: balances.points, Coupon: t.Coupon,
	}
	if o.status == cancelled {
		expected.Coupon = 0
	}

	var refunded int64
	for _, e := range o.events {
		before := t.getCashBalance(refunded)
		switch e.name {
		case completed:
			if before > 0 && (t.IsReceiptRequested || t.getTotal()-refunded >= selfIssueThreshold) {
				expected.Receipts = []int64{before}
			}
		case refund, substituted, cancelled:
			refunded += e.amount
			if change := t.getCashBalance(refunded) - before; change != 0 && expected.Receipts != nil {
				expected.Receipts = append(expected.Receipts, change)
			}
		}
	}
	if o.status == cancelled && !o.hasEvent("receipt_issued") { // It was cancelled before the receipt was issued.
		expected.Receipts = nil
	}
	return expected
}

// checkMoney returns an error if the expected totals differ from the ledgers, or from the provider results in the
// order's events. ledger is the one under the order's number, and paymentLedger the one under its gateway_order_id.
func checkMoney(r record, o *storedOrder, ledger, paymentLedger sandbox.Ledger) error {
	expected := computeExpectedTotals(r.Terms, o)
	if r.Terms.isUnrefundable() {
		if o.isPaymentParked != (expected.Refunded > 0) {
			return fmt.Errorf("%d cannot be refunded, and parked is %t", expected.Refunded, o.isPaymentParked)
		}
		expected.Refunded = 0
	} else if o.isPaymentParked {
		return errors.New("the payment is parked, though the gateway has rejected nothing")
	}

	recorded := expected
	recorded.Charged = sumAmounts(o.listAmounts(paymentCharged))
	recorded.Refunded = sumAmounts(o.listAmounts("payment_returned"))
	recorded.Receipts = o.listAmounts("receipt_issued", "receipt_cancelled")
	if recorded.String() != expected.String() {
		return fmt.Errorf("the order's events have %s, expected %s", recorded, expected)
	}

	actual := ledgerTotals{Points: ledger.PointsSpent, Coupon: ledger.CouponSpent}
	// The ledger of a shared payment belongs to the order that recorded the charge.
	// paymentChecker reports a charge that neither order recorded.
	if r.Terms.Scenario != sharedPayment || o.hasEvent(paymentCharged) {
		actual.Charged, actual.Refunded = paymentLedger.Charged, paymentLedger.Refunded
	}
	for _, receipt := range ledger.Receipts {
		actual.Receipts = append(actual.Receipts, receipt.Amount)
	}
	expected.Refunded = max(expected.Refunded, r.DashboardTotal)
	if actual.String() != expected.String() {
		return fmt.Errorf("the ledger has %s, expected %s", actual, expected)
	}
	return nil
}

func sumAmounts(amounts []int64) (total int64) {
	for _, amount := range amounts {
		total += amount
	}
	return total
}
