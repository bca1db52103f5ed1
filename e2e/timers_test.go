package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/polltest"
)

func (f fixture) waitForStatus(o api.Order, status api.Status) {
	f.t.Helper()
	polltest.WaitUntil(f.t, o.Number+" to be "+string(status), func() bool { return f.getOrder(o).Status == status })
}

func TestSupport_CanCancelAndRefundForThirtyDays(t *testing.T) {
	f := newFixture(t, harness.Options{APIs: 3})
	lastHour, tooLate := f.withAPI(f.APIs[1]), f.withAPI(f.APIs[2])
	lastHour.api.Set("ORDER_CLOCK_OFFSET=719h")
	tooLate.api.Set("ORDER_CLOCK_OFFSET=720h")
	f.startProcesses(f.APIs...)
	o := f.applyTransitions(f.placeOrder(newCashCart()), "accept", "complete")

	tooLate.requireProblem(http.StatusConflict, "cancel_period_over",
		newTransitionRequest(supportActor, o, "cancel"))
	tooLate.requireProblem(http.StatusConflict, "cancel_period_over",
		newRefundRequest(supportActor, o, newAmountRefund(100)))
	require.Equal(t, o, tooLate.getOrder(o))
	require.Equal(t, api.StatusCancelled,
		lastHour.applyTransitions(lastHour.refundOrder(o, newAmountRefund(100)), "cancel").Status)
}

func TestTimers_EndExpiredOrders(t *testing.T) {
	f := newFixture(t, harness.Options{Processors: 3, Settings: []string{fastRepublishSetting}})
	now, inElevenMinutes, tomorrow := f.Processors[0], f.Processors[1], f.Processors[2]
	inElevenMinutes.Set("ORDER_CLOCK_OFFSET=11m")
	tomorrow.Set("ORDER_CLOCK_OFFSET=24h")
	f.startProcesses(f.API, f.Sandbox, now)
	unaccepted := f.requireOutcome(f.placeOrder(newMixedCart()), api.StatusPlaced, mixedCartTotals)
	uncompleted := f.applyTransitions(f.placeOrder(withReceipt(testMobileNumber, newCashCart())), "accept")
	f.SetFaults(t, sandbox.Faults{Payments: sandbox.Down})
	unpaid := f.placeOrder(newMixedCart())
	polltest.WaitUntil(t, "the hold", func() bool { return hasEvent(f.getOrder(unpaid), "order.benefits_held") })

	f.startProcesses(inElevenMinutes)
	f.waitForStatus(unpaid, api.StatusFailed)
	f.waitForStatus(unaccepted, api.StatusCancelled)
	f.SetFaults(t, sandbox.NewHealthyFaults())
	unaccepted = f.requireOutcome(unaccepted, api.StatusCancelled, ledgerTotals{charged: 10_000, refunded: 10_000})
	require.Equal(t, "not_accepted", unaccepted.Cancellation.Reason)
	require.Equal(t, "payment_timeout", f.requireFullyRefunded(unpaid, api.StatusFailed).Failure.Reason)
	f.requireOutcome(uncompleted, api.StatusAccepted, ledgerTotals{})

	f.startProcesses(tomorrow)
	f.waitForStatus(uncompleted, api.StatusCompleted)
	f.requireOutcome(uncompleted, api.StatusCompleted, ledgerTotals{receipts: []int64{20_000}})
}

// Every order is overdue immediately, so each timer run races some accept requests.
func TestTimers_ApplyOneOfConcurrentAcceptAndExpiry(t *testing.T) {
	f := newFixture(t, harness.Options{Processors: 2, Settings: []string{"ORDER_ACCEPT_WITHIN=1ms"}})
	f.startAllExceptInternalAPI()
	var accepted, expired []api.Order
	var placed []api.Order
	polltest.WaitUntil(t, "each side to win a few times", func() bool {
		var race []apiRequest
		for _, o := range placed {
			race = append(race, newTransitionRequest(getShopActor(o), o, "accept"))
		}
		for i, response := range sendConcurrently(f.sendRequest, race) {
			if response.status == http.StatusOK {
				accepted = append(accepted, placed[i])
			} else {
				require.Equal(t, "wrong_status", response.problem.Code, response.body)
				expired = append(expired, placed[i])
			}
		}
		placed = f.placeOrders(4, newCashCart)
		return len(accepted) >= 8 && len(expired) >= 8
	})
	// With an acceptance period of 1 ms, a shop's notification that arrives before either side wins is late.
	getTransitions := func(o api.Order) []string {
		types := listEventTypes(f.waitUntilProcessed(o))
		if types[1] == "order.shop_notified" {
			return slices.Delete(types, 1, 2)
		}
		return types
	}
	for _, o := range accepted {
		require.Equal(t, []string{"order.placed", "order.accepted"}, getTransitions(o))
	}
	for _, o := range expired {
		require.Equal(t, []string{"order.placed", "order.cancelled"}, getTransitions(o))
	}
}

func TestTimers_ExpireCancellationRequest(t *testing.T) {
	f := newFixture(t, harness.Options{Processors: 2, Topic: true, Settings: []string{fastRepublishSetting}})
	inFiveMinutes := f.Processors[1]
	inFiveMinutes.Set("ORDER_CLOCK_OFFSET=5m")
	f.startProcesses(f.API, f.Sandbox, f.Processor)
	o := f.placeAcceptedOrder(newMixedCart())
	queueURL := f.subscribeToShop(o.Shop.ID)
	o = f.waitUntilProcessed(f.applyChange(getCustomerActor(o), o, "cancellation-request", cancelBody))
	require.Equal(t, 5*time.Minute, o.CancellationRequest.ExpiresAt.Sub(o.CancellationRequest.RequestedAt))

	f.startProcesses(inFiveMinutes)
	f.waitForExternalEvents(queueURL, "order.cancellation_expired")
	o = f.requireOutcome(o, api.StatusAccepted, mixedCartTotals)
	require.Equal(t, api.CancellationRequestStatusExpired, o.CancellationRequest.Status)
	require.Subset(t, f.getNotifications(o), []string{"cancellation_expired customer", "cancellation_expired shop"})
	f.requireProblem(http.StatusConflict, "wrong_status",
		newTransitionRequest(getShopActor(o), o, "cancellation-request/approve"))
	f.MustRunOrderctl(t, "audit")
}
