package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

// checkLedger compares an order that has no pending work with the sandbox's ledgers, and returns an error that lists
// every mismatch. ledger is stored under the order's number. paymentLedger is stored under its gateway_order_id, and is
// zero if it has none. The ledgers must equal both the amounts that the order has recorded and those that its payments
// and refunds imply, which are computed here independently of the code under test.
func checkLedger(o api.Order, ledger, paymentLedger sandbox.Ledger) error {
	var c ledgerChecker
	if getGatewayOrderID(o) != "" {
		c.checkEqual("charge under the order number", ledger.Charged, 0)
		ledger.Charged, ledger.Refunded = paymentLedger.Charged, paymentLedger.Refunded
		ledger.Receipts = slices.Concat(ledger.Receipts, paymentLedger.Receipts)
	}
	c.checkRecordedState(o, ledger)
	switch o.Status {
	case api.StatusPending:
		c.addErrorf("order is still pending")
	case api.StatusCancelled, api.StatusFailed:
		c.checkEqual("net charge", ledger.Charged-ledger.Refunded, 0)
		c.checkEqual("net points", ledger.PointsSpent, 0)
		c.checkEqual("net coupon", ledger.CouponSpent, 0)
		c.checkEqual("net receipts", sumReceipts(ledger), 0)
	default:
		c.checkRetainedAmounts(o, ledger)
	}
	return errors.Join(c...)
}

// ledgerChecker collects the mismatches between an order and its ledger.
type ledgerChecker []error

func (c *ledgerChecker) addErrorf(format string, args ...any) {
	*c = append(*c, fmt.Errorf(format, args...))
}

func (c *ledgerChecker) checkEqual(label string, actual int64, expected api.Won) {
	if actual != expected {
		c.addErrorf("%s: %d in the ledger, expected %d", label, actual, expected)
	}
}

// checkRecordedState compares ledger with the prepaid amounts and receipts that o records, and checks refund statuses.
func (c *ledgerChecker) checkRecordedState(o api.Order, ledger sandbox.Ledger) {
	var prepaid api.Prepaid
	if o.Prepaid != nil {
		prepaid = *o.Prepaid
	}
	c.checkEqual("recorded charge", ledger.Charged, prepaid.Charged)
	c.checkEqual("recorded return", ledger.Refunded, prepaid.Returned)
	c.checkEqual("recorded points", ledger.PointsSpent, prepaid.PointsSpent)
	if prepaid.CouponSpent != (ledger.CouponSpent > 0) {
		c.addErrorf("recorded coupon: %d in the ledger, but coupon_spent is %t",
			ledger.CouponSpent, prepaid.CouponSpent)
	}

	var entries []sandbox.Receipt
	if o.CashReceipt != nil {
		for _, entry := range o.CashReceipt.Entries {
			entries = append(entries, sandbox.Receipt{Amount: entry.Amount, TaxFree: entry.TaxFree})
		}
	}
	// A receipt that the gateway attached is in the ledger too, and the order does not list it.
	if !hasGatewayReceipt(o) && !slices.Equal(ledger.Receipts, entries) {
		c.addErrorf("recorded receipts: %v in the ledger, expected %v", ledger.Receipts, entries)
	}
	c.checkRefundStatuses(o)
}

// checkRefundStatuses expects the status manual for each refund that a person has yet to pay back, and otherwise
// settled. It assumes that manual refunds are settled in sequence, as the lifecycle plans do.
func (c *ledgerChecker) checkRefundStatuses(o api.Order) {
	settlementCount := countEvents(o, order.EventRefundSettled)
	for _, refund := range o.Refunds {
		expected := api.RefundStatusSettled
		if hasManualPart(o, refund) {
			if settlementCount <= 0 {
				expected = api.RefundStatusManual
			}
			settlementCount--
		}
		if refund.Status != expected {
			c.addErrorf("the refund at version %d is %s, expected %s", refund.Version, refund.Status, expected)
		}
	}
}

// hasManualPart reports whether refund returns an external payment, or money that was collected on delivery.
func hasManualPart(o api.Order, refund api.Refund) bool {
	followsCompletion := slices.ContainsFunc(o.Timeline, func(event api.Event) bool {
		return event.Type == "order.completed" && event.Version < refund.Version
	})
	return refund.Split.External > 0 || followsCompletion && refund.Split.OnDelivery > 0
}

func countEvents(o api.Order, eventType order.EventType) int {
	return lo.CountBy(o.Timeline, func(event api.Event) bool { return event.Type == string(eventType) })
}

// getGatewayOrderID returns the gateway_order_id of the order's gateway payment, or "" if it has none.
func getGatewayOrderID(o api.Order) string {
	for _, payment := range o.Payments {
		if payment.GatewayOrderID != "" {
			return payment.GatewayOrderID
		}
	}
	return ""
}

// checkRetainedAmounts compares ledger with the payments of o minus its refunds. o must not be cancelled or failed.
func (c *ledgerChecker) checkRetainedAmounts(o api.Order, ledger sandbox.Ledger) {
	gatewayPayment := findPayment(o, api.PaymentMethodCard, api.PaymentMethodBankTransfer)
	cashPayment := findPayment(o, api.PaymentMethodCashOnDelivery)
	refunded := sumRefundSplits(o)
	var coupon api.Won
	if o.Coupon != nil {
		coupon = o.Coupon.Amount
	}
	c.checkEqual("charged", ledger.Charged, gatewayPayment.Amount)
	c.checkEqual("refunded", ledger.Refunded, refunded.Gateway)
	c.checkEqual("points", ledger.PointsSpent, findPayment(o, api.PaymentMethodPoints).Amount-refunded.Points)
	c.checkEqual("coupon", ledger.CouponSpent, coupon)

	var receiptTotal api.Won
	isReceiptIssued := o.Status == api.StatusCompleted && o.CashReceipt != nil
	if isReceiptIssued && gatewayPayment.Method == api.PaymentMethodBankTransfer || hasGatewayReceipt(o) {
		receiptTotal += gatewayPayment.Amount - refunded.Gateway
	}
	if isReceiptIssued && cashPayment.Amount > 0 && !o.Shop.IssuesReceipts {
		receiptTotal += cashPayment.Amount - refunded.OnDelivery
	}
	c.checkEqual("receipts", sumReceipts(ledger), receiptTotal)
}

// findPayment returns the payment of o that has one of methods, or the zero value.
func findPayment(o api.Order, methods ...api.PaymentMethod) api.Payment {
	payment, _ := lo.Find(
		o.Payments,
		func(payment api.Payment) bool { return slices.Contains(methods, payment.Method) },
	)
	return payment
}

// hasGatewayReceipt reports whether the sandbox's gateway attaches its own cash receipt to a payment of o.
func hasGatewayReceipt(o api.Order) bool {
	return slices.ContainsFunc(o.Payments, func(payment api.Payment) bool {
		return strings.HasPrefix(payment.PaymentKey, sandbox.PrefixReceipted)
	})
}

func sumReceipts(ledger sandbox.Ledger) (balance int64) {
	for _, receipt := range ledger.Receipts {
		balance += receipt.Amount
	}
	return balance
}
