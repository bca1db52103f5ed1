package load

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
)

var basicStepNames = []string{
	"accept by shop", "ready by shop", "dispatch by delivery", "complete by shop", "complete by delivery",
	"cancel by customer", "cancel by shop", "cancel by support", "refund by shop", "refund by support",
}

func TestGenerator_PlansOnlyValidTransitions(t *testing.T) {
	t.Parallel()
	require.ElementsMatch(t, basicStepNames, applyGeneratedPlans(t, (*Generator).generateBasicPlan))
	require.ElementsMatch(t, slices.Concat(basicStepNames, []string{
		"revise by customer", "assign by dispatcher", "delay by shop", "substitute by shop",
		"request-cancellation by customer", "approve-cancellation by shop", "reject-cancellation by shop",
		"fail-delivery by delivery", "preview-refund by shop", "preview-refund by support", "settle-refund by support",
	}), applyGeneratedPlans(t, (*Generator).generateRealisticPlan))
}

// applyGeneratedPlans applies plans from generatePlan to placed orders, and returns the names of the distinct steps.
func applyGeneratedPlans(t *testing.T, generatePlan func(*Generator) lifecyclePlan) []string {
	t.Helper()
	policy, now := order.Policy{CancellationPeriod: time.Hour}, time.Now()
	seen := map[string]bool{}
	for _, shape := range []Shape{{}, {LineCount: 1}, {LineCount: 2}} {
		g := NewGenerator(1, shape)
		for range 10_000 {
			plan := generatePlan(g)
			placed := order.Event{Version: 1, Type: order.EventPlaced, At: now}
			o := order.Replay(0, *orderrequest.ToDetails(plan.Details), []order.Event{placed})
			for _, step := range plan.Steps {
				command := order.CommandContext{Actor: order.Actor{Role: step.Role}, At: now}
				require.NoError(t, applyStep(o, step, command, policy), "%+v", plan)
				seen[string(step.Operation)+" by "+string(step.Role)] = true
			}
			require.True(t, plan.CancelsImmediately || o.Status == order.Completed || o.Status == order.Cancelled)
		}
	}
	return slices.Collect(maps.Keys(seen))
}

func applyStep(o *order.Order, step lifecycleStep, command order.CommandContext, policy order.Policy) error {
	switch step.Operation {
	case Accept:
		return o.Accept(command, prepMinutes)
	case Ready:
		return o.MarkReady(command)
	case Dispatch:
		return o.Dispatch(command)
	case Complete:
		return o.Complete(command, policy)
	case Cancel:
		return o.Cancel(command, orderrequest.ToCancelRequest(step.Cancel), policy)
	case Revise:
		return o.Revise(command, orderrequest.ToRevisionRequest(orderapi.RevisionRequest{Fulfillment: step.Revision}))
	case Assign:
		return o.AssignCourier(command, actorName)
	case Delay:
		return o.Delay(command, delayedPrepMinutes)
	case Substitute:
		return o.Substitute(command, step.Key, orderrequest.ToSubstitutionRequest(step.Substitution))
	case RequestCancellation:
		return o.RequestCancellation(command, order.Reason(step.Reason))
	case ApproveCancellation:
		return o.ApproveCancellation(command)
	case RejectCancellation:
		return o.RejectCancellation(command)
	case FailDelivery:
		return o.FailDelivery(command, order.Reason(step.Reason))
	case PreviewRefund:
		_, err := o.PreviewRefund(command, orderrequest.ToRefundRequest(step.Refund), policy)
		return err
	case SettleRefund:
		return o.SettleManualRefund(command, 0)
	default:
		return o.Refund(command, step.Key, orderrequest.ToRefundRequest(step.Refund), policy)
	}
}
