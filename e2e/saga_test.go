package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/polltest"
)

// requireFullyRefunded checks that o ends with status and that any charge was refunded, and returns the current order.
// It is for an order that ended while the outcome of its charge was unknown.
func (f fixture) requireFullyRefunded(o api.Order, status api.Status) api.Order {
	f.t.Helper()
	o = f.waitUntilProcessed(o)
	charged := o.Prepaid.Charged
	return f.requireOutcome(o, status, ledgerTotals{charged: charged, refunded: charged})
}

func (f fixture) requireNoOpenHold() {
	f.t.Helper()
	stats, err := f.Providers.GetStats(f.t.Context())
	require.NoError(f.t, err)
	require.Zero(f.t, stats.OpenHolds)
}

func TestSaga_PlacesOrderOrFailsWithReason(t *testing.T) {
	f := newSharedFixture(t)
	for name, c := range map[string]struct {
		details  orderapi.CreateOrderRequest
		expected ledgerTotals
		failure  api.Reason
	}{
		"Card": {
			details: newCart(newCardPayment("", 12_000)), expected: ledgerTotals{charged: 12_000},
		},
		"PointsOnly": {
			details:  newCart(newPointsPayment(sandbox.StartingPoints)),
			expected: ledgerTotals{points: sandbox.StartingPoints},
		},
		"CouponOnly":          {details: withCoupon(8000, newCart()), expected: ledgerTotals{coupon: 8000}},
		"CouponAndCash":       {details: withCoupon(3000, newCashCart()), expected: ledgerTotals{coupon: 3000}},
		"CardPointsAndCoupon": {details: newMixedCart(), expected: mixedCartTotals},
		"LostResponse": {
			details: newCart(newCardPayment(sandbox.PrefixLost, 12_000)), expected: ledgerTotals{charged: 12_000},
		},
		"LateCharge": {
			details: newCart(newCardPayment(sandbox.PrefixLate, 12_000)), expected: ledgerTotals{charged: 12_000},
		},
		"DeclinedCard": {
			details: withCoupon(3000, newCart(newCardPayment(sandbox.PrefixDeclined, 9000), newPointsPayment(500))),
			failure: "payment_declined",
		},
		"InsufficientPoints": {
			details: withCoupon(3000, newCart(newCardPayment("", 9000), newPointsPayment(sandbox.StartingPoints+1))),
			failure: "insufficient_points",
		},
	} {
		f.runSubtest(name, func(f fixture) {
			o := f.placeOrder(c.details)
			require.Equal(f.t, api.StatusPending, o.Status)
			if c.failure != "" {
				o = f.requireOutcome(o, api.StatusFailed, ledgerTotals{})
				require.Equal(f.t, c.failure, o.Failure.Reason)
				require.NotEmpty(f.t, o.Failure.Message)
				require.Equal(f.t, []string{"failed customer"}, f.getNotifications(o))
				return
			}
			f.requireOutcome(o, api.StatusPlaced, c.expected)
			require.Equal(f.t, []string{"placed shop"}, f.getNotifications(o))
			f.requireStatus(http.StatusOK, newTransitionRequest(getShopActor(o), o, "cancel"))
			f.requireOutcome(o, api.StatusCancelled,
				ledgerTotals{charged: c.expected.charged, refunded: c.expected.charged})
		})
	}
}

func TestCoupon_IsSpentOnceAndReturnedOnCancellation(t *testing.T) {
	f := newSharedFixture(t)
	details := withCoupon(3000, newCashCart())
	var winners []api.Order
	for _, o := range f.placeOrders(5, func() orderapi.CreateOrderRequest { return details }) {
		if o = f.waitUntilProcessed(o); o.Status == api.StatusPlaced {
			winners = append(winners, o)
		} else {
			require.Equal(t, "coupon_unavailable", f.requireOutcome(o, api.StatusFailed, ledgerTotals{}).Failure.Reason)
		}
	}
	require.Len(t, winners, 1)
	f.requireOutcome(f.applyTransitions(winners[0], "cancel"), api.StatusCancelled, ledgerTotals{})
	f.requireOutcome(f.placeOrder(details), api.StatusPlaced, ledgerTotals{coupon: 3000})
}

func TestPayment_PaysForOnlyOneOrder(t *testing.T) {
	f := newSharedFixture(t)
	withoutID := newCardPayment("", 10_000)
	withoutID.GatewayOrderID = ""
	for name, payment := range map[string]api.Payment{
		"WithoutGatewayOrderID": withoutID,
		"WithGatewayOrderID":    newCardPayment("", 10_000),
	} {
		f.runSubtest(name, func(f fixture) {
			first := f.requireOutcome(f.placeOrder(newCart(payment)), api.StatusPlaced, ledgerTotals{charged: 10_000})

			second := f.waitUntilProcessed(f.placeOrder(newCart(payment, newPointsPayment(500))))
			require.Equal(f.t, api.StatusFailed, second.Status)
			require.Equal(f.t, "payment_mismatch", second.Failure.Reason)
			require.Equal(f.t, &api.Prepaid{}, second.Prepaid)
			require.Equal(f.t, ledgerTotals{}, f.getLedgerTotals(api.Order{Number: second.Number}),
				"the ledger of its own number")
			require.Equal(f.t, ledgerTotals{charged: 10_000}, f.getLedgerTotals(first),
				"the first order's payment must be unchanged")

			f.requireOutcome(f.applyTransitions(first, "cancel"), api.StatusCancelled,
				ledgerTotals{charged: 10_000, refunded: 10_000})
		})
	}
}

func isConfirmation(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/confirm") }

// interceptPayments routes the gateway requests of processes that start later through interceptor.
func (f fixture) interceptPayments(interceptor harness.Interceptor) {
	f.Set("ORDER_PAYMENTS_URL=" + harness.Intercept(f.t, f.Sandbox.URL, interceptor))
}

func runWithOneAndTwoProcessors(t *testing.T, test func(f fixture), settings ...string) {
	t.Parallel()
	for _, count := range []int{1, 2} {
		t.Run(fmt.Sprint(count, " processors"), func(t *testing.T) {
			test(newFixture(t, harness.Options{Processors: count, Settings: append(settings, fastRepublishSetting)}))
		})
	}
}

func TestPayment_IsRefundedWhenCancelledDuringCharge(t *testing.T) {
	runWithOneAndTwoProcessors(t, func(f fixture) {
		var inFlight sync.Map
		cancelled := make(chan struct{})
		f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, providers http.Handler) {
			if isConfirmation(r) {
				inFlight.Store(orderNumberPattern.FindString(r.Header.Get("Idempotency-Key")), true)
				select {
				case <-cancelled:
				case <-r.Context().Done():
				}
			}
			providers.ServeHTTP(w, r)
		})
		f.startAllExceptInternalAPI()

		charges := map[string]int64{
			"": 9000, sandbox.PrefixLost: 9000, sandbox.PrefixLate: 9000, sandbox.PrefixDeclined: 0,
		}
		orders := map[string]api.Order{}
		for prefix := range charges {
			o := f.placeOrder(withCoupon(3000, newCart(newCardPayment(prefix, 9000), newPointsPayment(500))))
			polltest.WaitUntil(f.t, "the charge to begin", func() bool {
				_, isInFlight := inFlight.Load(o.Number)
				return isInFlight
			})
			orders[prefix] = f.requireStatus(http.StatusOK,
				newTransitionRequest(getCustomerActor(o), o, "cancel")).order
			require.Equal(
				f.t,
				api.StatusCancelled,
				orders[prefix].Status,
				"the cancellation does not wait for the gateway",
			)
		}
		close(cancelled)
		for prefix, o := range orders {
			f.requireOutcome(o, api.StatusCancelled, ledgerTotals{charged: charges[prefix], refunded: charges[prefix]})
			require.Equal(f.t, []string{"cancelled customer"}, f.getNotifications(o))
		}
		f.requireNoOpenHold()
	}, "ORDER_PAYMENTS_TIMEOUT=2s")
}

func TestPayment_IsRecordedAfterProcessorCrash(t *testing.T) {
	runWithOneAndTwoProcessors(t, func(f fixture) {
		// The first processor that sends a charge gets no further response from the gateway.
		var crashingProcessor atomic.Pointer[harness.Process]
		for _, p := range f.Processors {
			p.Set("ORDER_PAYMENTS_URL=" + harness.Intercept(f.t, f.Sandbox.URL,
				func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
					if crashingProcessor.CompareAndSwap(nil, p) || crashingProcessor.Load() == p {
						gateway.ServeHTTP(httptest.NewRecorder(), r)
						<-r.Context().Done()
					} else {
						gateway.ServeHTTP(w, r)
					}
				}))
		}
		f.startAllExceptInternalAPI()
		o := f.placeOrder(newMixedCart())
		polltest.WaitUntil(f.t, "the charge", func() bool { return f.getLedgerTotals(o).charged > 0 })
		crashingProcessor.Load().Kill(f.t)

		if len(f.Processors) == 1 {
			require.Equal(f.t, api.StatusPending, f.getOrder(o).Status)
			f.Processor.Set("ORDER_PAYMENTS_URL=" + f.Sandbox.URL)
			f.startProcesses(f.Processor)
		}
		f.requireOutcome(o, api.StatusPlaced, mixedCartTotals)
		f.requireNoOpenHold()
	}, "ORDER_PAYMENTS_TIMEOUT=1s")
}

func TestRefund_DeductsCouponShareFromLine(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.waitUntilProcessed(f.placeOrder(newMixedCart())), "accept")
	f.requireOutcome(f.refundOrder(o, newLineRefund(0)), api.StatusAccepted,
		ledgerTotals{charged: 10_000, refunded: 7500, points: 5000, coupon: 5000})
	f.requireProblem(http.StatusConflict, "refund_exceeds_balance",
		newRefundRequest(getShopActor(o), o, newLineRefund(0)))
	f.requireProblem(http.StatusConflict, "refund_exceeds_balance",
		newRefundRequest(getShopActor(o), o, newAmountRefund(7501)))

	// The refund of the last line cancels the order, which returns the coupon.
	o = f.requireOutcome(f.refundOrder(o, newLineRefund(1)), api.StatusCancelled,
		ledgerTotals{charged: 10_000, refunded: 10_000})
	require.EqualValues(t, 15_000, o.Refunded)
	for i, split := range []api.Split{{Gateway: 7500}, {Gateway: 2500, Points: 5000}} {
		require.Equal(t, split, o.Refunds[i].Split)
		require.Equal(t, api.RefundStatusSettled, o.Refunds[i].Status)
	}
}

func TestRefund_NeverExceedsPaymentUnderConcurrency(t *testing.T) {
	f := newSharedFixture(t)
	o := f.waitUntilProcessed(f.placeOrder(withReceipt(testMobileNumber, newCart(newTransferPayment("", 10_000)))))
	f.waitUntilProcessed(f.applyTransitions(o, "accept", "complete"))
	var refunds []apiRequest
	for range 12 {
		refunds = append(refunds, newRefundRequest(supportActor, o, newAmountRefund(3000)))
	}
	var requestIndex atomic.Int32
	responses := sendConcurrently(func(request apiRequest) apiResponse {
		return f.withAPI(f.APIs[requestIndex.Add(1)%2]).sendRequest(request)
	}, refunds)
	require.Len(t, slices.DeleteFunc(responses, func(a apiResponse) bool {
		return a.problem.Code == "refund_exceeds_balance"
	}), 3)
	f.requireOutcome(o, api.StatusCompleted,
		ledgerTotals{charged: 10_000, refunded: 9000, receipts: []int64{10_000, -3000, -3000, -3000}})
}
