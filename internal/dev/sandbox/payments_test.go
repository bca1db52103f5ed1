package sandbox_test

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/provider/toss"
)

func TestPayments_ChargesOncePerPaymentAndOrder(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	for i, paymentKey := range []string{"pay", "..", "a/b?c#d \t\n키", "confirm"} {
		order, key := "order-"+strconv.Itoa(i), "key"+strconv.Itoa(i)
		_, err := f.payments.Lookup(ctx, paymentKey)
		requireRejection(t, err, toss.CodeNotFoundPayment)
		paid, err := f.payments.Confirm(ctx, key, paymentKey, order, 9000)
		require.NoError(t, err)
		require.Equal(t, toss.StatusDone, paid.Status)

		replayed, err := f.payments.Confirm(ctx, key, "other", secondNumber, 100)
		require.NoError(t, err)
		require.Equal(t, paid, replayed, "a key replays without comparing bodies")
		_, err = f.payments.Confirm(ctx, key+"b", paymentKey, secondNumber, 100)
		requireRejection(t, err, toss.CodeAlreadyProcessedPayment)
		_, err = f.payments.Confirm(ctx, key+"c", "other", order, 9000)
		requireRejection(t, err, toss.CodeDuplicatedOrderID)

		found, err := f.payments.Lookup(ctx, paymentKey)
		require.NoError(t, err)
		require.Equal(t, paid, found)
	}
	_, err := f.payments.Confirm(ctx, "small", "small", thirdNumber, 99)
	requireRejection(t, err, toss.CodeBelowMinimumAmount)
	_, err = f.payments.Confirm(ctx, "short", "short", "id", 9000)
	requireRejection(t, err, toss.CodeInvalidRequest)
	_, err = f.payments.Confirm(ctx, strings.Repeat("k", 301), "long", thirdNumber, 9000)
	requireRejection(t, err, "INVALID_IDEMPOTENCY_KEY")
	require.Equal(t, sandbox.Stats{Payments: 4, Charged: 36000}, f.getStats())
}

func TestPayments_CancellationsCannotExceedBalance(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	_, err := f.payments.Cancel(ctx, "early", "pay", toss.CancelRequest{Reason: "test", Amount: new(int64(100))})
	requireRejection(t, err, toss.CodeNotFoundPayment)
	_, err = f.payments.Confirm(ctx, "key", "pay", firstNumber, 9500)
	require.NoError(t, err)

	var requests sync.WaitGroup
	for i := range 40 {
		requests.Go(func() {
			request := toss.CancelRequest{Reason: "test", Amount: new(int64(1000))}
			_, _ = f.payments.Cancel(ctx, strconv.Itoa(i/2), "pay", request)
		})
	}
	requests.Wait()
	require.EqualValues(t, 9000, f.getLedger(firstNumber).Refunded)

	_, err = f.payments.Cancel(ctx, "zero", "pay", toss.CancelRequest{Reason: "test", Amount: new(int64(0))})
	requireRejection(t, err, toss.CodeInvalidRequest)
	_, err = f.payments.Cancel(ctx, "excess", "pay", toss.CancelRequest{Reason: "test", Amount: new(int64(501))})
	requireRejection(t, err, toss.CodeNotCancelableAmount)
	for range 2 {
		request := toss.CancelRequest{Reason: "test", Amount: new(int64(500))}
		payment, err := f.payments.Cancel(ctx, "key", "pay", request)
		require.NoError(t, err, "idempotency keys are scoped by path")
		require.Equal(t, toss.StatusCanceled, payment.Status)
		require.Len(t, payment.Cancels, 10)
	}
	_, err = f.payments.Cancel(ctx, "more", "pay", toss.CancelRequest{Reason: "test", Amount: new(int64(1))})
	requireRejection(t, err, toss.CodeAlreadyCanceledPayment)
	require.Equal(t, sandbox.Stats{Payments: 1, Charged: 9500, Refunded: 9500}, f.getStats())
}

func TestPayments_DeclinedPrefixAbortsPayment(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	_, err := f.payments.Confirm(ctx, "key", "declined_1", firstNumber, 9000)
	requireRejection(t, err, toss.CodeRejectCardPayment)
	payment, err := f.payments.Lookup(ctx, "declined_1")
	require.NoError(t, err)
	require.Equal(t, toss.StatusAborted, payment.Status)
	require.Equal(t, toss.CodeRejectCardPayment, payment.Failure.Code)
	_, err = f.payments.Cancel(ctx, "key", "declined_1", toss.CancelRequest{Reason: "test", Amount: new(int64(9000))})
	requireRejection(t, err, toss.CodeNotCancelablePayment)
	require.Zero(t, f.getStats())
}

func TestPayments_LostPrefixDropsFirstResponse(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	_, err := f.payments.Confirm(ctx, "key", "lost_1", firstNumber, 9000)
	requireUnknownOutcome(t, err)
	require.EqualValues(t, 9000, f.getLedger(firstNumber).Charged)
	payment, err := f.payments.Confirm(ctx, "key", "lost_1", firstNumber, 9000)
	require.NoError(t, err)
	require.True(t, payment.IsCharged())
	require.EqualValues(t, 1, f.getStats().Payments)
}

func TestPayments_LatePrefixChargesAfterDisconnect(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	requestCtx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	results := make(chan error)
	for range 2 {
		go func() { _, err := f.payments.Confirm(requestCtx, "key", "late_1", firstNumber, 9000); results <- err }()
	}
	err := <-results // The second request is rejected while the first is blocked.
	requireUnknownOutcome(t, err)
	require.ErrorContains(t, err, toss.CodeRequestProcessing)
	_, err = f.payments.Lookup(ctx, "late_1")
	requireRejection(t, err, toss.CodeNotFoundPayment)
	require.Zero(t, f.getLedger(firstNumber).Charged)

	disconnect()
	requireUnknownOutcome(t, <-results)
	polltest.WaitUntil(t, "the late charge", func() bool { return f.getLedger(firstNumber).Charged == 9000 })
	polltest.WaitUntil(t, "the replayed confirmation", func() bool {
		payment, err := f.payments.Confirm(ctx, "key", "late_1", firstNumber, 9000)
		return err == nil && payment.IsCharged()
	})
	require.EqualValues(t, 1, f.getStats().Payments)
}

func TestPayments_NoRefundPrefixRejectsCancellation(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	_, err := f.payments.Confirm(ctx, "key", "norefund_1", firstNumber, 9000)
	require.NoError(t, err)
	_, err = f.payments.Cancel(ctx, "key", "norefund_1", toss.CancelRequest{Reason: "test", Amount: new(int64(9000))})
	requireRejection(t, err, toss.CodeNotCancelablePayment)
	require.Zero(t, f.getLedger(firstNumber).Refunded)
}

func TestPayments_ReceiptedPrefixAttachesReceipt(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	payment, err := f.payments.Confirm(ctx, "key", "receipted_1", firstNumber, 9000)
	require.NoError(t, err)
	require.EqualValues(t, 9000, payment.CashReceipt.Amount)
	_, err = f.payments.Cancel(ctx, "key", "receipted_1", toss.CancelRequest{Reason: "test", Amount: new(int64(1000))})
	require.NoError(t, err)
	require.Equal(t, []sandbox.Receipt{{Amount: 9000}, {Amount: -1000}}, f.getLedger(firstNumber).Receipts)
}
