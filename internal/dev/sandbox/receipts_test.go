package sandbox_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/nyaruka/phonenumbers"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/provider/toss"
)

func newReceiptRequest(number, identity string) toss.ReceiptRequest {
	return toss.ReceiptRequest{
		OrderID: number, OrderName: strings.Repeat("닭", 150), Amount: 11000,
		Type: toss.TypeIncomeDeduction, IdentityNumber: identity,
	}
}

// waitForFinalReceipt waits until the receipt is no longer in progress.
func (f fixture) waitForFinalReceipt(issued toss.Receipt) (receipt toss.Receipt) {
	f.t.Helper()
	polltest.WaitUntil(f.t, "the receipt's final status", func() bool {
		found, err := f.receipts.Find(f.t.Context(), issued.OrderID, issued.RequestedAt)
		if err != nil || len(found) == 0 {
			return false
		}
		receipt = found[0]
		return receipt.IssueStatus != toss.IssueInProgress
	})
	return receipt
}

func TestReceipts_SupportsPartialCancellation(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	issued, err := f.receipts.Issue(ctx, "key", newReceiptRequest(firstNumber, "0100001234"))
	require.NoError(t, err)
	require.Equal(t, toss.IssueInProgress, issued.IssueStatus)
	for _, key := range []string{"a", "a", "b"} {
		cancelled, err := f.receipts.Cancel(ctx, key, issued.ReceiptKey, toss.ReceiptCancelRequest{Amount: 4000})
		require.NoError(t, err)
		require.Equal(t, toss.TransactionCancel, cancelled.TransactionType)
	}
	_, err = f.receipts.Cancel(ctx, "c", issued.ReceiptKey, toss.ReceiptCancelRequest{Amount: 3001})
	requireRejection(t, err, toss.CodeInvalidRequest)
	_, err = f.receipts.Cancel(ctx, "d", "unknown", toss.ReceiptCancelRequest{Amount: 1})
	requireRejection(t, err, "NOT_FOUND_CASH_RECEIPT")
	require.Equal(t, toss.IssueCompleted, f.waitForFinalReceipt(issued).IssueStatus)

	_, err = f.receipts.Issue(ctx, "new key", newReceiptRequest(firstNumber, "0100001234"))
	require.NoError(t, err, "only the key prevents a second receipt")
	expected := []sandbox.Receipt{{Amount: 11000}, {Amount: -4000}, {Amount: -4000}, {Amount: 11000}}
	require.Equal(t, expected, f.getLedger(firstNumber).Receipts)
}

func TestReceipts_RejectsOrFailsInvalidIdentities(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	for _, identity := range []string{sandbox.RejectedIdentity, sandbox.FailingIdentity} {
		number, err := phonenumbers.Parse(identity, "KR")
		require.NoError(t, err)
		require.Equal(t, phonenumbers.MOBILE, phonenumbers.GetNumberType(number), "identity must be a mobile number")
	}
	for _, identity := range []string{sandbox.RejectedIdentity, "1248100998", "123"} {
		_, err := f.receipts.Issue(ctx, identity, newReceiptRequest(firstNumber, identity))
		requireRejection(t, err, toss.CodeInvalidRequest)
	}
	business := newReceiptRequest(secondNumber, "1248100998")
	business.Type = toss.TypeBusinessExpense
	_, err := f.receipts.Issue(ctx, "business", business)
	require.NoError(t, err)

	issued, err := f.receipts.Issue(ctx, "key", newReceiptRequest(firstNumber, sandbox.FailingIdentity))
	require.NoError(t, err)
	failed := f.waitForFinalReceipt(issued)
	require.Equal(t, toss.IssueFailed, failed.IssueStatus)
	require.NotEmpty(t, failed.Failure.Code)
	require.Empty(t, f.getLedger(firstNumber).Receipts)
	_, err = f.receipts.Cancel(ctx, "key", issued.ReceiptKey, toss.ReceiptCancelRequest{Amount: 1})
	requireRejection(t, err, toss.CodeInvalidRequest)
}

func TestReceipts_ListIsPaginated(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	var issued []toss.Receipt
	for i := range 1005 {
		request := newReceiptRequest("order-"+strconv.Itoa(i), "01012345678")
		request.OrderName = "닭"
		receipt, err := f.receipts.Issue(ctx, request.OrderID, request)
		require.NoError(t, err)
		issued = append(issued, receipt)
	}
	for _, days := range []int{-1, 0, 1} { // Midnight may pass during the test.
		for receipt, err := range f.receipts.List(ctx, issued[0].RequestedAt.AddDate(0, 0, days)) {
			require.NoError(t, err)
			require.Equal(t, issued[0].OrderID, receipt.OrderID)
			if issued = issued[1:]; len(issued) == 0 {
				return
			}
		}
	}
	require.Empty(t, issued)
}
