package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/internal/reconcile"
)

// reconcileFixture has a sandbox and no processor, so a test changes the orders and the gateway separately.
type reconcileFixture struct {
	fixture
	gateway sandboxtest.Server
}

func newReconcileFixture(t *testing.T) reconcileFixture {
	gateway := sandboxtest.Start(t)
	t.Setenv("ORDER_PAYMENTS_URL", gateway.URL)
	t.Setenv("ORDER_PAYMENTS_KEY", string(gateway.Payments.Key))
	return reconcileFixture{newFixture(t), gateway}
}

// createPendingOrder stores an order for 28,000 won by card, whose gateway order id is "order-" + paymentKey.
func (f reconcileFixture) createPendingOrder(paymentKey string) order.Number {
	created, err := f.Create(readmodeltest.WithCardPayment(paymentKey), func(details *order.Details, _ *time.Time) {
		details.Payments[0].GatewayOrderID = "order-" + paymentKey
	})
	require.NoError(f.t, err)
	return created.Number
}

func (f reconcileFixture) chargeAtGateway(paymentKey string) {
	payments := toss.NewPayments(f.gateway.Payments, time.Minute)
	_, err := payments.Confirm(f.t.Context(), paymentKey, paymentKey, "order-"+paymentKey, 28000)
	require.NoError(f.t, err)
}

func (f reconcileFixture) refundAtGateway(paymentKey string, amount int64) {
	assert.NoError(f.t, f.gateway.CancelOnDashboard(f.t.Context(), paymentKey, amount))
}

// recordResult records result for the order's next gateway request.
func (f reconcileFixture) recordResult(number order.Number, result order.ProviderResult) {
	f.updateOrder(number, func(o *order.Order, now time.Time) error {
		request, err := o.AcquireLease(order.ProviderPayments, f.Policy, order.LeaseOptions{Now: now})
		o.RecordResult(request, result, now)
		return err
	})
}

func (f reconcileFixture) createChargedOrder(paymentKey string) order.Number {
	number := f.createPendingOrder(paymentKey)
	f.chargeAtGateway(paymentKey)
	f.recordResult(number, order.ProviderResult{})
	return number
}

// grantRefund accepts the order, and grants a refund of 3,000 won that stays pending.
func (f reconcileFixture) grantRefund(number order.Number) order.Number {
	f.updateOrder(number, func(o *order.Order, now time.Time) error {
		assert.NoError(f.t, o.Accept(newSupportCommand(now), 0))
		return o.Refund(newSupportCommand(now), "key", order.RefundRequest{Amount: 3000, Reason: order.Other}, f.Policy)
	})
	return number
}

// interceptLookups calls intercept for each request to the gateway, and forwards the request if it returns true.
func (f reconcileFixture) interceptLookups(intercept func(http.ResponseWriter) bool) {
	target, err := url.Parse(f.gateway.URL)
	require.NoError(f.t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept(w) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	}))
	f.t.Cleanup(proxy.Close)
	f.t.Setenv("ORDER_PAYMENTS_URL", proxy.URL)
}

func (f reconcileFixture) runReconcile(expectedCode exitCode, args ...string) (report reconcile.Report) {
	f.t.Helper()
	output := f.runCommand(expectedCode, append(withWidePeriod("reconcile", "--json"), args...)...)
	// An error message follows the document.
	require.NoError(f.t, json.UnmarshalDecode(jsontext.NewDecoder(strings.NewReader(output)), &report))
	return report
}

func TestReconcile_AllowsForPendingAndManualWork(t *testing.T) {
	f := newReconcileFixture(t)
	f.Place(1)
	f.createChargedOrder("shared")
	mismatch := order.ProviderResult{RejectionCode: "mismatch", Reason: order.PaymentMismatch}
	f.recordResult(f.createPendingOrder("shared"), mismatch)
	f.updateOrder(f.grantRefund(f.createChargedOrder("manual")), func(o *order.Order, now time.Time) error {
		resolution := order.Resolution{Provider: order.ProviderPayments, Note: "by transfer", GatewayReturned: 1000}
		return o.Resolve(newSupportCommand(now), resolution, f.Policy)
	})
	f.refundAtGateway("manual", 1000)
	f.createPendingOrder("unsent")
	f.createPendingOrder("unrecorded")
	f.chargeAtGateway("unrecorded")
	f.grantRefund(f.createChargedOrder("refunding"))
	f.refundAtGateway("refunding", 3000)

	require.Equal(t, reconcile.Report{
		OrderCount: 6, MatchedCount: 3, InFlightCount: 3, RefundedOutsideGateway: 2000, Findings: []reconcile.Finding{},
		Recorded: reconcile.Amounts{Charged: 3 * 28000, Refunded: 1000},
		Gateway:  reconcile.Amounts{Charged: 4 * 28000, Refunded: 4000},
	}, f.runReconcile(exitSuccess))

	t.Setenv("ORDER_CLOCK_OFFSET", "1h")
	report := f.runReconcile(exitCheckFailure, "--limit=2")
	require.Equal(t, 3, report.DifferenceCount)
	require.Len(t, report.Findings, 2)
}

func TestReconcile_FindsDifferences(t *testing.T) {
	f := newReconcileFixture(t)
	uncharged, failed := f.createPendingOrder("uncharged"), f.createPendingOrder("failed")
	f.recordResult(uncharged, order.ProviderResult{})
	f.recordResult(failed, order.ProviderResult{RejectionCode: "declined", Reason: order.PaymentDeclined})
	f.chargeAtGateway("failed")
	unrefunded, rejected := f.grantRefund(f.createChargedOrder("unpaid")), f.grantRefund(f.createChargedOrder("denied"))
	f.recordResult(unrefunded, order.ProviderResult{})
	f.recordResult(rejected, order.ProviderResult{RejectionCode: toss.CodeNotCancelablePayment})
	excessive, corrupt := f.grantRefund(f.createChargedOrder("excessive")), f.createChargedOrder("corrupt")
	f.refundAtGateway("excessive", 3001)
	f.Exec(corrupt, "DELETE FROM order_events WHERE number = ?")

	kinds := map[order.Number]reconcile.Kind{}
	for _, finding := range f.runReconcile(exitCheckFailure).Findings {
		kinds[finding.Number] = finding.Kind
	}
	require.Equal(t, map[order.Number]reconcile.Kind{
		uncharged: reconcile.ChargeDiffers, failed: reconcile.ChargeDiffers, unrefunded: reconcile.RefundsDiffer,
		excessive: reconcile.RefundsDiffer, rejected: reconcile.Unresolved, corrupt: reconcile.Corrupt,
	}, kinds)
}

func TestReconcile_FindsChargeThatNoOrderWithItsKeyCanRecord(t *testing.T) {
	f := newReconcileFixture(t)
	failed := f.createPendingOrder("shared")
	f.recordResult(failed, order.ProviderResult{RejectionCode: "declined", Reason: order.PaymentDeclined})
	f.chargeAtGateway("shared")
	other, err := f.Create(readmodeltest.WithCardPayment("shared"), func(details *order.Details, _ *time.Time) {
		details.Payments[0].GatewayOrderID = "other-order"
	})
	require.NoError(t, err)
	f.updateOrder(other.Number, func(o *order.Order, now time.Time) error {
		_, err := o.AcquireLease(order.ProviderPayments, f.Policy, order.LeaseOptions{Now: now})
		return err
	})

	findings := f.runReconcile(exitCheckFailure).Findings
	require.Len(t, findings, 1)
	require.Equal(t, failed, findings[0].Number)
	require.Equal(t, reconcile.ChargeDiffers, findings[0].Kind)
}

func TestReconcile_ReloadsOrderThatChangedAfterTheScan(t *testing.T) {
	f := newReconcileFixture(t)
	number := f.createChargedOrder("changing")
	refundOnce := sync.OnceFunc(func() {
		f.refundAtGateway("changing", 3000)
		f.recordResult(f.grantRefund(number), order.ProviderResult{})
	})
	f.interceptLookups(func(http.ResponseWriter) bool {
		refundOnce()
		return true
	})
	require.EqualValues(t, 3000, f.runReconcile(exitSuccess).Recorded.Refunded)
}

func TestReconcile_ObeysRateAndRetryAfter(t *testing.T) {
	f := newReconcileFixture(t)
	f.createChargedOrder("first")
	requestTimes := make(chan time.Time, 100)
	f.interceptLookups(func(w http.ResponseWriter) bool {
		requestTimes <- time.Now()
		if len(requestTimes) > 1 {
			return true
		}
		w.Header().Set("Retry-After", "2")
		w.WriteHeader(http.StatusTooManyRequests)
		return false
	})
	require.Equal(t, 1, f.runReconcile(exitSuccess).MatchedCount)
	firstTime, secondTime := <-requestTimes, <-requestTimes
	require.GreaterOrEqual(t, secondTime.Sub(firstTime), 2*time.Second)

	t.Setenv("ORDER_PAYMENTS_URL", f.gateway.URL)
	f.createChargedOrder("second")
	startTime := time.Now()
	f.runReconcile(exitSuccess, "--rate=1")
	require.GreaterOrEqual(t, time.Since(startTime), time.Second)
	f.runCommand(exitUsage, withWidePeriod("reconcile", "--rate=0")...)
}

func TestReconcile_FailsForUncheckedOrders(t *testing.T) {
	f := newReconcileFixture(t)
	f.createChargedOrder("first")
	require.NoError(t, f.gateway.SetFaults(t.Context(), sandbox.Faults{Payments: sandbox.Down}))
	report := f.runReconcile(exitFailure)
	require.Zero(t, report.MatchedCount)
	require.Equal(t, reconcile.Unchecked, report.Findings[0].Kind)

	for index := range 40 {
		f.createPendingOrder("key-" + strconv.Itoa(index))
	}
	require.Contains(t, f.runCommand(exitFailure, withWidePeriod("reconcile", "--rate=1000")...), "consecutive orders")
	f.disconnectLastShard()
	require.Contains(t, f.runCommand(exitFailure, withWidePeriod("reconcile")...), "shard 1")
}
