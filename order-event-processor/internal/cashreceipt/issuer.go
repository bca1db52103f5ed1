// Package cashreceipt issues and cancels cash receipts (현금영수증) through Toss Payments.
// The order package computes the amounts and their VAT.
package cashreceipt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
)

const day = 24 * time.Hour

// Issuer is the saga.Provider for cash receipts.
type Issuer struct {
	*toss.Receipts
	Vault *vault.Vault
}

// codeIssuedManually rejects the cancellation of a receipt that an operator issued, whose key is unknown.
const codeIssuedManually = "ISSUED_MANUALLY"

// errIdentityErased parks a receipt that must be issued again after the order was erased.
var errIdentityErased = errors.New(
	"the receipt identity was erased: issue the receipt manually, then run `orderctl parked resolve`")

// Send implements saga.Provider. A retry searches the provider's list first: its idempotency key does not
// prevent a second receipt once the key has expired or been retired, or the secret key has changed.
func (i Issuer) Send(ctx context.Context, o *order.Order, request order.ProviderRequest) (order.ProviderResult, error) {
	if request.Kind == order.CancelReceipt && o.Receipt.Entries[0].Key == "" {
		return order.ProviderResult{RejectionCode: codeIssuedManually}, nil
	}
	if request.IsRetry {
		if key, err := i.findUnrecordedReceipt(ctx, o, request); key != "" || err != nil {
			return order.ProviderResult{ReceiptKey: key}, err
		}
	}
	receipt, err := i.sendRequest(ctx, o, request)
	if err == nil {
		return order.ProviderResult{ReceiptKey: receipt.ReceiptKey, RejectionCode: getFailureCode(receipt)}, nil
	}
	if toss.GetReplayableCode(err) != "" {
		if key, err := i.findUnrecordedReceipt(ctx, o, request); key != "" || err != nil {
			return order.ProviderResult{ReceiptKey: key}, err
		}
	}
	return saga.ResolveFailure(request, toss.ClassifyFailure(err))
}

func (i Issuer) sendRequest(ctx context.Context, o *order.Order, request order.ProviderRequest) (toss.Receipt, error) {
	if request.Kind == order.CancelReceipt {
		body := toss.ReceiptCancelRequest{Amount: int64(-request.Amount), TaxFreeAmount: int64(-request.TaxFree)}
		return i.Cancel(ctx, request.GetIdempotencyKey(), o.Receipt.Entries[0].Key, body)
	}
	body := toss.ReceiptRequest{
		OrderID: o.Number.String(), OrderName: o.Lines[0].Name, Amount: int64(request.Amount),
		TaxFreeAmount: int64(request.TaxFree), Type: toss.TypeIncomeDeduction, IdentityNumber: order.SelfIssueNumber,
	}
	if extraLineCount := len(o.Lines) - 1; extraLineCount > 0 {
		body.OrderName = fmt.Sprintf("%.90s 외 %d건", body.OrderName, extraLineCount)
	}
	if receiptRequest := o.CashReceipt; receiptRequest != nil {
		if o.IsErased() {
			return toss.Receipt{}, outbox.Permanent(errIdentityErased)
		}
		var err error
		body.IdentityNumber, err = i.Vault.Open(receiptRequest.Identity.Ciphertext)
		if errors.Is(err, vault.ErrMissingKey) {
			// During a rotation another processor has the key, or this one has it after its restart.
			return toss.Receipt{}, outbox.MarkEntryError(err)
		}
		if err != nil {
			return toss.Receipt{}, outbox.Permanent(fmt.Errorf("decrypt the receipt identity: %w", err))
		}
		if receiptRequest.Purpose == order.BusinessExpense {
			body.Type = toss.TypeBusinessExpense
		}
	}
	return i.Issue(ctx, request.GetIdempotencyKey(), body)
}

// findUnrecordedReceipt returns the key of a receipt that matches request and that the order has not recorded, or "".
// It searches every day on which an attempt may have arrived.
func (i Issuer) findUnrecordedReceipt(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (key string, err error) {
	for date := request.RecordedAt; time.Until(date) < day; date = date.Add(day) {
		receipts, err := i.Find(ctx, o.Number.String(), date)
		if err != nil {
			return "", fmt.Errorf("search for an earlier receipt: %w", err)
		}
		for _, receipt := range receipts {
			isRecorded := slices.ContainsFunc(o.Receipt.Entries, func(entry order.ReceiptEntry) bool {
				return entry.Key == receipt.ReceiptKey && entry.Amount == request.Amount
			})
			if getSignedAmount(receipt) == request.Amount && getFailureCode(receipt) == "" && !isRecorded {
				return receipt.ReceiptKey, nil
			}
		}
	}
	return "", nil
}

// getSignedAmount returns the receipt's amount, negated for a cancellation.
func getSignedAmount(receipt toss.Receipt) order.Won {
	if receipt.TransactionType == toss.TransactionCancel {
		return order.Won(-receipt.Amount)
	}
	return order.Won(receipt.Amount)
}

// getFailureCode returns the error code of a failed receipt, or "" for any other.
func getFailureCode(receipt toss.Receipt) string {
	switch {
	case receipt.IssueStatus != toss.IssueFailed:
		return ""
	case receipt.Failure == nil || receipt.Failure.Code == "":
		return toss.IssueFailed
	default:
		return receipt.Failure.Code
	}
}
