package sandbox

import (
	"cmp"
	"net/http"
	"strconv"
)

// The routes in this file show and change payments outside Toss's API, as the merchant's dashboard and
// the customer's bank do. Faults and the error prefixes of payment keys do not apply to them.

// paymentPageSize is the maximum number of payments in one response of GET /payments.
const paymentPageSize = 1000

// PaymentRecord is the gateway's view of one payment.
type PaymentRecord struct {
	PaymentKey string `json:"payment_key"`
	// OrderID is the orderId of the confirmation.
	OrderID string `json:"order_id"`
	// Status is Toss's, such as DONE or PARTIAL_CANCELED.
	Status string `json:"status"`
	// Charged and Refunded are in won. Both are 0 for a declined payment or a virtual account with no deposit.
	Charged  int64 `json:"charged"`
	Refunded int64 `json:"refunded"`
}

type paymentPage struct {
	Payments []PaymentRecord `json:"payments"`
	// NextCursor is 0 on the last page.
	NextCursor int `json:"next_cursor,omitzero"`
}

type dashboardCancelRequest struct {
	Amount int64 `json:"amount"`
}

// listPayments serves GET /payments: one page of all payments, in order of creation.
func listPayments(tx *transaction, r request) response {
	cursor, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("cursor"), "0"))
	if err != nil || cursor < 0 {
		return respondInvalid("cursor must be the next_cursor of the previous page.")
	}
	paymentKeys, hasMore := tx.listPaymentKeys(cursor, paymentPageSize)
	var page paymentPage
	for _, paymentKey := range paymentKeys {
		payment, _ := loadPayment(tx, paymentKey)
		record := PaymentRecord{PaymentKey: paymentKey, OrderID: payment.OrderID, Status: payment.Status}
		if payment.isCharged() {
			record.Charged, record.Refunded = payment.TotalAmount, payment.TotalAmount-payment.BalanceAmount
		}
		page.Payments = append(page.Payments, record)
	}
	if hasMore {
		page.NextCursor = cursor + len(paymentKeys)
	}
	return respondOK(page)
}

// cancelOnDashboard serves POST /payments/{key}/cancel.
func cancelOnDashboard(tx *transaction, r request) response {
	var body dashboardCancelRequest
	if r.decodeStrict(&body) != nil || body.Amount <= 0 {
		return respondInvalid(`Send {"amount":…} with an amount above zero.`)
	}
	payment, found := loadPayment(tx, r.PathValue("key"))
	if !found {
		return rejectUnknownPayment()
	}
	cancellation := cancelRequest{Reason: "Cancelled on the dashboard", Amount: &body.Amount}
	if rejection, rejected := checkCancellation(payment, cancellation); rejected {
		return rejection
	}
	return respondOK(applyCancellation(tx, payment, cancellation))
}

// depositToVirtualAccount serves POST /payments/{key}/deposit.
func depositToVirtualAccount(tx *transaction, r request) response {
	payment, found := loadPayment(tx, r.PathValue("key"))
	if !found {
		return rejectUnknownPayment()
	}
	if payment.Status != statusWaitingForDeposit {
		return respondError(http.StatusConflict, "not_waiting_for_deposit",
			"The payment's status is "+payment.Status+", not "+statusWaitingForDeposit+".")
	}
	return respondOK(chargePayment(tx, payment))
}
