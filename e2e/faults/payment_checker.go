package faults

import (
	"fmt"
	"slices"
	"sync"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

// The kinds of finding that paymentChecker reports.
const (
	chargeKept         = "a charge is kept without a placed order"
	chargeMissing      = "a placed order has no matching charge"
	paymentShared      = "two orders own one payment"
	paymentUnowned     = "every order of a payment failed with payment_mismatch"
	refundedTwice      = "a payment is refunded twice"
	refundMissing      = "a refund is not paid"
	virtualAccountOpen = "a virtual account is left open"
)

// paymentClaim is an order that references a payment key. Amounts are in won.
type paymentClaim struct {
	number, gatewayOrderID string
	amount                 int64
	// refunded is the gateway's part of the order's refunds. dashboardTotal is record.DashboardTotal.
	refunded, dashboardTotal                  int64
	wasConfirmed, hasRecordedCharge, isParked bool
	hasFailedWithMismatch                     bool
}

// paymentChecker checks amounts from the gateway's side: it starts from every payment that the gateway has,
// and looks for the orders that explain it.
type paymentChecker struct {
	mu          sync.Mutex
	claimsByKey map[string][]paymentClaim
}

func newPaymentChecker() *paymentChecker {
	return &paymentChecker{claimsByKey: map[string][]paymentClaim{}}
}

// addOrder registers the order's gateway payment, if it has one. It is safe for concurrent use.
func (c *paymentChecker) addOrder(r record, stored *storedOrder) {
	if r.Terms.PaymentKey == "" {
		return
	}
	balance := r.Terms.getBalances(stored.refunded).gateway
	claim := paymentClaim{
		number: r.Number, gatewayOrderID: r.Terms.GatewayOrderID, amount: r.Terms.Gateway,
		refunded: r.Terms.Gateway - balance, dashboardTotal: r.DashboardTotal,
		wasConfirmed: stored.wasConfirmed(), hasRecordedCharge: stored.hasEvent(paymentCharged),
		isParked:              stored.isPaymentParked,
		hasFailedWithMismatch: stored.getFailureReason() == paymentMismatch,
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.claimsByKey[r.Terms.PaymentKey] = append(c.claimsByKey[r.Terms.PaymentKey], claim)
}

// checkPayments reports each of payments that does not belong to exactly one placed order and has not been returned,
// each with a wrong refunded total, and each placed order without a payment. Money that the gateway has yet to
// return is accepted only if the order's payment work is parked and isAlertFiring.
func (c *paymentChecker) checkPayments(findings *findingSet, payments []sandbox.PaymentRecord, isAlertFiring bool) {
	paymentsByKey := make(map[string]sandbox.PaymentRecord, len(payments))
	for _, payment := range payments {
		paymentsByKey[payment.PaymentKey] = payment
		claims := c.claimsByKey[payment.PaymentKey]
		if kind := classifyPayment(payment, claims, isAlertFiring); kind != "" {
			findings.addFinding(kind, fmt.Errorf("the gateway has %+v for the orders %+v", payment, claims))
		}
	}
	for key, claims := range c.claimsByKey {
		payment := paymentsByKey[key]
		for _, claim := range claims {
			if claim.wasConfirmed && (payment.Charged != claim.amount || payment.OrderID != claim.gatewayOrderID) {
				findings.addFinding(chargeMissing, fmt.Errorf("the gateway has %+v for the order %+v", payment, claim))
			}
		}
	}
}

// classifyPayment returns the kind of finding for a payment and the orders that name it, or "" if it is correct.
func classifyPayment(payment sandbox.PaymentRecord, claims []paymentClaim, isAlertFiring bool) string {
	var ownerCount, mismatchCount int
	expectedRefunded, kindIfUnreturned := payment.Charged, chargeKept
	for _, claim := range claims {
		if claim.wasConfirmed || claim.hasRecordedCharge {
			ownerCount++
		}
		if claim.hasFailedWithMismatch {
			mismatchCount++
		}
		if claim.wasConfirmed {
			expectedRefunded, kindIfUnreturned = max(claim.refunded, claim.dashboardTotal), refundMissing
		}
	}
	isParked := slices.ContainsFunc(claims, func(claim paymentClaim) bool { return claim.isParked })
	switch {
	case ownerCount > 1:
		return paymentShared
	case payment.Status == "WAITING_FOR_DEPOSIT":
		return virtualAccountOpen
	case payment.Refunded > expectedRefunded:
		return refundedTwice
	case payment.Refunded < expectedRefunded && (!isParked || !isAlertFiring):
		return kindIfUnreturned
	case len(claims) > 1 && mismatchCount == len(claims):
		return paymentUnowned
	default:
		return ""
	}
}
