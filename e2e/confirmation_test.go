package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/polltest"
)

// serverErrorPrefixes select a gateway that charges and responds with 500. A repeated confirmation gets that 500
// again with the first prefix, and ALREADY_PROCESSED_PAYMENT with the second.
var serverErrorPrefixes = []string{sandbox.PrefixErrorReplayed, sandbox.PrefixErrorOnce}

// chargedOnceEvents is the timeline of an order that is paid by card alone and placed.
var chargedOnceEvents = []string{"order.submitted", "order.payment_charged", "order.placed"}

func TestPayment_IsPlacedAfterChargeWithServerError(t *testing.T) {
	f := newSharedFixture(t)
	for _, prefix := range serverErrorPrefixes {
		f.runSubtest(prefix, func(f fixture) {
			o := f.placeCardOrder(prefix)
			require.Equal(f.t, chargedOnceEvents, listEventTypes(o))
			require.Equal(f.t, &api.Prepaid{Charged: 10_000}, o.Prepaid)
		})
	}
}

// requireSingleOwner checks that, of two orders with one payment, one is placed and the other fails without refunding
// the charge. It returns the placed order.
func (f fixture) requireSingleOwner(first, second api.Order) api.Order {
	f.t.Helper()
	owner, duplicate := f.waitUntilProcessed(first), f.waitUntilProcessed(second)
	if owner.Status != api.StatusPlaced {
		owner, duplicate = duplicate, owner
	}
	f.requireOutcome(owner, api.StatusPlaced, ledgerTotals{charged: 10_000})
	require.Equal(f.t, chargedOnceEvents, listEventTypes(owner))
	require.Equal(f.t, []string{"order.submitted", "order.failed"}, listEventTypes(duplicate))
	require.Equal(f.t, "payment_mismatch", duplicate.Failure.Reason)
	return owner
}

func TestPayment_StaysWithFirstOrderAfterServerError(t *testing.T) {
	f := newSharedFixture(t)
	for _, prefix := range serverErrorPrefixes {
		f.runSubtest(prefix, func(f fixture) {
			payment := newCardPayment(prefix, 10_000)
			first := f.waitUntilProcessed(f.placeOrder(newBaseCart(payment)))
			owner := f.requireSingleOwner(first, f.placeOrder(newBaseCart(payment)))
			require.Equal(f.t, first.Number, owner.Number)
		})
	}
}

func TestPayment_HasSingleOwnerWhenOrdersRace(t *testing.T) {
	const pairCount = 4
	f := newFixture(t, harness.Options{Processors: 2, Settings: []string{fastRepublishSetting}})
	// No confirmation reaches the gateway until every order has sent one, so each charge is contested.
	var confirmationCount atomic.Int32
	allConfirming := make(chan struct{})
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		if isConfirmation(r) {
			if confirmationCount.Add(1) == 2*pairCount {
				close(allConfirming)
			}
			select {
			case <-allConfirming:
			case <-r.Context().Done():
			}
		}
		gateway.ServeHTTP(w, r)
	})
	f.startAllExceptInternalAPI()

	var pairs [][]api.Order
	for index := range pairCount {
		payment := newCardPayment(serverErrorPrefixes[index%len(serverErrorPrefixes)], 10_000)
		pairs = append(pairs, f.placeOrders(2, func() orderapi.CreateOrderRequest { return newBaseCart(payment) }))
	}
	for _, pair := range pairs {
		f.requireSingleOwner(pair[0], pair[1])
	}
}

// delayConfirmations makes the gateway handle each confirmation after delay, even if the client has disconnected.
// It returns the counter of confirmation requests.
func (f fixture) delayConfirmations(delay time.Duration) *atomic.Int32 {
	var confirmationCount atomic.Int32
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		if isConfirmation(r) {
			confirmationCount.Add(1)
			select {
			case <-time.After(delay):
			case <-f.t.Context().Done():
			}
		}
		gateway.ServeHTTP(w, r.WithContext(f.t.Context()))
	})
	return &confirmationCount
}

func TestPayment_WaitsForSlowApprovals(t *testing.T) {
	const orderCount = 6 // More than the consecutive failures that open the circuit breaker.
	f := newFixture(t, harness.Options{})
	confirmationCount := f.delayConfirmations(8 * time.Second)
	f.startAllExceptInternalAPI()
	orders := f.placeOrders(
		orderCount,
		func() orderapi.CreateOrderRequest { return newBaseCart(newCardPayment("", 10_000)) },
	)
	for _, o := range orders {
		f.requireOutcome(o, api.StatusPlaced, ledgerTotals{charged: 10_000})
	}
	require.EqualValues(t, orderCount, confirmationCount.Load())
	_, metrics := f.Processor.Get(t, "/metrics")
	require.Contains(t, metrics, `jumun_provider_calls_total{outcome="ok",provider="payments"}`)
	require.NotContains(t, metrics, `jumun_provider_calls_total{outcome="outage",provider="payments"}`)
}

func TestPayment_RenewsLeaseDuringSlowApproval(t *testing.T) {
	const leaseDuration = 15 * time.Second // With the default ORDER_PAYMENTS_TIMEOUT.
	f := newFixture(t, harness.Options{Processors: 2, Settings: []string{"ORDER_REPUBLISH_AFTER=500ms"}})
	confirmationCount := f.delayConfirmations(leaseDuration + 5*time.Second)
	f.startAllExceptInternalAPI()
	o := f.placeOrder(newBaseCart(newCardPayment("", 10_000)))
	polltest.WaitUntil(t, "the charge to be recorded", func() bool {
		// Skips the outbox's backoff, so that other workers keep trying to lease the request.
		f.Exec(t, "UPDATE outbox SET due_at = '2000-01-01' WHERE handler = 'payments'")
		return f.getOrder(o).Status != api.StatusPending
	})
	f.requireOutcome(o, api.StatusPlaced, ledgerTotals{charged: 10_000})
	require.EqualValues(t, 1, confirmationCount.Load())
	require.Positive(t, f.sumMetric("jumun_republished_events_total", f.Processors...), "no event was redelivered")
}
