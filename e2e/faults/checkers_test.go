package faults

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

const testNumber = "20270104-000000001"

// checkInput holds the arguments of checkRecord for one order.
type checkInput struct {
	record
	stored                *storedOrder
	ledger, paymentLedger sandbox.Ledger
}

// newValidCheckInput returns a paid and partly refunded order whose first response was lost, and whose acceptance won a
// race against a cancellation.
func newValidCheckInput() checkInput {
	return checkInput{
		record: record{Number: testNumber, Terms: cardTerms, Calls: []call{
			{request{Action: create, Role: checkout}, callResult{}, 1, 0},
			{request{Action: create, Role: checkout}, callResult{http.StatusCreated, 3, true, placed, 0}, 2, 3},
			{newAcceptRequest(shop, 20), callResult{http.StatusOK, 4, false, accepted, 0}, 4, 7},
			{request{Action: cancelled, Role: customer}, callResult{Code: http.StatusConflict}, 5, 6},
			{
				request{Action: refund, Role: shop, Amount: 1000},
				callResult{http.StatusCreated, 5, false, accepted, 1000}, 8, 9,
			},
			{request{Action: cancelled, Role: support}, callResult{}, 10, 0},
			{newAcceptRequest(shop, 50), callResult{Code: http.StatusConflict}, 11, 12},
		}},
		stored: &storedOrder{
			customer: "c", status: accepted, version: 6, total: 10_000, refunded: 1000,
			events: []event{
				{version: 1, name: "submitted", role: checkout},
				{version: 2, name: paymentCharged, role: system, amount: 10_000},
				{version: 3, name: placed, role: system},
				{version: 4, name: accepted, role: shop},
				{version: 5, name: refund, role: shop, amount: 1000},
				{version: 6, name: "payment_returned", role: system, amount: 1000},
			},
		},
		ledger: sandbox.Ledger{Number: testNumber, Notifications: []sandbox.Notification{
			newNotification(3, placed, shop), newNotification(4, accepted, customer),
			newNotification(5, refund, customer),
		}},
		paymentLedger: sandbox.Ledger{Charged: 10_000, Refunded: 1000},
	}
}

func TestCheckRecord_ReportsEachDefect(t *testing.T) {
	t.Parallel()
	const (
		history       = "a history is not linearizable"
		wrongMoney    = "money or receipts are wrong"
		notifications = "notifications are wrong"
	)
	for _, c := range []struct {
		name, expected string
		corrupt        func(*checkInput)
	}{
		{"Valid", "", func(*checkInput) {}},
		{"OrderMissing", "an acknowledged order is lost", func(e *checkInput) { e.stored = nil }},
		{"OtherCustomer", "an order number was issued twice", func(e *checkInput) { e.stored.customer = "d" }},
		{"BothRacingRequestsWin", history, func(e *checkInput) {
			e.Calls[3].Result = callResult{http.StatusOK, 4, false, cancelled, 10_000}
		}},
		{"RejectionBeforeItsCause", history, func(e *checkInput) { e.Calls[2].Start = 7 }},
		{"AcknowledgedChangeLost", history, func(e *checkInput) {
			e.Calls[5].Result, e.Calls[5].End = callResult{Code: http.StatusOK, Version: 7}, 11
		}},
		{"UnrequestedChange", history, func(e *checkInput) { e.Calls = slices.Delete(e.Calls, 4, 5) }},
		{"OtherPrepMinutesAccepted", history, func(e *checkInput) {
			e.Calls[6].Result = callResult{http.StatusOK, 6, true, accepted, 1000}
		}},
		{"OrderWithNoLineStaysOpen", history, func(e *checkInput) { e.Calls[4].Request.Parts = allLines }},
		{"RefundPaidTwice", wrongMoney, func(e *checkInput) { e.paymentLedger.Refunded = 2000 }},
		{"DashboardRefundCounted", "", func(e *checkInput) { e.DashboardTotal, e.paymentLedger.Refunded = 3000, 3000 }},
		{"DashboardRefundIgnored", wrongMoney, func(e *checkInput) {
			e.DashboardTotal, e.paymentLedger.Refunded = 3000, 4000
		}},
		{"RefundableButParked", wrongMoney, func(e *checkInput) { e.stored.isPaymentParked = true }},
		{"UnexpectedReceipt", wrongMoney, func(e *checkInput) {
			e.ledger.Receipts = []sandbox.Receipt{{Amount: 8000}}
		}},
		{"RefundMisrecorded", wrongMoney, func(e *checkInput) { e.stored.events[5].amount = 900 }},
		{"ShopNotNotified", notifications, func(e *checkInput) { e.ledger.Notifications = e.ledger.Notifications[1:] }},
		{"RepeatUnderNewID", notifications, func(e *checkInput) {
			e.ledger.Notifications = append(e.ledger.Notifications, sandbox.Notification{ID: "x"})
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			e, findings := newValidCheckInput(), newFindingSet()
			c.corrupt(&e)
			checkRecord(findings, e.record, e.stored, e.ledger, e.paymentLedger)
			requireFinding(t, c.expected, findings)
		})
	}
}

func TestCheckMoney_CountsScheduledAndSubstitutedOrders(t *testing.T) {
	t.Parallel()
	r := record{Terms: cardTerms}
	stored := &storedOrder{status: scheduled, events: []event{
		{name: paymentCharged, amount: 10_000}, {name: scheduled},
	}}
	require.NoError(t, checkMoney(r, stored, sandbox.Ledger{}, sandbox.Ledger{Charged: 10_000}))
	require.Error(t, checkMoney(r, stored, sandbox.Ledger{}, sandbox.Ledger{Charged: 10_000, Refunded: 10_000}))

	r.Terms = orderTerms{OnDelivery: 10_000, IsCash: true, IsReceiptRequested: true}
	for receiptAmount, isValid := range map[int64]bool{8000: true, 10_000: false} {
		stored = &storedOrder{status: completed, refunded: 2000, events: []event{
			{name: placed}, {name: substituted, amount: 2000}, {name: completed},
			{name: "receipt_issued", amount: receiptAmount},
		}}
		ledger := sandbox.Ledger{Receipts: []sandbox.Receipt{{Amount: receiptAmount}}}
		err := checkMoney(r, stored, ledger, sandbox.Ledger{})
		require.Equal(t, isValid, err == nil, "a receipt of %d: %v", receiptAmount, err)
	}
}

func TestCheckReceiptTax_ReportsEachDefect(t *testing.T) {
	t.Parallel()
	check := func(issuedTaxFree, issuedVAT, cancelledTaxFree, cancelledVAT int64) error {
		terms := orderTerms{OnDelivery: 16_000, IsCash: true, Prices: netPrices{TaxFree: 5000}}
		return checkReceiptTax(terms, &storedOrder{events: []event{
			{name: substituted, amount: 2000, taxFree: 2000}, {name: completed},
			{name: "receipt_issued", amount: 14_000, taxFree: issuedTaxFree, vat: issuedVAT},
			{name: "receipt_cancelled", amount: -14_000, taxFree: -cancelledTaxFree, vat: -cancelledVAT},
		}})
	}
	require.NoError(t, check(3000, 1000, 3000, 1000))
	require.ErrorContains(t, check(0, 1273, 0, 1273), "expected 3000")
	require.ErrorContains(t, check(3000, 1273, 3000, 1273), "the VAT 1273")
	require.ErrorContains(t, check(3000, 1000, 2999, 1000), "the tax-free part 1 ")
	require.ErrorContains(t, check(3000, 1000, 3000, 999), "the VAT 1")

	terms := orderTerms{Gateway: 10_000, OnDelivery: 10_000, IsCash: true, Prices: netPrices{TaxFree: 10_000}}
	require.EqualValues(t, 5000,
		computeIssuedTaxFree(terms, &storedOrder{events: []event{{name: refund, amount: 5000}}}),
		"the card keeps its tax-free part")
}
