package order

import (
	"strconv"
	"time"
)

// Provider identifies an external system that processes an order's payments, benefits or receipts.
type Provider string

// The providers.
const (
	ProviderPayments Provider = "payments"
	ProviderBenefits Provider = "benefits"
	ProviderReceipts Provider = "receipts"
)

// RequestKind is the operation of a provider request. Its values are stored, and are part of idempotency keys.
type RequestKind string

// The request kinds.
const (
	HoldBenefits        RequestKind = "hold"
	CommitBenefits      RequestKind = "commit"
	ReleaseBenefits     RequestKind = "release"
	ReturnBenefits      RequestKind = "give-back"
	ConfirmPayment      RequestKind = "confirm"
	ReturnPayment       RequestKind = "refund"
	CloseVirtualAccount RequestKind = "close-account"
	IssueReceipt        RequestKind = "issue"
	CancelReceipt       RequestKind = "void"
)

// successEventTypes maps each request kind to the event that records its success.
var successEventTypes = map[RequestKind]EventType{
	HoldBenefits:        EventBenefitsHeld,
	CommitBenefits:      EventBenefitsCommitted,
	ReleaseBenefits:     EventBenefitsReleased,
	ReturnBenefits:      EventBenefitsReturned,
	ConfirmPayment:      EventPaymentCharged,
	ReturnPayment:       EventPaymentReturned,
	CloseVirtualAccount: EventVirtualAccountClosed,
	IssueReceipt:        EventReceiptIssued,
	CancelReceipt:       EventReceiptCancelled,
}

// ProviderRequest is a request to a provider. It is stored, as JSON, before it is sent, and is retried until it has
// a final result. Its times are wall-clock times.
type ProviderRequest struct {
	Kind    RequestKind `json:"kind"`
	Key     string      `json:"key"`
	Amount  Won         `json:"amount,omitzero"`
	VAT     Won         `json:"vat,omitzero"`
	TaxFree Won         `json:"tax_free,omitzero"`
	Coupon  bool        `json:"coupon,omitzero"`

	RecordedAt  time.Time `json:"recorded_at"`
	LeasedUntil time.Time `json:"leased_until,omitzero"`
	// RetiredKeyCount is the number of idempotency keys that were replaced because they replay an error.
	RetiredKeyCount int `json:"retired_key_count,omitzero"`
	// HasConflict marks a confirmation that has found the payment charged while another order confirms it too.
	HasConflict bool `json:"has_conflict,omitzero"`

	// IsRetry is set by AcquireLease if an earlier attempt may have reached the provider.
	IsRetry bool `json:"-"`
}

// GetIdempotencyKey returns the key that the current attempt sends to the provider.
func (r ProviderRequest) GetIdempotencyKey() string {
	if r.RetiredKeyCount == 0 {
		return r.Key
	}
	return r.Key + "-" + strconv.Itoa(r.RetiredKeyCount)
}

// GetProvider returns the provider that receives the request.
func (r ProviderRequest) GetProvider() Provider {
	return eventDefinitions[successEventTypes[r.Kind]].provider
}

// newSuccessPayload returns the payload of the event that records result as the success of r.
func (r ProviderRequest) newSuccessPayload(result ProviderResult) EventPayload {
	switch r.Kind {
	case HoldBenefits:
		return BenefitsHeldPayload{Amount: r.Amount}
	case CommitBenefits:
		return BenefitsCommittedPayload{Amount: r.Amount}
	case ReleaseBenefits:
		return BenefitsReleasedPayload{Amount: r.Amount, IncludesCoupon: r.Coupon}
	case ReturnBenefits:
		return BenefitsReturnedPayload{Amount: r.Amount, IncludesCoupon: r.Coupon}
	case ConfirmPayment:
		return PaymentChargedPayload{
			Amount: r.Amount, ReceiptKey: result.ReceiptKey, Method: result.Method,
			RefundsOnlyInFull: result.RefundsOnlyInFull,
		}
	case ReturnPayment:
		return PaymentReturnedPayload{Amount: r.Amount}
	case CloseVirtualAccount:
		return VirtualAccountClosedPayload{Amount: r.Amount}
	case IssueReceipt, CancelReceipt:
		return ReceiptEntryPayload{Amount: r.Amount, VAT: r.VAT, TaxFree: r.TaxFree, Key: result.ReceiptKey}
	default:
		panic("unknown request kind " + r.Kind)
	}
}

// ProviderResult is the final result of a provider request.
type ProviderResult struct {
	// RejectionCode is the provider's code for a rejection. It is empty if the request succeeded.
	RejectionCode string
	// Reason, if set, fails a pending order. A confirmation can have one although the payment was charged.
	Reason     Reason
	ReceiptKey string
	// Method is the payment method that the gateway reports for a confirmation, or empty if it reports none.
	Method Method
	// RefundsOnlyInFull means that the gateway cannot return a part of the confirmed payment.
	RefundsOnlyInFull bool
	// OpenedVirtualAccount means that a confirmation charged nothing, and left an account open for a deposit.
	OpenedVirtualAccount bool
}

// HasWorkFor reports whether a request to provider is pending or needed.
func (o *Order) HasWorkFor(provider Provider, policy Policy) bool {
	_, found := o.findNextRequest(provider, policy)
	return found
}

// RecordResult records the result of request. It does nothing if request is no longer pending.
func (o *Order) RecordResult(request ProviderRequest, result ProviderResult, now time.Time) {
	wasPending := o.removePendingRequest(request)
	if !wasPending {
		return
	}
	command := CommandContext{Actor: System, At: now}
	switch {
	case result.OpenedVirtualAccount:
		o.recordEvent(command, EventVirtualAccountOpened, VirtualAccountOpenedPayload{Amount: request.Amount})
	case result.RejectionCode == "":
		o.recordEvent(command, successEventTypes[request.Kind], request.newSuccessPayload(result))
	case request.Kind != HoldBenefits && request.Kind != ConfirmPayment:
		rejection := Rejection{Provider: request.GetProvider(), Code: result.RejectionCode}
		payload := ProviderRejectedPayload{Amount: request.Amount, Rejection: rejection}
		o.recordEvent(command, EventProviderRejected, payload)
	}
	if result.Reason != "" && o.Status == Pending {
		o.recordFailure(command, result.Reason)
	}
	o.confirmIfPaid(command)
}

// FindPendingRequest returns the request to provider that has no final result yet, and whether there is one.
func (o *Order) FindPendingRequest(provider Provider) (ProviderRequest, bool) {
	for _, request := range o.PendingRequests {
		if request.GetProvider() == provider {
			return request, true
		}
	}
	return ProviderRequest{}, false
}

// findNextRequest returns the pending request to provider, or else the next one that the order needs.
// The request is valid only if the second result is true.
func (o *Order) findNextRequest(provider Provider, policy Policy) (ProviderRequest, bool) {
	if request, found := o.FindPendingRequest(provider); found {
		return request, true
	}
	switch provider {
	case ProviderBenefits:
		return o.planBenefitsRequest()
	case ProviderPayments:
		return o.planPaymentsRequest()
	case ProviderReceipts:
		return o.planReceiptRequest(policy)
	default:
		return ProviderRequest{}, false
	}
}

func (o *Order) removePendingRequest(request ProviderRequest) (wasPending bool) {
	previousCount := len(o.PendingRequests)
	o.PendingRequests = cloneWithout(o.PendingRequests, func(pending ProviderRequest) bool {
		return pending.Key == request.Key
	})
	return len(o.PendingRequests) < previousCount
}
