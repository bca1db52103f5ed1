package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

// crashScenario is a unit of processor work, and its expected result after a crash at any step.
type crashScenario struct {
	name    string
	details func() orderapi.CreateOrderRequest
	// setupTransitions are applied first, and trigger then starts the work. If trigger is nil, the work is the order's
	// saga.
	setupTransitions []string
	trigger          func(fixture, api.Order)
	// steps lists every step that the processor executes, in the format of breakpointSet.
	steps []string
	// isCancelledDuringCrash cancels the order while the processor is down.
	isCancelledDuringCrash bool
	status                 api.Status
	expected               ledgerTotals
}

// listRequestSteps returns the four steps of a provider request: store it as pending, send it, record the event result,
// and delete the outbox entry.
func listRequestSteps(kind order.RequestKind, result, entry string) []string {
	return []string{"store " + string(kind), "send " + string(kind), "record " + result, "delete " + entry}
}

func listCrashScenarios() []crashScenario {
	hold := listRequestSteps(order.HoldBenefits, "benefits_held", "benefits 1")
	saga := slices.Concat(hold, listRequestSteps(order.ConfirmPayment, "payment_charged", "payments 2"),
		listRequestSteps(order.CommitBenefits, "benefits_committed", "benefits 4"))
	listRefundSteps := func(version string) []string {
		return slices.Concat(listRequestSteps(order.ReturnPayment, "payment_returned", "payments "+version),
			listRequestSteps(order.ReturnBenefits, "benefits_returned", "benefits "+version),
			listRequestSteps(order.CancelReceipt, "receipt_cancelled", "receipts "+version))
	}
	transfer := func() orderapi.CreateOrderRequest {
		return withReceipt(testMobileNumber,
			withCoupon(3000, newCart(newTransferPayment("", 10_000), newCashPayment(1000), newPointsPayment(5000))))
	}
	return []crashScenario{
		{name: "Saga", details: newMixedCart, steps: saga, status: api.StatusPlaced, expected: mixedCartTotals},
		{name: "CancelledSaga", details: newMixedCart, steps: saga, isCancelledDuringCrash: true},
		{
			name: "DeclinedSaga",
			details: func() orderapi.CreateOrderRequest {
				return withCoupon(3000, newCart(newCardPayment(sandbox.PrefixDeclined, 9000), newPointsPayment(500)))
			},
			steps: slices.Concat(hold, listRequestSteps(order.ConfirmPayment, "failed", "payments 2"),
				listRequestSteps(order.ReleaseBenefits, "benefits_released", "benefits 3")),
			status: api.StatusFailed,
		},
		{
			name: "Receipt", details: transfer, setupTransitions: []string{"accept"},
			trigger:  func(f fixture, o api.Order) { f.applyTransitions(o, "complete") },
			steps:    listRequestSteps(order.IssueReceipt, "receipt_issued", "receipts 7"),
			status:   api.StatusCompleted,
			expected: ledgerTotals{charged: 10_000, points: 5000, coupon: 3000, receipts: []int64{11_000}},
		},
		{
			// The refund is partial, so that no provider would reject a duplicate.
			name: "Refund", details: transfer, setupTransitions: []string{"accept", "complete"},
			trigger: func(f fixture, o api.Order) { f.refundOrder(o, newAmountRefund(4000)) },
			steps: slices.Concat(listRequestSteps(order.ReturnPayment, "payment_returned", "payments 9"),
				listRequestSteps(order.CancelReceipt, "receipt_cancelled", "receipts 9")),
			status: api.StatusCompleted,
			expected: ledgerTotals{
				charged: 10_000, refunded: 4000, points: 5000, coupon: 3000, receipts: []int64{11_000, -4000},
			},
		},
		{
			name:             "PointsRefund",
			details:          func() orderapi.CreateOrderRequest { return newCart(newPointsPayment(9000)) },
			setupTransitions: []string{"accept"},
			trigger: func(f fixture, o api.Order) {
				f.refundOrder(o, newAmountRefund(2000))
			},
			steps:    listRequestSteps(order.ReturnBenefits, "benefits_returned", "benefits 6"),
			status:   api.StatusAccepted,
			expected: ledgerTotals{points: 7000},
		},
		{
			name: "Cancellation", details: transfer, setupTransitions: []string{"accept", "complete"},
			trigger:  func(f fixture, o api.Order) { f.applyTransitions(o, "cancel") },
			steps:    listRefundSteps("9"),
			status:   api.StatusCancelled,
			expected: ledgerTotals{charged: 10_000, refunded: 10_000, receipts: []int64{11_000, -11_000}},
		},
	}
}

// crashCase is one order of a scenario, and the breakpoint at which the processor crashes.
type crashCase struct {
	crashScenario
	point *breakpoint
	order api.Order
}

func (c crashCase) String() string {
	return fmt.Sprintf("%s stopped %s %s", c.name, map[bool]string{false: "before", true: "after"}[c.point.isAfterStep],
		c.point.step)
}

func TestProcessor_KeepsLedgerCorrectAfterCrashAtAnyStep(t *testing.T) {
	// On a slow machine, the default periods would add timer and order.shop_notified events, and shift the versions.
	settings := []string{fastRepublishSetting, "ORDER_ACCEPT_WITHIN=24h", "ORDER_PAY_WITHIN=24h"}
	f := newFixture(t, harness.Options{Processors: 2, Settings: settings})
	var cases []*crashCase
	for _, scenario := range listCrashScenarios() {
		for _, step := range scenario.steps {
			cases = append(cases, &crashCase{crashScenario: scenario, point: &breakpoint{step: step}},
				&crashCase{crashScenario: scenario, point: &breakpoint{step: step, isAfterStep: true}})
		}
	}
	f.startProcesses(f.API, f.Sandbox, f.Processor)
	f.prepareOrders(cases)
	f.Processor.Kill(t)

	breakpoints := &breakpointSet{byOrder: map[string]*breakpoint{}}
	for _, c := range cases {
		if c.trigger == nil {
			c.order = f.placeOrder(c.details())
		} else {
			c.trigger(f, c.order)
		}
		breakpoints.byOrder[c.order.Number] = c.point
	}
	crashingProcessor := f.Processors[1]
	// Held requests must not time out, or the circuit breaker would keep other orders from reaching their steps.
	crashingProcessor.Set("ORDER_BATCH_LIMIT=1", "ORDER_PROVIDER_TIMEOUT=5m", "ORDER_PAYMENTS_TIMEOUT=5m")
	crashingProcessor.Set("ORDER_REPUBLISH_AFTER=5s", "ORDER_SHARDS="+breakpoints.startShardProxies(t, f.Deployment))
	proxyURL := harness.Intercept(t, f.Sandbox.URL, breakpoints.interceptProviderRequest)
	crashingProcessor.Set(harness.GetProviderSettings(proxyURL)...)
	f.startProcesses(crashingProcessor)
	breakpoints.waitUntilAllStopped(t)
	crashingProcessor.Kill(t)

	for _, c := range cases {
		require.Subset(t, c.steps, c.point.seenSteps, "%s executes a step that has no breakpoint", c.name)
		if event, isWrite := strings.CutPrefix(c.point.step, "record "); isWrite {
			require.Equal(t, c.point.isAfterStep,
				hasEvent(f.getOrder(c.order), "order."+event), "%s", c)
		}
		if c.isCancelledDuringCrash {
			f.applyTransitions(c.order, "cancel")
		}
	}

	crashingProcessor.Set(f.Environ()...) // Bypass the proxies from now on.
	f.startProcesses(f.Processors...)
	f.WaitUntilProcessed(t)
	f.requireNoOpenHold()
	for _, c := range cases {
		f.runSubtest(c.String(), func(f fixture) {
			if c.isCancelledDuringCrash {
				f.requireFullyRefunded(c.order, api.StatusCancelled)
			} else {
				f.requireOutcome(c.order, c.status, c.expected)
			}
		})
	}
}

// prepareOrders places the orders of the cases that have a trigger, applies their setup transitions, and waits until
// the outbox is empty.
func (f fixture) prepareOrders(cases []*crashCase) {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *crashCase) bool { return c.trigger == nil })
	for _, c := range cases {
		c.order = f.placeOrder(c.details())
	}
	f.WaitUntilProcessed(f.t)
	for _, c := range cases {
		f.applyTransitions(c.order, c.setupTransitions...)
	}
	f.WaitUntilProcessed(f.t)
}
