package sandbox

import (
	"net/http"
	"regexp"
	"time"
)

// This file is the sandbox's own description of Toss's protocol. It shares nothing with the client in
// internal/provider/toss, so that a wrong JSON tag, code or limit on either side fails a test.

const (
	codeAlreadyCanceledPayment     = "ALREADY_CANCELED_PAYMENT"
	codeAlreadyProcessedPayment    = "ALREADY_PROCESSED_PAYMENT"
	codeBelowMinimumAmount         = "BELOW_MINIMUM_AMOUNT"
	codeCommonError                = "COMMON_ERROR"
	codeDuplicatedOrderID          = "DUPLICATED_ORDER_ID"
	codeFailedPartialRefund        = "FAILED_PARTIAL_REFUND"
	codeFailedRefundProcess        = "FAILED_REFUND_PROCESS"
	codeInvalidCashReceiptInfo     = "INVALID_CASH_RECEIPT_INFO"
	codeInvalidIdempotencyKey      = "INVALID_IDEMPOTENCY_KEY"
	codeInvalidRefundAccountInfo   = "INVALID_REFUND_ACCOUNT_INFO"
	codeInvalidRequest             = "INVALID_REQUEST"
	codeNotAllowedPartialRefund    = "NOT_ALLOWED_PARTIAL_REFUND"
	codeNotCancelableAmount        = "NOT_CANCELABLE_AMOUNT"
	codeNotCancelablePayment       = "NOT_CANCELABLE_PAYMENT"
	codeNotFoundCashReceipt        = "NOT_FOUND_CASH_RECEIPT"
	codeNotFoundPayment            = "NOT_FOUND_PAYMENT"
	codeNotMatchesRefundableAmount = "NOT_MATCHES_REFUNDABLE_AMOUNT"
	codePartialRefundBeforeDeposit = "NOT_ALLOWED_PARTIAL_REFUND_WAITING_DEPOSIT"
	codeRejectCardPayment          = "REJECT_CARD_PAYMENT"
	codeRequestProcessing          = "IDEMPOTENT_REQUEST_PROCESSING"
	codeUnauthorizedKey            = "UNAUTHORIZED_KEY"
)

const (
	statusWaitingForDeposit = "WAITING_FOR_DEPOSIT"
	statusDone              = "DONE"
	statusPartialCanceled   = "PARTIAL_CANCELED"
	statusCanceled          = "CANCELED"
	statusAborted           = "ABORTED"

	methodCard           = "카드"
	methodTransfer       = "계좌이체"
	methodVirtualAccount = "가상계좌"

	typeIncomeDeduction = "소득공제"
	typeBusinessExpense = "지출증빙"

	transactionConfirm = "CONFIRM"
	transactionCancel  = "CANCEL"

	issueInProgress = "IN_PROGRESS"
	issueCompleted  = "COMPLETED"
	issueFailed     = "FAILED"
)

// Lengths are in characters, and amounts in won.
const (
	maxPaymentKeyLength     = 200
	maxCancelReasonLength   = 200
	maxOrderNameLength      = 100
	maxIdempotencyKeyLength = 300

	minCardAmount     = 100
	minTransferAmount = 200

	idempotencyKeyLifetime = 15 * 24 * time.Hour
)

var (
	orderIDPattern = regexp.MustCompile(`^[\w-]{6,64}$`)
	seoulZone      = time.FixedZone("KST", 9*60*60)
)

type confirmRequest struct {
	PaymentKey string `json:"paymentKey"`
	OrderID    string `json:"orderId"`
	Amount     int64  `json:"amount"`
}

type cancelRequest struct {
	Reason string `json:"cancelReason"`
	// Amount is nil to cancel the whole balance.
	Amount        *int64 `json:"cancelAmount"`
	TaxFreeAmount int64  `json:"taxFreeAmount"`
	// RefundableAmount, if set, must equal the balance before the cancellation.
	RefundableAmount *int64        `json:"refundableAmount"`
	RefundAccount    refundAccount `json:"refundReceiveAccount"`
}

type refundAccount struct {
	Bank          string `json:"bank"`
	AccountNumber string `json:"accountNumber"`
	HolderName    string `json:"holderName"`
}

// paymentObject omits Toss's taxFreeAmount: the checkout sets it in the payment window, which the sandbox lacks.
type paymentObject struct {
	PaymentKey          string `json:"paymentKey"`
	OrderID             string `json:"orderId"`
	Status              string `json:"status"`
	Method              string `json:"method"`
	TotalAmount         int64  `json:"totalAmount"`
	BalanceAmount       int64  `json:"balanceAmount"`
	IsPartialCancelable bool   `json:"isPartialCancelable"`
	// ApprovedAt is nil until the payment is charged, and in older journals.
	ApprovedAt  *time.Time             `json:"approvedAt"`
	Cancels     []cancelObject         `json:"cancels"`
	CashReceipt *attachedReceiptObject `json:"cashReceipt"`
	Failure     *failureObject         `json:"failure"`
}

type cancelObject struct {
	TransactionKey string    `json:"transactionKey"`
	Amount         int64     `json:"cancelAmount"`
	TaxFreeAmount  int64     `json:"taxFreeAmount"`
	Reason         string    `json:"cancelReason"`
	CanceledAt     time.Time `json:"canceledAt"`
}

type attachedReceiptObject struct {
	ReceiptKey  string `json:"receiptKey"`
	Type        string `json:"type"`
	Amount      int64  `json:"amount"`
	IssueNumber string `json:"issueNumber"`
	ReceiptURL  string `json:"receiptUrl"`
}

type failureObject struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type issueReceiptRequest struct {
	OrderID        string `json:"orderId"`
	OrderName      string `json:"orderName"`
	Amount         int64  `json:"amount"`
	TaxFreeAmount  int64  `json:"taxFreeAmount"`
	Type           string `json:"type"`
	IdentityNumber string `json:"customerIdentityNumber"`
}

type cancelReceiptRequest struct {
	// Amount is nil to cancel the whole balance, including its tax-free part.
	Amount        *int64 `json:"amount"`
	TaxFreeAmount int64  `json:"taxFreeAmount"`
}

type receiptObject struct {
	ReceiptKey      string         `json:"receiptKey"`
	OrderID         string         `json:"orderId"`
	OrderName       string         `json:"orderName"`
	Type            string         `json:"type"`
	IssueNumber     string         `json:"issueNumber"`
	ReceiptURL      string         `json:"receiptUrl"`
	TransactionType string         `json:"transactionType"`
	Amount          int64          `json:"amount"`
	TaxFreeAmount   int64          `json:"taxFreeAmount"`
	IssueStatus     string         `json:"issueStatus"`
	Failure         *failureObject `json:"failure"`
	RequestedAt     time.Time      `json:"requestedAt"`
}

type receiptPage struct {
	HasNext    bool            `json:"hasNext"`
	LastCursor int             `json:"lastCursor"`
	Data       []receiptObject `json:"data"`
}

// getSeoulTime returns the current time in the zone and precision of Toss's timestamps.
func getSeoulTime() time.Time { return time.Now().In(seoulZone).Truncate(time.Second) }

// isValidTaxFreeAmount reports whether taxFreeAmount can be a part of amount.
func isValidTaxFreeAmount(taxFreeAmount, amount int64) bool {
	return taxFreeAmount >= 0 && taxFreeAmount <= amount
}

func rejectTaxFreeAmount() response {
	return rejectInvalidRequest("The taxFreeAmount must be between 0 and the amount.")
}

func rejectInvalidRequest(message string) response {
	return respondError(http.StatusBadRequest, codeInvalidRequest, message)
}

func rejectUnknownPayment() response {
	return respondError(http.StatusNotFound, codeNotFoundPayment, "No payment has this paymentKey.")
}
