package reconcile

import (
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/order"
)

// overdueAfter is how long after an order's last event its gateway request counts as in flight. It exceeds the 15
// minutes within which the processor resolves or parks a confirmation.
const overdueAfter = 20 * time.Minute

// comparisonResult is the result for one order. kind is empty if there is no finding.
type comparisonResult struct {
	kind                   Kind
	detail                 string
	isInFlight             bool
	recorded, gateway      Amounts
	refundedOutsideGateway order.Won
}

// compareOrder compares o with gateway, the amounts of its payment. now is the business time.
func compareOrder(o *order.Order, gateway Amounts, policy order.Policy, now time.Time) comparisonResult {
	recorded := Amounts{Charged: o.Saga.Charged, Refunded: o.Saga.GetGatewayReturned()}
	if recorded.Charged == 0 && gateway.Charged == gateway.Refunded {
		gateway = Amounts{} // A closed virtual account and a manually returned charge have no recorded charge.
	}
	result := comparisonResult{
		recorded: recorded, gateway: gateway, refundedOutsideGateway: o.Saga.ReturnedOutsideGateway,
	}
	hasWork := o.Status == order.Pending || o.HasWorkFor(order.ProviderPayments, policy)
	rejectionCode := o.GetRejectionCode(order.ProviderPayments)
	switch {
	case gateway == recorded && !hasWork:
		return result
	case hasWork && rejectionCode != "":
		result.kind, result.detail = Unresolved, "a request was rejected with "+rejectionCode+"; "
	case hasWork && now.Sub(o.GetUpdatedAt()) > overdueAfter:
		result.kind, result.detail = Unresolved, fmt.Sprintf("a request is pending for over %s; ", overdueAfter)
	case hasWork && isExplainedByPendingWork(o, recorded, gateway):
		result.isInFlight = true
		return result
	case gateway.Charged != recorded.Charged:
		result.kind = ChargeDiffers
	default:
		result.kind = RefundsDiffer
	}
	result.detail += fmt.Sprintf("the order has %d won charged and %d refunded, and the gateway %d and %d",
		recorded.Charged, recorded.Refunded, gateway.Charged, gateway.Refunded)
	return result
}

// isExplainedByPendingWork reports whether the gateway requests that o still needs can turn recorded into gateway.
func isExplainedByPendingWork(o *order.Order, recorded, gateway Amounts) bool {
	if recorded.Charged == 0 {
		return gateway.Charged == 0 || gateway.Charged == o.GetGatewayPayment().Amount
	}
	granted := o.SumRefunds().Gateway
	if o.Status == order.Cancelled || o.Status == order.Failed || o.Saga.RefundsOnlyInFull {
		granted = recorded.Charged
	}
	return gateway.Charged == recorded.Charged &&
		gateway.Refunded >= recorded.Refunded && gateway.Refunded <= granted-o.Saga.ReturnedOutsideGateway
}
