package sandbox

import (
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

func (c cancelRequest) isValid() bool {
	reasonLength := utf8.RuneCountInString(c.Reason)
	return reasonLength > 0 && reasonLength <= maxCancelReasonLength && (c.Amount == nil || *c.Amount > 0)
}

// getAmount returns the amount to cancel: cancelAmount, or the balance of payment if it is omitted.
func (c cancelRequest) getAmount(payment storedPayment) int64 {
	if c.Amount == nil {
		return payment.BalanceAmount
	}
	return *c.Amount
}

func (a refundAccount) isComplete() bool {
	return a.Bank != "" && a.AccountNumber != "" && a.HolderName != ""
}

// cancelPayment serves POST /v1/payments/{key}/cancel.
func cancelPayment(tx *transaction, r request) response {
	payment, found := loadPayment(tx, r.PathValue("key"))
	if !found {
		return rejectUnknownPayment()
	}
	var body cancelRequest
	if json.Unmarshal(r.body, &body) != nil || !body.isValid() {
		return rejectInvalidRequest("Send a cancelReason of 1 to 200 characters, and a cancelAmount above 0 or none.")
	}
	if rejection, rejected := checkCancellation(payment, body); rejected {
		return rejection
	}
	switch {
	case strings.HasPrefix(payment.PaymentKey, PrefixNoRefund):
		return respondError(http.StatusForbidden, codeNotCancelablePayment, "This payment cannot be cancelled.")
	case payment.Method == methodVirtualAccount && payment.isCharged() && !body.RefundAccount.isComplete():
		return respondError(http.StatusBadRequest, codeInvalidRefundAccountInfo,
			"After the deposit, send refundReceiveAccount with bank, accountNumber and holderName.")
	case strings.HasPrefix(payment.PaymentKey, PrefixRefundFails) && !payment.RefundFailed:
		payment.RefundFailed = true
		payments.put(tx, payment.PaymentKey, payment)
		return respondError(http.StatusInternalServerError, codeFailedPartialRefund, "The refund failed at the bank.")
	}
	result := respondOK(applyCancellation(tx, payment, body))
	return injectError(result, selectPaymentMode(r, payment.PaymentKey), codeFailedRefundProcess)
}

// checkCancellation returns an error response if the status or balance of payment does not allow body.
func checkCancellation(payment storedPayment, body cancelRequest) (rejection response, rejected bool) {
	amount := body.getAmount(payment)
	switch {
	case payment.Status == statusCanceled:
		return respondError(http.StatusBadRequest, codeAlreadyCanceledPayment, "The balanceAmount is already 0."), true
	case payment.Status == statusAborted:
		return respondError(http.StatusForbidden, codeNotCancelablePayment,
			"An ABORTED payment cannot be cancelled."), true
	case body.RefundableAmount != nil && *body.RefundableAmount != payment.BalanceAmount:
		return respondError(http.StatusBadRequest, codeNotMatchesRefundableAmount,
			"The refundableAmount differs from the balanceAmount."), true
	case amount > payment.BalanceAmount:
		return respondError(http.StatusForbidden, codeNotCancelableAmount,
			"The amount exceeds the balanceAmount."), true
	case payment.Status == statusWaitingForDeposit && amount < payment.BalanceAmount:
		return respondError(http.StatusForbidden, codePartialRefundBeforeDeposit,
			"Before the deposit, only the whole amount can be cancelled."), true
	case !payment.IsPartialCancelable && amount < payment.BalanceAmount:
		return respondError(http.StatusForbidden, codeNotAllowedPartialRefund,
			"isPartialCancelable is false, so only the whole amount can be cancelled."), true
	case !isValidTaxFreeAmount(body.TaxFreeAmount, amount):
		return rejectTaxFreeAmount(), true
	}
	return response{}, false
}

// applyCancellation stores a cancellation that checkCancellation accepted, and returns the updated object.
// It records a refund in the ledger only if payment was charged.
func applyCancellation(tx *transaction, payment storedPayment, body cancelRequest) paymentObject {
	amount := body.getAmount(payment)
	payment.BalanceAmount -= amount
	payment.Status = statusPartialCanceled
	if payment.BalanceAmount == 0 {
		payment.Status = statusCanceled
	}
	payment.Cancels = append(payment.Cancels, cancelObject{
		TransactionKey: payment.OrderID + "-" + strconv.Itoa(len(payment.Cancels)+1),
		Amount:         amount,
		TaxFreeAmount:  body.TaxFreeAmount,
		Reason:         body.Reason,
		CanceledAt:     getSeoulTime(),
	})
	payments.put(tx, payment.PaymentKey, payment)
	if !payment.isCharged() {
		return payment.paymentObject
	}
	accounts.update(tx, payment.OrderID, func(orderAccount *account) {
		orderAccount.Refunded += amount
		orderAccount.RefundedTaxFree += body.TaxFreeAmount
		if payment.CashReceipt != nil {
			orderAccount.Receipts = append(orderAccount.Receipts, receiptEntry{Receipt: Receipt{Amount: -amount}})
		}
	})
	updateStats(tx, func(stats *Stats) { stats.Refunded += amount })
	return payment.paymentObject
}
