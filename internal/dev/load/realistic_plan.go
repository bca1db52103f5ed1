package load

import (
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
)

const courierCount = 3000

// generateRealisticPlan returns a plan of Lifecycle, for an order from GenerateRealisticOrder, in the shares that
// docs/load-testing.md lists.
func (g *Generator) generateRealisticPlan() lifecyclePlan {
	plan := lifecyclePlan{
		Details: g.GenerateRealisticOrder(), Key: g.GenerateKey(), CancelsImmediately: g.drawChance(2),
		CourierID: "load-r-" + strconv.Itoa(g.random.IntN(courierCount)),
	}
	if g.drawChance(5) {
		plan.ReleaseDelay = time.Duration(2000+g.random.IntN(2000)) * time.Millisecond
	}
	if plan.CancelsImmediately {
		return plan
	}
	plan.Steps = g.generateRealisticSteps(&plan.Details)
	if plan.hasManualFirstRefund() && g.drawChance(50) {
		plan.Steps = append(plan.Steps, lifecycleStep{Operation: SettleRefund, Role: order.RoleSupport})
	}
	return plan
}

// hasManualFirstRefund reports whether the refund at index 0 is certain to return a part of an external payment.
// A refund of the delivery fee is not, because a discount can reduce it to zero.
func (p lifecyclePlan) hasManualFirstRefund() bool {
	step, hasRefund := lo.Find(p.Steps, func(step lifecycleStep) bool {
		return slices.Contains([]Operation{Refund, Substitute, Cancel, ApproveCancellation}, step.Operation)
	})
	return hasRefund && !step.Refund.DeliveryFee && p.Details.Payments[0].Method == api.PaymentMethodExternal
}

func (g *Generator) generateRealisticSteps(details *orderapi.CreateOrderRequest) (steps []lifecycleStep) {
	isDelivery := details.Fulfillment.Type == api.FulfillmentTypeDelivery
	if isDelivery && g.drawChance(4) {
		steps = append(steps, g.generateRevisionStep(details))
	}
	if step, isCancelled := g.drawEarlyCancellation(); isCancelled {
		return append(steps, step)
	}
	steps = append(steps, lifecycleStep{Operation: Accept, Role: order.RoleShop})
	if isDelivery && g.drawChance(70) {
		steps = append(steps, lifecycleStep{Operation: Assign, Role: order.RoleDispatcher})
	}
	if g.drawChance(8) {
		steps = append(steps, lifecycleStep{Operation: Delay, Role: order.RoleShop})
	}
	soldOutSteps := g.generateSoldOutSteps(details)
	steps = append(steps, soldOutSteps...)

	request := lifecycleStep{Operation: RequestCancellation, Role: order.RoleCustomer, Reason: "customer_request"}
	switch percentile := g.random.IntN(100); {
	case percentile < 1:
		return append(steps, newCancelStep(order.RoleShop, "sold_out"))
	case percentile < 3:
		return append(steps, request, lifecycleStep{Operation: ApproveCancellation, Role: order.RoleShop})
	case percentile < 5:
		steps = append(steps, request, lifecycleStep{Operation: RejectCancellation, Role: order.RoleShop})
	}

	steps = append(steps, g.generateFulfillmentSteps(details)...)
	if isDelivery && g.drawChance(1) {
		reason := pickRandom(g, "customer_absent", "address_not_found")
		steps[len(steps)-1] = lifecycleStep{Operation: FailDelivery, Role: order.RoleDelivery, Reason: reason}
		return append(steps, newCancelStep(order.RoleSupport, "undeliverable"))
	}
	// After a sold-out unit, a refund by amount could exceed the balance.
	if len(soldOutSteps) == 0 {
		steps = append(steps, g.generateCompensationSteps(details)...)
	}
	if g.drawChance(1) {
		steps = append(steps, newCancelStep(order.RoleSupport, "customer_request"))
	}
	return steps
}

// generateRevisionStep returns a step in which the customer changes the note, or the address and the location.
func (g *Generator) generateRevisionStep(details *orderapi.CreateOrderRequest) lifecycleStep {
	revision := orderapi.Destination{Note: new("경비실에 맡겨 주세요")}
	if g.drawChance(50) {
		address := details.Fulfillment.Address + " 별관"
		revision = orderapi.Destination{Address: &address, Location: g.generateLocation()}
	}
	return lifecycleStep{Operation: Revise, Role: order.RoleCustomer, Revision: revision}
}

// generateSoldOutSteps returns the substitution of one unit with a cheaper one, the refund of one unit, or no steps.
// It refunds only if the order has another line, because the refund of the last unit cancels the order.
func (g *Generator) generateSoldOutSteps(details *orderapi.CreateOrderRequest) []lifecycleStep {
	switch percentile := g.random.IntN(100); {
	case percentile < 4:
		index := g.random.IntN(len(details.Lines))
		line := api.Line{
			MenuID: "m-substitute", Name: "대체 메뉴", UnitPrice: getUnitPrice(details.Lines[index]) * 4 / 5, Quantity: 1,
		}
		g.customizeLine(&line)
		return []lifecycleStep{{
			Operation: Substitute, Role: order.RoleShop, Key: g.GenerateKey(),
			Substitution: orderapi.SubstitutionRequest{Index: index, Quantity: 1, Line: line},
		}}
	case percentile < 9 && len(details.Lines) > 1:
		return g.newPreviewedRefundSteps(order.RoleShop, g.generateLineRefund(details))
	default:
		return nil
	}
}

// generateCompensationSteps returns support's refund of an amount or of all fees of a completed order, or no steps.
func (g *Generator) generateCompensationSteps(details *orderapi.CreateOrderRequest) []lifecycleStep {
	feeRefund := orderapi.RefundRequest{
		DeliveryFee: details.Fulfillment.Fee > 0, Fees: lo.Range(len(details.Fees)), Reason: "other",
	}
	switch percentile := g.random.IntN(100); {
	case percentile < 3:
		return []lifecycleStep{g.newRefundStep(order.RoleSupport, g.generateAmountRefund(details))}
	case percentile < 7 && (feeRefund.DeliveryFee || len(feeRefund.Fees) > 0):
		return g.newPreviewedRefundSteps(order.RoleSupport, feeRefund)
	default:
		return nil
	}
}

func (g *Generator) newPreviewedRefundSteps(role order.Role, request orderapi.RefundRequest) []lifecycleStep {
	return []lifecycleStep{{Operation: PreviewRefund, Role: role, Refund: request}, g.newRefundStep(role, request)}
}
