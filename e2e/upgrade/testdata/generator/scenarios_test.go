package generator

import (
	"net/http"

	"github.com/jumun/jumun/e2e/harness"
)

const firstLine = `"lines":[{"index":0,"quantity":1}]`

// createParkedProjection starts the processor while one order is corrupt, which parks that order's
// readmodel, notifications and topic rows. It then repairs the order.
func (g *generator) createParkedProjection() {
	number := g.createCashOrder("parked-projection", 10_000)
	g.Exec(g.t, "UPDATE orders SET total = total + 1")
	g.Processor.Start(g.t)
	g.waitUntilIdle(number)
	g.Exec(g.t, "UPDATE orders SET total = total - 1")
}

// createOrdersInEveryStatus omits the status pending, which needs a stopped processor.
func (g *generator) createOrdersInEveryStatus() {
	g.advanceOrder(g.createCardOrder("placed", "checkout-placed"))
	g.advanceOrder(g.createOrder("accepted", englishDelivery, twoLines,
		formatPayments(formatPayment("card_on_delivery", 21_500))), "accept")
	g.advanceOrder(g.createCardOrder("ready", ""), "accept", "ready")
	g.advanceOrder(g.createCashOrder("dispatched", 10_000, mobileReceipt), "accept", "dispatch")
	g.advanceOrder(g.createBenefitsOrder("completed"), "accept", "ready", "complete")
	g.advanceOrder(g.createBenefitsOrder("cancelled"), "cancel")
	g.advanceOrder(g.createOrder("cancelled-english", englishDelivery, formatLine(7000),
		formatPayments(formatPayment("cash_on_delivery", 10_000))), "cancel")
	g.advanceOrder(g.createOrder("failed-declined", englishDelivery, formatLine(7000), formatCoupon("released"),
		formatPayments(formatGatewayPayment("card", 8000, "declined_1", "checkout-declined"))))
	g.advanceOrder(g.createOrder("failed-points", koreanPickup, formatLine(200_000),
		formatPayments(formatPayment("points", 200_000))))
}

func (g *generator) createRefunds() {
	card := formatGatewayPayment("card", 14_500, "pay-refund-settled", "checkout-refund-settled")
	number := g.advanceOrder(g.createOrder("refund-settled", koreanDelivery, twoLines, formatCoupon("shared"),
		formatPayments(card, formatPayment("points", 5000))), "accept")
	g.refundOrder(number, firstLine)
	g.advanceOrder(number, "dispatch", "complete")
	g.refundOrder(number, `"amount":6000`)

	g.refundOrder(g.advanceOrder(g.createCashOrder("refund-cash", 10_000), "accept", "complete"), `"amount":2000`)
	g.refundOrder(g.advanceOrder(g.createBenefitsOrder("refund-only-line"), "accept"), firstLine)
}

func (g *generator) createReceipts() {
	const businessReceipt = `"cash_receipt":{"purpose":"business_expense",` +
		`"identity":{"kind":"business","number":"123-45-67891"}}`
	transfer := formatPayments(formatGatewayPayment("bank_transfer", 10_000, "receipted_1", ""))
	g.advanceOrder(g.createOrder("receipt-from-gateway", koreanPickup, formatLine(10_000), transfer, mobileReceipt),
		"accept", "complete")
	g.advanceOrder(g.createCashOrder("receipt-issued", 11_000, businessReceipt), "accept", "complete")
	g.advanceOrder(g.createCashOrder("receipt-self-issued", 120_000), "accept", "complete")

	number := g.advanceOrder(g.createCashOrder("receipt-cancelled", 11_000, mobileReceipt), "accept", "complete")
	g.refundOrder(number, `"amount":2000`)
	g.advanceOrder(number, "cancel")

	card := formatGatewayPayment("card", 150_000, "pay-card-and-cash", "checkout-card-and-cash")
	g.advanceOrder(g.createOrder("card-and-cash", koreanDelivery, formatLine(197_000),
		formatPayments(card, formatPayment("cash_on_delivery", 50_000))), "accept", "complete")
}

func (g *generator) createParkedProviderRequests() {
	g.proxy.addRule("/cancel", "pay-parked-refund", rejectRequest(http.StatusForbidden, "NOT_CANCELABLE_PAYMENT"))
	g.refundOrder(g.advanceOrder(g.createCardOrder("parked-refund", "checkout-parked"), "accept"), `"amount":3000`)

	number := g.createBenefitsOrder("parked-benefits")
	g.proxy.addRule("/give-backs", number, rejectRequest(http.StatusConflict, "exceeds_hold"))
	g.advanceOrder(number, "cancel")

	number = g.createCashOrder("parked-receipt", 10_000, mobileReceipt)
	g.proxy.addRule("/cash-receipts", number, rejectRequest(http.StatusBadRequest, "INVALID_REQUEST"))
	g.advanceOrder(number, "accept", "complete")

	number = g.createCashOrder("parked-late-receipt", 10_000, mobileReceipt)
	g.proxy.addRule("/cash-receipts", number, failReceiptAfterAcceptance)
	g.advanceOrder(number, "accept", "complete")
	harness.Eventually(g.t, "both receipts to be parked", func() bool {
		return g.Count(g.t, "SELECT COUNT(*) FROM outbox WHERE handler = 'receipts' AND due_at IS NULL") == 2
	})
}

// prepareQueuedWork creates the orders that createQueuedMessages changes after the processor has stopped.
func (g *generator) prepareQueuedWork() {
	g.advanceOrder(g.createCardOrder("queued-refund", "checkout-queued-refund"), "accept")
	g.advanceOrder(g.createCashOrder("queued-receipt", 10_000, mobileReceipt), "accept")
	g.advanceOrder(g.createBenefitsOrder("queued-cancellation"))
}

// createPendingProviderRequests kills the processor while it waits for the responses to requests that took effect.
func (g *generator) createPendingProviderRequests() {
	refundNumber := g.advanceOrder(g.createCardOrder("open-refund", "checkout-open-refund"), "accept")
	receiptNumber := g.advanceOrder(g.createCashOrder("open-receipt", 10_000, mobileReceipt), "accept")
	rules := []*faultRule{
		g.proxy.addRule("/confirm", "pay-open-charge-by-number", dropResponse),
		g.proxy.addRule("/confirm", "pay-open-charge-by-id", dropResponse),
		g.proxy.addRule("/confirm", "pay-open-unsent", rejectRequest(http.StatusServiceUnavailable, "unavailable")),
		g.proxy.addRule("/cancel", "pay-open-refund", dropResponse),
		g.proxy.addRule("/cash-receipts", receiptNumber, dropResponse),
		g.proxy.addRule("/holds", "open-hold", dropResponse),
	}
	g.createCardOrder("open-charge-by-number", "")
	g.createCardOrder("open-charge-by-id", "checkout-open-charge")
	g.createCardOrder("open-unsent", "checkout-open-unsent")
	g.refundOrder(refundNumber, `"amount":3000`)
	g.sendTransition(receiptNumber, "complete")
	g.createBenefitsOrder("open-hold")
	for _, rule := range rules {
		harness.Eventually(g.t, "the request for "+rule.marker, rule.triggered.Load)
	}
	g.WaitOutboxEmpty(g.t, "due_at IS NOT NULL AND handler IN ('readmodel', 'notifications', 'topic')")
	harness.Eventually(g.t, "a row that backs off", func() bool {
		return g.Count(g.t, "SELECT COUNT(*) FROM outbox WHERE due_at IS NOT NULL AND NOT sent") > 0
	})
	g.Processor.Kill(g.t)
}

// createLostMessages leaves outbox rows without a message, which only the re-publisher can deliver.
func (g *generator) createLostMessages() {
	g.createCashOrder("lost-message", 10_000)
	g.API.Stop(g.t)
	g.drainQueue()
}

// createQueuedMessages leaves outbox rows that are due in an hour, which only their messages can deliver in time.
func (g *generator) createQueuedMessages() {
	g.API.Set("ORDER_REPUBLISH_AFTER=1h")
	g.API.Start(g.t)
	g.createCashOrder("queued-placement", 10_000)
	g.createCardOrder("queued-charge", "checkout-queued-charge")
	g.createBenefitsOrder("queued-hold")
	g.refundOrder(g.findNumber("queued-refund"), `"amount":3000`)
	g.sendTransition(g.findNumber("queued-receipt"), "complete")
	g.sendTransition(g.findNumber("queued-cancellation"), "cancel")
	g.API.Restart(g.t) // A graceful shutdown flushes the messages.
}
