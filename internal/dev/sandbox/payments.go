package sandbox

import (
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// The prefix of a payment key selects the payment's behavior. Any other key is an approved card payment.
const (
	// PrefixDeclined is declined with REJECT_CARD_PAYMENT.
	PrefixDeclined = "declined_"
	// PrefixLost is charged, and the first response is dropped.
	PrefixLost = "lost_"
	// PrefixLate is charged shortly after the client disconnects. Until then a look-up does not find it.
	PrefixLate = "late_"
	// PrefixNoRefund is charged, and the API rejects every cancellation. The dashboard can cancel it.
	PrefixNoRefund = "norefund_"
	// PrefixNoPartial is charged with isPartialCancelable false: only its whole amount can be cancelled.
	PrefixNoPartial = "nopartial_"
	// PrefixReceipted is a bank transfer to which the gateway attaches a cash receipt itself.
	PrefixReceipted = "receipted_"
	// PrefixTransfer is a bank transfer with no attached cash receipt.
	PrefixTransfer = "transfer_"
	// PrefixVirtualAccount confirms as WAITING_FOR_DEPOSIT, and is charged by Client.DepositToVirtualAccount.
	// Before the deposit only a whole cancellation is accepted; after it, only one with refundReceiveAccount.
	PrefixVirtualAccount = "virtual_"
	// PrefixErrorReplayed applies ErrorReplayed to the payment's confirmation and to each cancellation.
	PrefixErrorReplayed = "error_replayed_"
	// PrefixErrorOnce applies ErrorOnce to the payment's confirmation and to each cancellation.
	PrefixErrorOnce = "error_once_"
	// PrefixRefundFails is charged. Its first valid cancellation has no effect and returns 500
	// FAILED_PARTIAL_REFUND, which that idempotency key replays. A cancellation under a new key succeeds.
	PrefixRefundFails = "refund_fails_"
)

const (
	// lateTimeout limits the wait for the client of a PrefixLate payment to disconnect.
	lateTimeout = time.Minute
	// lateDelay follows the disconnect, so that the client's look-up finds nothing.
	lateDelay = 500 * time.Millisecond
)

// storedPayment is a payment's journal record: Toss's object, and state that the API does not show.
type storedPayment struct {
	paymentObject
	// RefundFailed is set once a PrefixRefundFails payment has returned its error.
	RefundFailed bool `json:"refund_failed,omitzero"`
}

const payments table[storedPayment] = "payment"

// loadPayment returns the payment with paymentKey, and sets the fields that older journals lack.
func loadPayment(tx *transaction, paymentKey string) (storedPayment, bool) {
	payment, found := payments.get(tx, paymentKey)
	payment.PaymentKey = paymentKey
	payment.IsPartialCancelable = !strings.HasPrefix(paymentKey, PrefixNoPartial)
	return payment, found
}

// isCharged reports whether the customer's money was taken, whatever has been refunded since.
func (p storedPayment) isCharged() bool {
	if p.Method == methodVirtualAccount {
		return p.ApprovedAt != nil
	}
	return p.Status != statusAborted
}

func (c confirmRequest) isValid() bool {
	keyLength := utf8.RuneCountInString(c.PaymentKey)
	return keyLength > 0 && keyLength <= maxPaymentKeyLength && orderIDPattern.MatchString(c.OrderID) && c.Amount > 0
}

// confirmPayment serves POST /v1/payments/confirm.
func (s *Sandbox) confirmPayment(r request) response {
	var body confirmRequest
	isValid := json.Unmarshal(r.body, &body) == nil && body.isValid()
	isLate := isValid && strings.HasPrefix(body.PaymentKey, PrefixLate) && !s.isRepeatedConfirmation(r, body.PaymentKey)
	if isLate {
		s.sleep(lateTimeout, r.Context().Done())
		s.sleep(lateDelay, nil)
	}
	result := s.withIdempotency(func(tx *transaction, r request) response {
		if !isValid {
			return rejectInvalidRequest("Send a paymentKey of 1 to 200 characters, " +
				"an orderId of 6 to 64 letters, digits, - and _, and an amount above zero.")
		}
		return injectError(createPayment(tx, body), selectPaymentMode(r, body.PaymentKey), codeCommonError)
	})(r)
	result.dropped = result.dropped || isLate
	return result
}

// isRepeatedConfirmation reports whether paymentKey or the idempotency key of r is in the journal.
func (s *Sandbox) isRepeatedConfirmation(r request, paymentKey string) bool {
	var hasPayment, hasResponse bool
	err := s.journal.runTransaction(func(tx *transaction) {
		_, hasPayment = payments.get(tx, paymentKey)
		_, hasResponse = findStoredResponse(tx, r)
	})
	return err == nil && (hasPayment || hasResponse)
}

// selectPaymentMode returns the mode that the prefix of paymentKey selects, or else the provider's mode.
func selectPaymentMode(r request, paymentKey string) Mode {
	switch {
	case strings.HasPrefix(paymentKey, PrefixErrorReplayed):
		return ErrorReplayed
	case strings.HasPrefix(paymentKey, PrefixErrorOnce):
		return ErrorOnce
	default:
		return r.mode
	}
}

// selectMethod returns the payment method that the prefix of paymentKey selects, and its minimum amount.
func selectMethod(paymentKey string) (method string, minAmount int64) {
	switch {
	case strings.HasPrefix(paymentKey, PrefixReceipted), strings.HasPrefix(paymentKey, PrefixTransfer):
		return methodTransfer, minTransferAmount
	case strings.HasPrefix(paymentKey, PrefixVirtualAccount):
		return methodVirtualAccount, 1
	default:
		return methodCard, minCardAmount
	}
}

// createPayment stores the payment that body confirms, and charges it unless it is a virtual account.
func createPayment(tx *transaction, body confirmRequest) response {
	payment, exists := loadPayment(tx, body.PaymentKey)
	if exists && payment.Status != statusAborted {
		return respondError(http.StatusBadRequest, codeAlreadyProcessedPayment, "This paymentKey is already confirmed.")
	}
	method, minAmount := selectMethod(body.PaymentKey)
	payment.OrderID, payment.Method = body.OrderID, method
	payment.TotalAmount, payment.BalanceAmount = body.Amount, body.Amount

	orderAccount, _ := accounts.get(tx, body.OrderID)
	switch {
	case strings.HasPrefix(body.PaymentKey, PrefixDeclined):
		payment.Status = statusAborted
		payment.Failure = &failureObject{Code: codeRejectCardPayment, Message: "The card was declined."}
		if !exists {
			payments.put(tx, body.PaymentKey, payment)
		}
		return respondError(http.StatusForbidden, payment.Failure.Code, payment.Failure.Message)
	case orderAccount.Charged > 0 || orderAccount.HasVirtualAccount:
		return respondError(http.StatusBadRequest, codeDuplicatedOrderID, "This orderId has another payment.")
	case body.Amount < minAmount:
		return respondError(http.StatusBadRequest, codeBelowMinimumAmount,
			"The minimum amount is 100 won by card and 200 won by transfer.")
	case method == methodVirtualAccount:
		payment.Status = statusWaitingForDeposit
		orderAccount.HasVirtualAccount = true
		accounts.put(tx, body.OrderID, orderAccount)
		payments.put(tx, body.PaymentKey, payment)
		return respondOK(payment.paymentObject)
	}
	result := respondOK(chargePayment(tx, payment))
	result.dropped = strings.HasPrefix(body.PaymentKey, PrefixLost)
	return result
}

// chargePayment stores payment as DONE, adds its amount to the ledger of its orderId, and returns the updated object.
func chargePayment(tx *transaction, payment storedPayment) paymentObject {
	payment.Status, payment.ApprovedAt = statusDone, new(getSeoulTime())
	if strings.HasPrefix(payment.PaymentKey, PrefixReceipted) {
		payment.CashReceipt = &attachedReceiptObject{
			ReceiptKey: "attached-" + payment.OrderID, Type: typeIncomeDeduction, Amount: payment.TotalAmount,
		}
	}
	payments.put(tx, payment.PaymentKey, payment)
	accounts.update(tx, payment.OrderID, func(orderAccount *account) {
		orderAccount.Charged = payment.TotalAmount
		if payment.CashReceipt != nil {
			orderAccount.Receipts = append(orderAccount.Receipts,
				receiptEntry{Receipt: Receipt{Amount: payment.TotalAmount}})
		}
	})
	updateStats(tx, func(stats *Stats) {
		stats.Payments++
		stats.Charged += payment.TotalAmount
	})
	return payment.paymentObject
}

// lookUpPayment serves GET /v1/payments/{key}.
func lookUpPayment(tx *transaction, r request) response {
	payment, found := loadPayment(tx, r.PathValue("key"))
	if !found {
		return rejectUnknownPayment()
	}
	return respondOK(payment.paymentObject)
}
