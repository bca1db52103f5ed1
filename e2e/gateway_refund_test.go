package e2e

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func TestRefund_ReturnsRemainderAfterDashboardCancellation(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeCardOrder("")
	f.cancelOnDashboard(o, 3000)
	o = f.requireOutcome(f.applyTransitions(o, "cancel"), api.StatusCancelled,
		ledgerTotals{charged: 10_000, refunded: 10_000})
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled}, listRefundStatuses(o))
}

func TestRefund_RecordsDashboardCancellationWithoutRepeatingIt(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.placeCardOrder(""), "accept")
	f.cancelOnDashboard(o, 3000)
	f.requireOutcome(f.refundOrder(o, newAmountRefund(3000)), api.StatusAccepted,
		ledgerTotals{charged: 10_000, refunded: 3000})

	o = f.requireOutcome(f.refundOrder(o, newAmountRefund(2000)), api.StatusAccepted,
		ledgerTotals{charged: 10_000, refunded: 5000})
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled, api.RefundStatusSettled}, listRefundStatuses(o))
}

func TestRefund_IsPaidOnceAfterLostResponseAndSecretChange(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting, "ORDER_PAYMENTS_TIMEOUT=2s"}})
	// From the cancellation on, requests take effect and get no response.
	var dropsResponses atomic.Bool
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		if !isCancellation(r) && !dropsResponses.Load() {
			gateway.ServeHTTP(w, r)
			return
		}
		dropsResponses.Store(true)
		gateway.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	})
	f.startAllExceptInternalAPI()
	o := f.refundOrder(f.applyTransitions(f.placeCardOrder(""), "accept"), newAmountRefund(3000))
	polltest.WaitUntil(t, "the refund at the gateway", func() bool { return f.getLedgerTotals(o).refunded > 0 })
	f.Processor.Kill(t)
	require.Equal(t, []api.RefundStatus{api.RefundStatusPending}, listRefundStatuses(f.getOrder(o)))

	newSecret := rand.Text()
	require.NoError(t, f.Providers.AddPaymentsSecret(t.Context(), newSecret))
	f.Processor.Set("ORDER_PAYMENTS_URL="+f.Sandbox.URL, "ORDER_PAYMENTS_KEY="+newSecret)
	f.startProcesses(f.Processor)
	o = f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 10_000, refunded: 3000})
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled}, listRefundStatuses(o))
}

func TestRefund_IsPaidOnceAfterServerError(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	f.startAllExceptInternalAPI()
	for _, mode := range []sandbox.Mode{sandbox.ErrorOnce, sandbox.ErrorReplayed} {
		f.SetFaults(t, sandbox.NewHealthyFaults())
		o := f.applyTransitions(f.placeCardOrder(""), "accept")
		f.SetFaults(t, sandbox.Faults{Payments: mode})
		o = f.requireOutcome(f.refundOrder(o, newAmountRefund(3000)), api.StatusAccepted,
			ledgerTotals{charged: 10_000, refunded: 3000})
		require.Equal(t, []api.RefundStatus{api.RefundStatusSettled}, listRefundStatuses(o), mode)
	}
}

func TestRefund_UsesNewKeyAfterServerErrorWithoutEffect(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.placeCardOrder(sandbox.PrefixRefundFails), "accept")
	o = f.requireOutcome(f.refundOrder(o, newAmountRefund(3000)), api.StatusAccepted,
		ledgerTotals{charged: 10_000, refunded: 3000})
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled}, listRefundStatuses(o))
}

func TestRefund_IsParkedAfterRetryPeriodOfServerErrors(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	var hasFailed atomic.Bool
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		if !isCancellation(r) {
			gateway.ServeHTTP(w, r)
			return
		}
		hasFailed.Store(true)
		writeTossError(w, http.StatusInternalServerError, "FAILED_PARTIAL_REFUND")
	})
	f.startAllExceptInternalAPI()
	o := f.refundOrder(f.applyTransitions(f.placeCardOrder(""), "accept"), newAmountRefund(3000))
	polltest.WaitUntil(t, "the first attempt", hasFailed.Load)

	// The retry period of one hour is on the wall clock, which ORDER_CLOCK_OFFSET does not change.
	f.Exec(t, "UPDATE orders SET pending_requests = JSON_REPLACE(pending_requests, '$[0].recorded_at', ?)",
		time.Now().Add(-2*time.Hour).Format(time.RFC3339))
	f.waitUntilParked(o, outbox.Payments)
	require.Equal(t, []api.RefundStatus{api.RefundStatusRefused}, listRefundStatuses(f.getOrder(o)))
	require.Equal(t, ledgerTotals{charged: 10_000}, f.getLedgerTotals(o))
	require.Regexp(t, o.Number+".*FAILED_PARTIAL_REFUND", f.MustRunOrderctl(t, "parked", "list"))
}

func TestRefund_OfOnlyLineCancelsOrder(t *testing.T) {
	f := newSharedFixture(t)
	details := newBaseCart(newCardPayment("", 10_000))
	details.Coupon = &api.Coupon{Code: rand.Text(), Amount: 3000}
	details.Lines[0].UnitPrice += details.Coupon.Amount
	o := f.applyTransitionsAndWait(f.placeOrder(details), "accept")

	require.Equal(t, api.StatusCancelled, f.refundOrder(o, newLineRefund(0)).Status)
	o = f.requireOutcome(o, api.StatusCancelled, ledgerTotals{charged: 10_000, refunded: 10_000})
	require.Equal(t, "sold_out", o.Cancellation.Reason)
	require.Contains(t, f.getNotifications(o), "cancelled shop")
	f.requireProblem(http.StatusConflict, "wrong_status", newTransitionRequest(getShopActor(o), o, "dispatch"))
}
