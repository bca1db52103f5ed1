package load

import (
	"time"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/order"
)

// Operation identifies a kind of request.
type Operation string

// The operations of a basic lifecycle, the further ones on order-api, and those on order-internal-api.
const (
	Place    Operation = "place"
	Get      Operation = "get"
	Accept   Operation = "accept"
	Ready    Operation = "ready"
	Dispatch Operation = "dispatch"
	Complete Operation = "complete"
	Cancel   Operation = "cancel"
	Refund   Operation = "refund"

	Revise              Operation = "revise"
	Assign              Operation = "assign"
	Delay               Operation = "delay"
	Substitute          Operation = "substitute"
	RequestCancellation Operation = "request-cancellation"
	ApproveCancellation Operation = "approve-cancellation"
	RejectCancellation  Operation = "reject-cancellation"
	FailDelivery        Operation = "fail-delivery"
	PreviewRefund       Operation = "preview-refund"
	SettleRefund        Operation = "settle-refund"

	ShopPage     Operation = "shop"
	CustomerPage Operation = "customer"
	ReadOne      Operation = "order"
	ReadBatch    Operation = "batch"
)

// operations lists every Operation in the order of the report's rows.
var operations = []Operation{
	Place, Get, Accept, Ready, Dispatch, Complete, Cancel, Refund,
	Revise, Assign, Delay, Substitute, RequestCancellation, ApproveCancellation, RejectCancellation, FailDelivery,
	PreviewRefund, SettleRefund,
	ShopPage, CustomerPage, ReadOne, ReadBatch,
}

// lifecyclePlan holds the requests planned for one order, which ends completed or cancelled unless its payment fails.
type lifecyclePlan struct {
	Key     string
	Details orderapi.CreateOrderRequest
	// CancelsImmediately makes the customer cancel without waiting for the payment. Steps is then empty.
	CancelsImmediately bool
	// ReleaseDelay is the time from the first Place request to the release of a scheduled order, and otherwise zero.
	ReleaseDelay time.Duration
	// CourierID is the subject of the delivery role and of an Assign step. If it is empty, actorName is used.
	CourierID string
	// Steps are executed once the order is paid. Those of roles other than the customer also wait for its release.
	Steps []lifecycleStep
}

// lifecycleStep is one request in an order's lifecycle.
type lifecycleStep struct {
	Operation Operation
	Role      order.Role
	// Key is the idempotency key of a Place, a Refund or a Substitute.
	Key    string
	Cancel orderapi.CancelRequest
	// Refund is the body of a Refund or a PreviewRefund.
	Refund       orderapi.RefundRequest
	Revision     orderapi.Destination
	Substitution orderapi.SubstitutionRequest
	// Reason is the reason of a RequestCancellation or a FailDelivery.
	Reason api.Reason
	// RacesWithPayment marks the cancellation of a pending order, which is rejected if the payment fails first.
	RacesWithPayment bool
}

// isExpectedConflict reports whether err is the wrong_status rejection that RacesWithPayment allows.
func (s lifecycleStep) isExpectedConflict(err error) bool {
	return s.RacesWithPayment && client.GetProblem(err).Code == "wrong_status"
}

// generateBasicPlan returns a plan of BasicLifecycle, for an order from GenerateMixedOrder. About 10% of the plans
// include a cancellation, and about 10% a partial refund. The sequence of random draws must not change, so that a seed
// produces the same requests as in earlier releases.
func (g *Generator) generateBasicPlan() lifecyclePlan {
	plan := lifecyclePlan{Details: g.GenerateMixedOrder(), Key: g.GenerateKey(), CancelsImmediately: g.drawChance(2)}
	if !plan.CancelsImmediately {
		plan.Steps = g.generateBasicSteps(&plan.Details)
	}
	return plan
}

func (g *Generator) generateBasicSteps(details *orderapi.CreateOrderRequest) []lifecycleStep {
	if step, isCancelled := g.drawEarlyCancellation(); isCancelled {
		return []lifecycleStep{step}
	}
	steps := []lifecycleStep{{Operation: Accept, Role: order.RoleShop}}
	// Refund a line only if the order has other lines, so that the later refund by amount cannot exceed the balance.
	if len(details.Lines) > 1 && g.drawChance(6) {
		steps = append(steps, g.newRefundStep(order.RoleShop, g.generateLineRefund(details)))
	}
	if g.drawChance(2) {
		return append(steps, newCancelStep(order.RoleShop, "sold_out"))
	}
	steps = append(steps, g.generateFulfillmentSteps(details)...)
	if g.drawChance(5) {
		steps = append(steps, g.newRefundStep(order.RoleSupport, g.generateAmountRefund(details)))
	}
	if g.drawChance(2) {
		steps = append(steps, newCancelStep(order.RoleSupport, "customer_request"))
	}
	return steps
}

// drawEarlyCancellation returns a cancellation that precedes the acceptance, and whether the order has one.
func (g *Generator) drawEarlyCancellation() (lifecycleStep, bool) {
	if g.drawChance(2) {
		return customerCancelStep, true
	}
	if g.drawChance(2) {
		return newCancelStep(order.RoleShop, pickRandom(g, "too_busy", "shop_closed")), true
	}
	return lifecycleStep{}, false
}

// generateFulfillmentSteps returns the steps of an accepted order. The last one is Complete.
func (g *Generator) generateFulfillmentSteps(details *orderapi.CreateOrderRequest) (steps []lifecycleStep) {
	if details.Fulfillment.Type == api.FulfillmentTypePickup || g.drawChance(50) {
		steps = append(steps, lifecycleStep{Operation: Ready, Role: order.RoleShop})
	}
	if details.Fulfillment.Type == api.FulfillmentTypePickup {
		return append(steps, lifecycleStep{Operation: Complete, Role: order.RoleShop})
	}
	return append(steps,
		lifecycleStep{Operation: Dispatch, Role: order.RoleDelivery},
		lifecycleStep{Operation: Complete, Role: order.RoleDelivery})
}

func (g *Generator) generateLineRefund(details *orderapi.CreateOrderRequest) orderapi.RefundRequest {
	line := api.RefundedLine{Index: g.random.IntN(len(details.Lines)), Quantity: 1}
	return orderapi.RefundRequest{Lines: []api.RefundedLine{line}, Reason: "sold_out"}
}

func (g *Generator) generateAmountRefund(details *orderapi.CreateOrderRequest) orderapi.RefundRequest {
	return orderapi.RefundRequest{Amount: min(api.Won(100+g.random.IntN(900)), sumTotal(*details)), Reason: "other"}
}

var customerCancelStep = newCancelStep(order.RoleCustomer, "customer_request")

func newCancelStep(role order.Role, reason api.Reason) lifecycleStep {
	return lifecycleStep{Operation: Cancel, Role: role, Cancel: orderapi.CancelRequest{Reason: reason}}
}

func (g *Generator) newRefundStep(role order.Role, request orderapi.RefundRequest) lifecycleStep {
	return lifecycleStep{Operation: Refund, Role: role, Key: g.GenerateKey(), Refund: request}
}
