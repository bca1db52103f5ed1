package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jumun/jumun/internal/outbox"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

const (
	resolutionNote = "Paid back by the support desk"
	usageExitCode  = 2
)

// setUpParkedRefund starts a deployment and returns an accepted order of 10,000 won whose refund of 3,000 is parked.
// The gateway has rejected only that one request, so it would pay the refund if it were sent again.
func setUpParkedRefund(t *testing.T) (fixture, api.Order) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	var hasRejected atomic.Bool
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		if isCancellation(r) && !hasRejected.Swap(true) {
			writeTossError(w, http.StatusForbidden, "NOT_CANCELABLE_PAYMENT")
			return
		}
		gateway.ServeHTTP(w, r)
	})
	f.startAllExceptInternalAPI()
	o := f.refundOrder(f.applyTransitions(f.placeCardOrder(""), "accept"), newAmountRefund(3000))
	f.waitUntilParked(o, outbox.Payments)
	return f, f.getOrder(o)
}

func TestParkedResolve_ContinuesWithLaterRefunds(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		name string
		// dashboardAmount is the part of the parked 3,000 won that the operator returns through the gateway.
		dashboardAmount int64
	}{
		{"PaidOutsideGateway", 0},
		{"PaidOnDashboard", 3000},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			f, o := setUpParkedRefund(t)
			expected := ledgerTotals{charged: 10_000, refunded: testCase.dashboardAmount}
			if testCase.dashboardAmount > 0 {
				f.cancelOnDashboard(o, testCase.dashboardAmount)
			}
			output := f.MustRunOrderctl(t, "parked", "resolve", o.Number, "--note", resolutionNote)
			isPaymentRequested := strings.Contains(output, "3000 won")
			require.Equal(t, testCase.dashboardAmount == 0, isPaymentRequested, output)
			f.retryParked()
			o = f.requireOutcome(o, api.StatusAccepted, expected)
			require.Equal(t, []api.RefundStatus{api.RefundStatusSettled}, listRefundStatuses(o))

			expected.refunded += 2000
			f.requireOutcome(f.refundOrder(o, newAmountRefund(2000)), api.StatusAccepted, expected)
			expected.refunded += 5000
			o = f.requireOutcome(f.applyTransitions(o, "cancel"), api.StatusCancelled, expected)
			require.Equal(t, &api.Prepaid{Charged: 10_000, Returned: 10_000}, o.Prepaid)
		})
	}
}

func TestParkedResolve_RepeatDoesNotResolveLaterRefund(t *testing.T) {
	f, o := setUpParkedRefund(t)
	f.Processor.Stop(t) // The second refund stays pending until both commands have run.
	f.refundOrder(o, newAmountRefund(2000))
	f.MustRunOrderctl(t, "parked", "resolve", o.Number, "--note", resolutionNote)
	resolved := f.getOrder(o)
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled, api.RefundStatusPending}, listRefundStatuses(resolved))

	repeat := f.RunOrderctl(t, "parked", "resolve", o.Number, "--note", resolutionNote)
	require.NotZero(t, repeat.ExitCode)
	require.Contains(t, repeat.Stderr, "no such event is parked")
	require.Equal(t, resolved, f.getOrder(o))

	f.startProcesses(f.Processor)
	f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 10_000, refunded: 2000})
}

func TestParkedResolve_HidesNoteFromCustomerAndShop(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.placeCardOrder(sandbox.PrefixNoRefund), "cancel")
	f.waitUntilParked(o, outbox.Payments)
	f.MustRunOrderctl(t, "parked", "resolve", o.Number, "--note", resolutionNote)
	o = f.waitUntilProcessed(o)

	events, err := f.As(supportActor.Role, supportActor.ID).ListEvents(t.Context(), o.Number)
	require.NoError(t, err)
	events = slices.DeleteFunc(events, func(event api.Event) bool { return event.Note == "" })
	require.Len(t, events, 1)
	require.Equal(t, "order.work_resolved", events[0].Type)
	require.Equal(t, resolutionNote, events[0].Note)

	for _, actor := range []order.Actor{getCustomerActor(o), getShopActor(o)} {
		body := f.requireStatus(http.StatusOK, newGetRequest(actor, o, "/events")).body
		require.Contains(t, body, "order.work_resolved", actor.Role)
		require.NotContains(t, body, resolutionNote, actor.Role)
	}
	require.NotContains(t, encodeJSON(o), resolutionNote)
	require.NotContains(t, string(f.getDocument(o)), resolutionNote)
	require.NotContains(t, f.dumpRows("order_events", o), resolutionNote)
}

func TestParkedResolve_RejectsMissingOrInvalidNote(t *testing.T) {
	f, o := setUpParkedRefund(t)
	for _, noteArgs := range [][]string{nil, {"--note", ""}, {"--note", "  "}, {"--note", strings.Repeat("a", 501)}} {
		result := f.RunOrderctl(t, append([]string{"parked", "resolve", o.Number}, noteArgs...)...)
		require.Equal(t, usageExitCode, result.ExitCode, "%q: %s", noteArgs, result.Stderr)
		require.Contains(t, result.Stderr, "--note")
	}
	f.waitUntilParked(o, outbox.Payments)
	require.Equal(t, o, f.getOrder(o))
}

func TestParkedRetry_SendsNothingWithoutSelection(t *testing.T) {
	f, o := setUpParkedRefund(t)
	result := f.RunOrderctl(t, "parked", "retry")
	f.WaitUntilOutboxEmpty(t, "due_at IS NOT NULL")
	require.Equal(t, ledgerTotals{charged: 10_000}, f.getLedgerTotals(o))
	require.Equal(t, usageExitCode, result.ExitCode)
	require.Contains(t, result.Stderr, "parked resolve")

	f.MustRunOrderctl(t, "parked", "retry", o.Number)
	f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 10_000, refunded: 3000})
}
