package faults

import (
	"math/rand/v2"
	"strings"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

// paymentScenario is what the clients do with an order's gateway payment besides placing the order.
type paymentScenario int

const (
	noScenario paymentScenario = iota
	// sharedPayment places two orders with one payment key and gateway_order_id at the same time.
	sharedPayment
	// dashboardWhilePending refunds a part on the dashboard before the processor is likely to record the charge.
	dashboardWhilePending
	// dashboardAfterPlacement refunds on the dashboard once the order is placed, and again once it is completed.
	dashboardAfterPlacement
)

// assignPaymentScenario returns a random scenario, and may give the payment key in details a prefix that triggers a
// sandbox fault. It skips orders with points or a coupon, which can fail before the gateway is called.
func assignPaymentScenario(random *rand.Rand, details *orderapi.CreateOrderRequest) paymentScenario {
	payment := &details.Payments[0]
	hasOnlyGatewayPayment := payment.PaymentKey != "" && len(details.Payments) == 1 && details.Coupon == nil
	if !hasOnlyGatewayPayment || strings.HasPrefix(payment.PaymentKey, sandbox.PrefixDeclined) {
		return noScenario
	}
	setKeyPrefix := func(prefixes ...string) {
		payment.PaymentKey = pickRandom(random, prefixes) + payment.GatewayOrderID
	}
	switch roll := random.IntN(100); {
	case roll < 15:
		return dashboardAfterPlacement
	case roll < 17:
		// The sandbox charges a late payment after the processor's request has timed out.
		setKeyPrefix(sandbox.PrefixLate)
		return dashboardWhilePending
	case roll < 20:
		return sharedPayment
	case roll < 23:
		setKeyPrefix(sandbox.PrefixErrorReplayed, sandbox.PrefixErrorOnce, sandbox.PrefixLost)
		return sharedPayment
	case roll < 38:
		setKeyPrefix(sandbox.PrefixErrorReplayed, sandbox.PrefixErrorOnce,
			sandbox.PrefixVirtualAccount, sandbox.PrefixRefundFails, sandbox.PrefixNoRefund)
	case roll < 50: // The short run requires each of these, so they must be frequent enough for its minimum size.
		setKeyPrefix(sandbox.PrefixErrorReplayed, sandbox.PrefixErrorOnce, sandbox.PrefixVirtualAccount)
	}
	return noScenario
}

// listFailureReasons returns the reasons with which an order may fail. An empty list means that it must not fail.
func listFailureReasons(details orderapi.CreateOrderRequest, scenario paymentScenario) []string {
	var reasons []string
	if scenario == sharedPayment {
		reasons = append(reasons, paymentMismatch)
	}
	for _, payment := range details.Payments {
		switch {
		case payment.Method == api.PaymentMethodPoints:
			reasons = append(reasons, "insufficient_points")
		case strings.HasPrefix(payment.PaymentKey, sandbox.PrefixDeclined), scenario == dashboardWhilePending:
			reasons = append(reasons, "payment_declined")
		case strings.HasPrefix(payment.PaymentKey, sandbox.PrefixVirtualAccount):
			reasons = append(reasons, "payment_method_unsupported")
		}
	}
	return reasons
}
