package toss

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
)

// The statuses of a Payment after its confirmation. Any other status means that it is unconfirmed.
const (
	StatusWaitingForDeposit = "WAITING_FOR_DEPOSIT"
	StatusDone              = "DONE"
	StatusPartialCanceled   = "PARTIAL_CANCELED"
	StatusCanceled          = "CANCELED"
	StatusAborted           = "ABORTED"
	StatusExpired           = "EXPIRED"
)

// Three of the methods of a Payment.
const (
	MethodCard           = "카드"
	MethodVirtualAccount = "가상계좌"
	MethodTransfer       = "계좌이체"
)

// MaxCancelReason is the maximum length of a cancellation's reason, in characters.
const MaxCancelReason = 200

// Payment is the part of Toss's payment object that orders need.
type Payment struct {
	OrderID     string `json:"orderId"`
	Status      string `json:"status"`
	Method      string `json:"method"`
	TotalAmount int64  `json:"totalAmount"`
	// BalanceAmount is what can still be cancelled.
	BalanceAmount int64 `json:"balanceAmount"`
	// TaxFreeAmount is the tax-free part of BalanceAmount. The checkout sets it when it requests the payment: a
	// confirmation ignores it. It is nil if the response omits it.
	TaxFreeAmount *int64 `json:"taxFreeAmount"`
	// IsPartialCancelable is nil if the response omits it.
	IsPartialCancelable *bool          `json:"isPartialCancelable"`
	Cancels             []Cancellation `json:"cancels"`
	// CashReceipt is set if Toss issued a receipt with the transfer. Another would be a duplicate.
	CashReceipt *AttachedReceipt `json:"cashReceipt"`
	Failure     *Failure         `json:"failure"`
}

// IsCharged reports whether the payment was charged, regardless of later cancellations.
func (p Payment) IsCharged() bool {
	return p.Status == StatusDone || p.Status == StatusPartialCanceled || p.Status == StatusCanceled
}

// GetReturnedAmount returns the total of the payment's cancellations. The status is insufficient: a payment
// whose balance is zero can still be PARTIAL_CANCELED.
func (p Payment) GetReturnedAmount() int64 { return p.TotalAmount - p.BalanceAmount }

// Cancellation is one full or partial refund.
type Cancellation struct {
	TransactionKey string    `json:"transactionKey"`
	Amount         int64     `json:"cancelAmount"`
	Reason         string    `json:"cancelReason"`
	CanceledAt     time.Time `json:"canceledAt"`
}

// AttachedReceipt is a cash receipt that Toss issued by itself.
type AttachedReceipt struct {
	ReceiptKey  string `json:"receiptKey"`
	Type        string `json:"type"`
	Amount      int64  `json:"amount"`
	IssueNumber string `json:"issueNumber"`
	ReceiptURL  string `json:"receiptUrl"`
}

// Payments confirms, looks up and cancels payments.
type Payments struct {
	*provider.Client
	// IsTestEnvironment is true for a test key at Toss's own host, to which TestRequestsPerMinute applies.
	IsTestEnvironment bool
}

// NewPayments returns a payments client. cfg.Key is Toss's secret key.
func NewPayments(cfg config.Provider, timeout time.Duration) *Payments {
	isTestEnvironment := strings.HasPrefix(string(cfg.Key), "test_") && strings.Contains(string(cfg.URL), "//"+apiHost)
	return &Payments{newClient("payments", cfg, timeout), isTestEnvironment}
}

// Confirm charges a payment that the customer has authorised. Check the result's status, order and amount.
func (p *Payments) Confirm(
	ctx context.Context, idempotencyKey, paymentKey, orderID string, amount int64,
) (Payment, error) {
	body := struct {
		PaymentKey string `json:"paymentKey"`
		OrderID    string `json:"orderId"`
		Amount     int64  `json:"amount"`
	}{paymentKey, orderID, amount}
	return p.sendRequest(ctx, provider.Request{
		Method: http.MethodPost, Path: "/v1/payments/confirm", Header: newIdempotencyHeader(idempotencyKey), Body: body,
	})
}

// Lookup returns the current state of the payment, which may belong to another order.
func (p *Payments) Lookup(ctx context.Context, paymentKey string) (Payment, error) {
	return p.sendRequest(ctx, provider.Request{Method: http.MethodGet, Path: buildPaymentPath(paymentKey)})
}

// CancelRequest is the body of a cancellation.
type CancelRequest struct {
	// Reason is truncated to MaxCancelReason characters.
	Reason string `json:"cancelReason"`
	// Amount is the amount to refund. Nil cancels the whole payment, which a virtual account without a deposit
	// requires.
	Amount *int64 `json:"cancelAmount,omitzero"`
	// TaxFreeAmount is the part of Amount that includes no VAT.
	TaxFreeAmount int64 `json:"taxFreeAmount,omitzero"`
	// RefundableAmount, if set, makes Toss reject the request unless it equals the payment's balance.
	RefundableAmount int64 `json:"refundableAmount,omitzero"`
}

// Cancel refunds all or part of a payment, and returns the updated payment.
func (p *Payments) Cancel(
	ctx context.Context, idempotencyKey, paymentKey string, body CancelRequest,
) (Payment, error) {
	body.Reason = truncateText(body.Reason, MaxCancelReason)
	return p.sendRequest(ctx, provider.Request{
		Method: http.MethodPost, Path: buildPaymentPath(paymentKey) + "/cancel",
		Header: newIdempotencyHeader(idempotencyKey), Body: body,
	})
}

func buildPaymentPath(paymentKey string) string {
	return "/v1/payments/" + provider.EscapePathSegment(paymentKey)
}

func (p *Payments) sendRequest(ctx context.Context, request provider.Request) (Payment, error) {
	var payment Payment
	request.Response = &payment
	request.IsComplete = func() bool { return payment.OrderID != "" && payment.Status != "" }
	if err := p.Do(ctx, request); err != nil {
		return Payment{}, err
	}
	return payment, nil
}
