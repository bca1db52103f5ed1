package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/order"
)

// changeStep is a request that changes an order, and its expected effects.
type changeStep struct {
	role        order.Role
	route, body string
	eventType   string
	// notifications are those that the step adds, in the format of getNotifications.
	notifications []string
	checkOrder    func(t *testing.T, o api.Order)
}

const revisedAddress = "서울특별시 마포구 망원로 7"

var (
	revisionStep = changeStep{
		order.RoleCustomer, "revise", `{"fulfillment":{"address":"` + revisedAddress + `","note":"문 앞에 두세요"}}`,
		"order.revised", []string{"revised shop"},
		func(t *testing.T, o api.Order) {
			expected := api.Fulfillment{
				Type: api.FulfillmentTypeDelivery, Address: revisedAddress, Note: "문 앞에 두세요", Fee: 3000,
			}
			require.Equal(t, expected, o.Fulfillment)
		},
	}
	acceptanceStep = changeStep{
		order.RoleShop, "accept", `{"prep_minutes":20}`, "order.accepted", []string{"accepted customer"},
		func(t *testing.T, o api.Order) { require.Equal(t, new(20), o.PrepMinutes) },
	}
	delayStep = changeStep{
		order.RoleShop, "delay", `{"prep_minutes":35}`, "order.delayed", []string{"delayed customer"},
		func(t *testing.T, o api.Order) { require.Equal(t, new(35), o.PrepMinutes) },
	}
	substitutionStep = changeStep{
		order.RoleShop, "substitute", fullOrderSubstitution, "order.substituted", []string{"substituted customer"},
		func(t *testing.T, o api.Order) {
			expected := api.Substitution{Index: 1, Quantity: 1, SubstituteIndex: 2, Version: o.Version}
			require.Equal(t, []api.Substitution{expected}, o.Substitutions)
			require.Equal(t, "쌀 1kg", o.Lines[2].Name)
		},
	}
	cancellationRequestStep = changeStep{
		order.RoleCustomer, "cancellation-request", `{"reason":"customer_request"}`, "order.cancellation_requested",
		[]string{"cancellation_requested shop"}, newRequestStatusCheck(api.CancellationRequestStatusOpen),
	}
	rejectionStep = changeStep{
		order.RoleShop, "cancellation-request/reject", "", "order.cancellation_rejected",
		[]string{"cancellation_rejected customer"}, newRequestStatusCheck(api.CancellationRequestStatusRejected),
	}
	approvalStep = changeStep{
		order.RoleShop, "cancellation-request/approve", "", "order.cancellation_approved",
		[]string{"cancelled customer", "cancelled shop"},
		func(t *testing.T, o api.Order) {
			require.Equal(t, api.CancellationRequestStatusApproved, o.CancellationRequest.Status)
			require.Equal(t, "customer_request", o.Cancellation.Reason)
			require.Equal(t, o.Total, o.Refunded)
		},
	}
	assignmentStep = changeStep{
		order.RoleDispatcher, "assign", `{"courier_id":"` + deliveryActor.ID + `"}`, "order.courier_assigned",
		[]string{"courier_assigned customer", "courier_assigned shop"},
		func(t *testing.T, o api.Order) { require.Equal(t, deliveryActor.ID, o.CourierID) },
	}
	dispatchStep = changeStep{
		order.RoleDelivery, "dispatch", "", "order.dispatched", []string{"dispatched customer", "dispatched shop"},
		func(t *testing.T, o api.Order) { require.Equal(t, api.StatusDispatched, o.Status) },
	}
	deliveryFailureStep = changeStep{
		order.RoleDelivery, "fail-delivery", `{"reason":"customer_absent"}`, "order.delivery_failed",
		[]string{"delivery_failed customer", "delivery_failed shop"},
		func(t *testing.T, o api.Order) {
			require.Equal(t, api.StatusDispatched, o.Status)
			require.Equal(t, "customer_absent", o.DeliveryFailure.Reason)
		},
	}
)

func newRequestStatusCheck(expected api.CancellationRequestStatus) func(*testing.T, api.Order) {
	return func(t *testing.T, o api.Order) { require.Equal(t, expected, o.CancellationRequest.Status) }
}

// checkChangeSteps applies steps to a new full order. It checks each step's order, document, notifications, external
// event and repeat, and finally that ?version=N returns the order as it was after each step.
func (f fixture) checkChangeSteps(steps ...changeStep) {
	cart := newFullCart(f.t)
	queueURL := f.subscribeToShop(cart.Shop.ID)
	o := f.waitUntilProcessed(f.placeOrder(cart))
	snapshots := []api.Order{o}
	for _, step := range steps {
		eventVersion, notificationCount := o.Version+1, len(f.getNotifications(o))
		request := newChangeRequest(getActor(step.role, o), o, step.route, step.body)
		require.False(f.t, f.requireStatus(http.StatusOK, request).isReplayed(), step.route)
		require.True(f.t, f.requireStatus(http.StatusOK, request).isReplayed(), step.route)
		o = f.waitUntilProcessed(o)
		step.checkOrder(f.t, o)
		snapshots = append(snapshots, o)

		document, err := f.As(readerActor.Role, readerActor.ID).ReadDocument(f.t.Context(), o.Number, o.Version)
		require.NoError(f.t, err)
		require.Equal(f.t, o, document, step.route)
		require.ElementsMatch(f.t, step.notifications, f.getNotifications(o)[notificationCount:], step.route)
		event := f.waitForExternalEvents(queueURL, step.eventType)[step.eventType]
		require.Equal(f.t, fmt.Sprint(o.Number, ":", eventVersion), event.ID)
		require.EqualValues(f.t, step.role, event.Data.ActorRole)
	}
	for _, expected := range snapshots {
		expected.Fulfillment = o.Fulfillment // Personal data has no history.
		request := newGetRequest(supportActor, o, fmt.Sprint("?version=", expected.Version))
		require.Equal(f.t, expected, f.requireStatus(http.StatusOK, request).order)
	}
}

func TestChanges_AreNotifiedPublishedVersionedAndAudited(t *testing.T) {
	// The audit covers a whole deployment, so it cannot use the shared one.
	f := newFixture(t, harness.Options{Topic: true})
	f.StartAll(t)
	f.checkChangeSteps(revisionStep, acceptanceStep, delayStep, substitutionStep, cancellationRequestStep,
		rejectionStep, assignmentStep, dispatchStep, deliveryFailureStep)
	f.checkChangeSteps(acceptanceStep, cancellationRequestStep, approvalStep)
	f.MustRunOrderctl(t, "audit")
}
