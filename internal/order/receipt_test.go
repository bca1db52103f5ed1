package order_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

type receiptAmounts struct{ amount, vat order.Won }

func listReceiptEntries(t *testing.T, o *order.Order) (entries []receiptAmounts) {
	t.Helper()
	completeAllRequests(t, o)
	for _, e := range o.Receipt.Entries {
		entries = append(entries, receiptAmounts{e.Amount, e.VAT})
	}
	return entries
}

func TestReceipt_CoversOnlyCashAmounts(t *testing.T) {
	t.Parallel()
	mixed := newDetails([]order.Won{15_000},
		newPayment(order.BankTransfer, 6000), newPayment(order.CashOnDelivery, 5000), newPayment(order.Points, 4000))
	cardOnly := newDetails([]order.Won{9000}, newPayment(order.CardOnDelivery, 9000))
	for name, testCase := range map[string]struct {
		details  order.Details
		expected []receiptAmounts
	}{
		"VAT to the nearest won":             {withReceipt(newCashDetails(9026)), []receiptAmounts{{9026, 821}}},
		"cash and transfer only":             {withReceipt(mixed), []receiptAmounts{{11_000, 1000}}},
		"nothing for a card":                 {withReceipt(cardOnly), nil},
		"not requested, below the threshold": {newCashDetails(99_999), nil},
		"not requested, at the threshold":    {newCashDetails(100_000), []receiptAmounts{{100_000, 9091}}},
	} {
		require.Equal(t, testCase.expected, listReceiptEntries(t, createCompletedOrder(t, testCase.details)), name)
	}
}

func TestReceipt_CancelsEachRefundWithVATSummingToZero(t *testing.T) {
	t.Parallel()
	o := createCompletedOrder(t, withReceipt(newCashDetails(10_000)))
	recordRefund(t, o, "a", order.RefundRequest{Amount: 5000})
	recordRefund(t, o, "b", order.RefundRequest{Amount: 5000})
	require.Equal(t, []receiptAmounts{{10_000, 909}, {-5000, -454}, {-5000, -455}}, listReceiptEntries(t, o))
}

func TestReceipt_ExcludesRefundBeforeCompletion(t *testing.T) {
	t.Parallel()
	o := createOrder(t, withReceipt(newCashDetails(12_000)))
	require.NoError(t, o.Accept(shopCommand, 0))
	recordRefund(t, o, "a", order.RefundRequest{Amount: 1000})
	require.NoError(t, o.Complete(shopCommand, policy))
	require.Equal(t, []receiptAmounts{{11_000, 1000}}, listReceiptEntries(t, o))
}

func TestReceipt_ExcludesTransferWithGatewayReceipt(t *testing.T) {
	t.Parallel()
	o := createOrder(t, withReceipt(newDetails([]order.Won{9000}, newPayment(order.BankTransfer, 9000))))
	result := order.ProviderResult{ReceiptKey: "gateway-receipt-1"}
	o.RecordResult(acquireLease(t, o, order.ProviderPayments), result, startTime)
	require.NoError(t, o.Accept(shopCommand, 0))
	require.NoError(t, o.Complete(shopCommand, policy))
	require.Empty(t, listReceiptEntries(t, o))
}

func TestFailReceipt_IsIdempotentAndAllowsReissue(t *testing.T) {
	t.Parallel()
	o := createCompletedOrder(t, withReceipt(newCashDetails(11_000)))
	recordRefund(t, o, "a", order.RefundRequest{Amount: 1100})
	issued := listReceiptEntries(t, o)
	key := o.Receipt.Entries[0].Key

	o.FailReceipt(key, 11_000, "INVALID_NUMBER", startTime)
	version := o.Version
	o.FailReceipt(key, 11_000, "INVALID_NUMBER", startTime)
	require.Equal(t, version, o.Version)
	require.Empty(t, o.Receipt.Entries)
	require.Equal(t, "INVALID_NUMBER", o.GetRejectionCode(order.ProviderReceipts))
	require.Equal(t, issued, listReceiptEntries(t, o))
}

func TestReceipt_SelfIssueThresholdAppliesToTheSale(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{200_000},
		newPayment(order.Card, 150_000), newPayment(order.CashOnDelivery, 50_000))
	require.Equal(t, []receiptAmounts{{50_000, 4545}}, listReceiptEntries(t, createCompletedOrder(t, details)))
}

func TestReceipt_FollowsTheMethodThatTheGatewayReports(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		declared, reported order.Method
		expected           []receiptAmounts
	}{
		{order.BankTransfer, order.Card, nil},
		{order.Card, order.BankTransfer, []receiptAmounts{{11_000, 1000}}},
	} {
		o := createOrder(t, withReceipt(newDetails([]order.Won{11_000}, newPayment(testCase.declared, 11_000))))
		result := order.ProviderResult{Method: testCase.reported}
		o.RecordResult(acquireLease(t, o, order.ProviderPayments), result, startTime)
		require.NoError(t, o.Accept(shopCommand, 0))
		require.NoError(t, o.Complete(shopCommand, policy))
		require.Equal(t, testCase.expected, listReceiptEntries(t, o))
	}
}

func TestReceipt_IsNotSelfIssuedUnderALaterThreshold(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newCashDetails(150_000))
	require.NoError(t, o.Accept(shopCommand, 0))
	require.NoError(t, o.Complete(shopCommand, order.Policy{}))
	require.False(t, o.HasWorkFor(order.ProviderReceipts, policy))
}

func TestReceipt_SelfIssueByCashAmountIgnoresOtherPayments(t *testing.T) {
	t.Parallel()
	for cashAmount, isExpected := range map[order.Won]bool{99_999: false, 100_000: true} {
		details := newDetails([]order.Won{200_000},
			newPayment(order.Card, 200_000-cashAmount), newPayment(order.CashOnDelivery, cashAmount))
		history := createCompletedOrder(t, details).History
		history[len(history)-1].Payload = order.CompletedPayload{SelfIssue: order.SelfIssueByCashAmount}
		o := order.Replay(orderNumber, details, history)
		require.Equal(t, isExpected, o.HasWorkFor(order.ProviderReceipts, policy), cashAmount)
	}
}
