package toss_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/toss"
)

const contractTimeout = time.Minute

// contractTarget is a gateway that the contract test runs against.
type contractTarget struct {
	payments, receipts config.Provider
	// authorization is the query of a card payment's success URL: paymentKey, orderId and amount. It may be empty.
	authorization string
}

// TestClient_Contract checks the gateway behavior that the services depend on. It runs against the sandbox, and
// against Toss if ORDER_TEST_TOSS_KEY holds a test key.
func TestClient_Contract(t *testing.T) {
	t.Parallel()
	t.Run("Sandbox", func(t *testing.T) {
		t.Parallel()
		server := sandboxtest.Start(t)
		runContract(t, contractTarget{
			payments: server.Payments, receipts: server.Receipts,
			authorization: "paymentKey=card&orderId=checkout-1&amount=10000",
		})
	})
	t.Run("Toss", func(t *testing.T) {
		t.Parallel()
		secretKey := os.Getenv("ORDER_TEST_TOSS_KEY")
		if !strings.HasPrefix(secretKey, "test_") {
			t.Skip("ORDER_TEST_TOSS_KEY is not set to a secret key that begins with test_")
		}
		gateway := config.Provider{URL: "https://api.tosspayments.com", Key: config.Secret(secretKey)}
		runContract(t, contractTarget{
			payments: gateway, receipts: gateway, authorization: os.Getenv("ORDER_TEST_TOSS_PAYMENT"),
		})
	})
}

func runContract(t *testing.T, target contractTarget) {
	t.Helper()
	t.Run("InvalidSecretKey", target.checkInvalidSecretKey)
	t.Run("UnknownPayment", target.checkUnknownPayment)
	t.Run("PaymentLifecycle", target.checkPaymentLifecycle)
	t.Run("ReceiptLifecycle", target.checkReceiptLifecycle)
}

func (c contractTarget) checkInvalidSecretKey(t *testing.T) {
	payments := toss.NewPayments(config.Provider{URL: c.payments.URL, Key: "test_sk_invalid"}, contractTimeout)
	_, err := payments.Lookup(t.Context(), rand.Text())
	var response *provider.ResponseError
	require.ErrorAs(t, err, &response)
	require.Equal(t, provider.Outage, response.Class)
	require.Equal(t, toss.CodeUnauthorizedKey, response.Code)
}

func (c contractTarget) checkUnknownPayment(t *testing.T) {
	payments := toss.NewPayments(c.payments, contractTimeout)
	_, err := payments.Lookup(t.Context(), rand.Text())
	requireRejectionCode(t, err, toss.CodeNotFoundPayment, toss.CodeNotFoundPaymentSession)
	_, err = payments.Cancel(t.Context(), rand.Text(), rand.Text(), toss.CancelRequest{Reason: "contract test"})
	requireRejectionCode(t, err, toss.CodeNotFoundPayment, toss.CodeNotFoundPaymentSession)
}

func (c contractTarget) checkPaymentLifecycle(t *testing.T) {
	if c.authorization == "" {
		t.Skip("ORDER_TEST_TOSS_PAYMENT is not set: only a browser can authorize a payment")
	}
	query, err := url.ParseQuery(c.authorization)
	require.NoError(t, err)
	paymentKey, orderID := query.Get("paymentKey"), query.Get("orderId")
	amount, err := strconv.ParseInt(query.Get("amount"), 10, 64)
	require.NoError(t, err, "ORDER_TEST_TOSS_PAYMENT must be paymentKey=…&orderId=…&amount=…")
	payments, ctx := toss.NewPayments(c.payments, contractTimeout), t.Context()

	// The second iteration of each loop is a replay. One key serves both paths, because keys are scoped by path.
	idempotencyKey := rand.Text()
	expected := toss.Payment{
		OrderID: orderID, Status: toss.StatusDone, Method: toss.MethodCard, TotalAmount: amount, BalanceAmount: amount,
		IsPartialCancelable: new(true),
	}
	for range 2 {
		payment, err := payments.Confirm(ctx, idempotencyKey, paymentKey, orderID, amount)
		require.NoError(t, err)
		require.Empty(t, payment.Cancels)
		payment.Cancels = nil
		payment.TaxFreeAmount = nil // The payment window sets it, so only Toss reports it.
		require.EqualExportedValues(t, expected, payment)
	}
	_, err = payments.Confirm(ctx, rand.Text(), paymentKey, orderID, amount)
	requireRejectionCode(t, err, toss.CodeAlreadyProcessedPayment)

	const refundAmount int64 = 300
	refund := toss.CancelRequest{Reason: "contract test", Amount: new(refundAmount), RefundableAmount: amount}
	for range 2 {
		_, err = payments.Cancel(ctx, idempotencyKey, paymentKey, refund)
		require.NoError(t, err)
	}
	_, err = payments.Cancel(ctx, rand.Text(), paymentKey, refund)
	var response *provider.ResponseError
	require.ErrorAs(t, err, &response, "a stale RefundableAmount is retried after another look-up")
	require.Equal(t, provider.OutcomeUnknown, response.Class)
	require.Equal(t, "NOT_MATCHES_REFUNDABLE_AMOUNT", response.Code)
	_, err = payments.Cancel(ctx, rand.Text(), paymentKey, toss.CancelRequest{Reason: refund.Reason, Amount: &amount})
	requireRejectionCode(t, err, toss.CodeNotCancelableAmount)

	payment, err := payments.Lookup(ctx, paymentKey)
	require.NoError(t, err)
	require.Equal(t, toss.StatusPartialCanceled, payment.Status)
	require.Equal(t, refundAmount, payment.GetReturnedAmount())
	require.Len(t, payment.Cancels, 1)
	require.Equal(t, refundAmount, payment.Cancels[0].Amount)
	require.Equal(t, refund.Reason, payment.Cancels[0].Reason)
	require.NotEmpty(t, payment.Cancels[0].TransactionKey)
	require.WithinDuration(t, time.Now(), payment.Cancels[0].CanceledAt, time.Hour)

	payment, err = payments.Cancel(ctx, rand.Text(), paymentKey, toss.CancelRequest{Reason: refund.Reason})
	require.NoError(t, err)
	require.Equal(t, amount, payment.GetReturnedAmount())
	_, err = payments.Cancel(ctx, rand.Text(), paymentKey, toss.CancelRequest{Reason: refund.Reason})
	requireRejectionCode(t, err, toss.CodeAlreadyCanceledPayment)
}

func (c contractTarget) checkReceiptLifecycle(t *testing.T) {
	receipts, ctx := toss.NewReceipts(c.receipts, contractTimeout), t.Context()
	// The identity is the tax office's number for self-issued receipts, which belongs to no person.
	request := toss.ReceiptRequest{
		OrderID: rand.Text(), OrderName: "계약 테스트", Amount: 11000,
		Type: toss.TypeIncomeDeduction, IdentityNumber: "0100001234",
	}
	idempotencyKey := rand.Text()
	issued, err := receipts.Issue(ctx, idempotencyKey, request)
	require.NoError(t, err)
	require.Equal(t, request.OrderName, issued.OrderName)
	require.Equal(t, request.Type, issued.Type)
	require.Equal(t, request.Amount, issued.Amount)
	require.Equal(t, toss.TransactionConfirm, issued.TransactionType)
	require.Contains(t, []string{toss.IssueInProgress, toss.IssueCompleted}, issued.IssueStatus)
	require.NotEmpty(t, issued.IssueNumber)
	require.NotEmpty(t, issued.ReceiptURL)

	replayed, err := receipts.Issue(ctx, idempotencyKey, request)
	require.NoError(t, err)
	require.Equal(t, issued.ReceiptKey, replayed.ReceiptKey)
	listed, err := receipts.Find(ctx, request.OrderID, issued.RequestedAt)
	require.NoError(t, err)
	require.Len(t, listed, 1)
	require.Equal(t, issued.ReceiptKey, listed[0].ReceiptKey)

	for _, amount := range []int64{4000, 7000} {
		request := toss.ReceiptCancelRequest{Amount: amount}
		cancellation, err := receipts.Cancel(ctx, rand.Text(), issued.ReceiptKey, request)
		require.NoError(t, err)
		require.Equal(t, toss.TransactionCancel, cancellation.TransactionType)
		require.Equal(t, amount, cancellation.Amount)
	}
}

func requireRejectionCode(t *testing.T, err error, codes ...string) {
	t.Helper()
	require.True(t, provider.IsRejection(err, codes...), "expected a rejection with one of %v, got %v", codes, err)
}
