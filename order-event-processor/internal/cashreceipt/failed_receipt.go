package cashreceipt

import (
	"context"
	"iter"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding/ordernum"
)

// FailedReceipt is an issuance or a cancellation that the tax service has rejected.
type FailedReceipt struct {
	OrderNumber order.Number
	Key         string
	// Amount is negative for a cancellation.
	Amount      order.Won
	FailureCode string
}

// ListFailedReceipts yields the failed receipts that were requested on date, and stops after an error. It omits
// receipts whose order ID is not an order number, which other systems issued under the same account.
func (i Issuer) ListFailedReceipts(ctx context.Context, date time.Time) iter.Seq2[FailedReceipt, error] {
	return func(yield func(FailedReceipt, error) bool) {
		for receipt, err := range i.List(ctx, date) {
			if err != nil {
				yield(FailedReceipt{}, err)
				return
			}
			code := getFailureCode(receipt)
			number, parseErr := ordernum.Parse(receipt.OrderID)
			if code == "" || parseErr != nil {
				continue
			}
			failedReceipt := FailedReceipt{
				OrderNumber: number, Key: receipt.ReceiptKey, Amount: getSignedAmount(receipt), FailureCode: code,
			}
			if !yield(failedReceipt, nil) {
				return
			}
		}
	}
}
