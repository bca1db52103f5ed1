package toss

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
)

// The types of a Receipt.
const (
	TypeIncomeDeduction = "소득공제"
	TypeBusinessExpense = "지출증빙"
)

// The transaction types of a Receipt.
const (
	TransactionConfirm = "CONFIRM"
	TransactionCancel  = "CANCEL"
)

// The issue statuses of a Receipt. One that is in progress can still fail, a day or two later.
const (
	IssueInProgress = "IN_PROGRESS"
	IssueCompleted  = "COMPLETED"
	IssueFailed     = "FAILED"
)

// MaxOrderName is the maximum length of a receipt's order name, in characters.
const MaxOrderName = 100

const pageSize = 1000

// ReceiptRequest is the body of a request to issue a cash receipt.
type ReceiptRequest struct {
	OrderID string `json:"orderId"`
	// OrderName is truncated to MaxOrderName characters.
	OrderName string `json:"orderName"`
	Amount    int64  `json:"amount"`
	// TaxFreeAmount is the part of Amount that includes no VAT.
	TaxFreeAmount  int64  `json:"taxFreeAmount,omitzero"`
	Type           string `json:"type"`
	IdentityNumber string `json:"customerIdentityNumber"`
}

// Receipt is the issue of a cash receipt, or one cancellation of it.
type Receipt struct {
	ReceiptKey      string `json:"receiptKey"`
	OrderID         string `json:"orderId"`
	OrderName       string `json:"orderName"`
	Type            string `json:"type"`
	IssueNumber     string `json:"issueNumber"`
	ReceiptURL      string `json:"receiptUrl"`
	TransactionType string `json:"transactionType"`
	// Amount is positive for a cancellation too.
	Amount      int64     `json:"amount"`
	IssueStatus string    `json:"issueStatus"`
	Failure     *Failure  `json:"failure"`
	RequestedAt time.Time `json:"requestedAt"`
}

// Receipts issues, cancels and lists cash receipts.
type Receipts struct{ *provider.Client }

// NewReceipts returns a cash receipts client. cfg.Key is Toss's secret key.
func NewReceipts(cfg config.Provider, timeout time.Duration) *Receipts {
	return &Receipts{newClient("receipts", cfg, timeout)}
}

// Issue requests a receipt. Only idempotencyKey prevents a duplicate for the same order.
func (r *Receipts) Issue(ctx context.Context, idempotencyKey string, request ReceiptRequest) (Receipt, error) {
	request.OrderName = truncateText(request.OrderName, MaxOrderName)
	return r.post(ctx, idempotencyKey, "/v1/cash-receipts", request)
}

// ReceiptCancelRequest is the body of a request to cancel a part of a cash receipt.
type ReceiptCancelRequest struct {
	Amount        int64 `json:"amount"`
	TaxFreeAmount int64 `json:"taxFreeAmount,omitzero"`
}

// Cancel subtracts an amount from the receipt that Issue returned, and returns the cancellation.
func (r *Receipts) Cancel(
	ctx context.Context, idempotencyKey, receiptKey string, body ReceiptCancelRequest,
) (Receipt, error) {
	return r.post(ctx, idempotencyKey, "/v1/cash-receipts/"+provider.EscapePathSegment(receiptKey)+"/cancel", body)
}

// Find returns the issuances and cancellations of orderID on one day. It reads the whole day's list, because Toss has
// no look-up by order, so it is expensive.
func (r *Receipts) Find(ctx context.Context, orderID string, requestedOn time.Time) ([]Receipt, error) {
	var receipts []Receipt
	for receipt, err := range r.List(ctx, requestedOn) {
		if err != nil {
			return nil, err
		}
		if receipt.OrderID == orderID {
			receipts = append(receipts, receipt)
		}
	}
	return receipts, nil
}

// List yields the issuances and cancellations requested on the Seoul calendar day of date, which is wall-clock time
// and not business time. It stops after an error.
func (r *Receipts) List(ctx context.Context, date time.Time) iter.Seq2[Receipt, error] {
	return func(yield func(Receipt, error) bool) {
		query := url.Values{"requestDate": {date.In(Seoul).Format(time.DateOnly)}, "limit": {strconv.Itoa(pageSize)}}
		for {
			var page struct {
				HasNext    *bool     `json:"hasNext"`
				LastCursor int64     `json:"lastCursor"`
				Data       []Receipt `json:"data"`
			}
			getNextCursor := func() string { return strconv.FormatInt(page.LastCursor, 10) }
			err := r.Do(ctx, provider.Request{
				Method: http.MethodGet, Path: "/v1/cash-receipts?" + query.Encode(), Response: &page,
				// A malformed page must not count as the last page, and a repeated cursor would loop forever.
				IsComplete: func() bool {
					hasFields := page.Data != nil && page.HasNext != nil
					return hasFields && (!*page.HasNext || getNextCursor() != query.Get("cursor"))
				},
			})
			if err != nil {
				yield(Receipt{}, err)
				return
			}
			for _, receipt := range page.Data {
				if !yield(receipt, nil) {
					return
				}
			}
			if !*page.HasNext {
				return
			}
			query.Set("cursor", getNextCursor())
		}
	}
}

func (r *Receipts) post(ctx context.Context, idempotencyKey, path string, body any) (Receipt, error) {
	var receipt Receipt
	err := r.Do(ctx, provider.Request{
		Method: http.MethodPost, Path: path, Header: newIdempotencyHeader(idempotencyKey), Body: body,
		Response: &receipt, IsComplete: func() bool { return receipt.ReceiptKey != "" },
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}
