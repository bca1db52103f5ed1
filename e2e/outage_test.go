package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/polltest"
)

func TestProcessor_AppliesEffectOnceAfterVisibilityTimeout(t *testing.T) {
	// Each request takes sandbox.SlowDelay, during which SQS and the republisher can both redeliver its event.
	f := newFixture(t, harness.Options{Processors: 2, Settings: []string{"ORDER_REPUBLISH_AFTER=500ms"}})
	_, err := f.SQS.SetQueueAttributes(t.Context(),
		&sqs.SetQueueAttributesInput{QueueUrl: &f.QueueURL, Attributes: map[string]string{"VisibilityTimeout": "1"}})
	require.NoError(t, err)
	f.startAllExceptInternalAPI()
	details := newCart(newCardPayment("", 10_000), newPointsPayment(5000))
	refunded := f.applyTransitions(f.waitUntilProcessed(f.placeOrder(details)), "accept")

	f.SetFaults(t, sandbox.Faults{
		Payments: sandbox.Slow, Benefits: sandbox.Slow, Receipts: sandbox.Slow, Notifications: sandbox.Slow,
	})
	f.refundOrder(refunded, newAmountRefund(12_000))
	completed := f.applyTransitions(f.placeOrder(withReceipt(testMobileNumber, newCashCart())), "accept", "complete")
	newCardCart := func() orderapi.CreateOrderRequest { return newCart(newCardPayment("", 10_000)) }
	for _, o := range f.placeOrders(5, newCardCart) {
		o = f.requireOutcome(o, api.StatusPlaced, ledgerTotals{charged: 10_000})
		require.Equal(t, []string{"order.submitted", "order.payment_charged", "order.placed"},
			listEventTypes(o))
		require.Equal(t, []string{"placed shop"}, f.getNotifications(o))
	}
	f.requireOutcome(refunded, api.StatusAccepted, ledgerTotals{charged: 10_000, refunded: 10_000, points: 3000})
	f.requireOutcome(completed, api.StatusCompleted, ledgerTotals{receipts: []int64{20_000}})
	require.Positive(t, f.sumMetric("jumun_republished_events_total", f.Processors...), "no event was redelivered")
	f.requireNoDeadLetter()
}

func TestProcessor_IsolatesProviderOutage(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	f.startAllExceptInternalAPI()
	f.SetFaults(t, sandbox.Faults{Payments: sandbox.Down})

	// More orders wait for the gateway than the payments handler has workers, while other orders complete.
	cardOrders := f.placeOrders(80, func() orderapi.CreateOrderRequest { return newCart(newCardPayment("", 10_000)) })
	for range 3 {
		cardOrders = append(cardOrders, f.placeOrder(newCart(newCardPayment("", 10_000))))
		cashOrders := f.placeOrders(4, func() orderapi.CreateOrderRequest {
			return withReceipt(testMobileNumber, newCart(newCashPayment(8000), newPointsPayment(500)))
		})
		for _, o := range cashOrders {
			f.applyTransitions(f.waitUntilProcessed(o), "accept", "complete")
		}
		for _, o := range cashOrders {
			f.requireOutcome(o, api.StatusCompleted, ledgerTotals{points: 500, receipts: []int64{8000}})
		}
	}
	polltest.WaitUntil(t, "repeated attempts at the gateway", func() bool {
		return f.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE attempts >= 2") > 0
	})
	f.WaitUntilOutboxEmpty(t, "handler <> 'payments'")
	require.EqualValues(t, len(cardOrders), f.sumMetric(`jumun_owed_events{handler="payments"}`, f.Processor))
	require.EqualValues(t, len(cardOrders), f.sumMetric("jumun_pending_sagas", f.Processor))
	require.Positive(t, f.sumMetric(`jumun_oldest_owed_seconds{handler="payments"}`, f.Processor))
	require.Positive(t, f.sumMetric(`jumun_provider_calls_total{outcome="outage",provider="payments"}`, f.Processor))
	require.Zero(t, f.sumMetric("jumun_parked_events", f.Processor), "an outage must not park entries")

	f.SetFaults(t, sandbox.NewHealthyFaults())
	f.WaitUntilProcessed(t)
	for _, o := range cardOrders {
		f.requireOutcome(o, api.StatusPlaced, ledgerTotals{charged: 10_000})
	}
}

func TestNotifications_SkipsStaleNotificationsAfterCancellation(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	f.startProcesses(f.API, f.Sandbox)
	placed := f.applyTransitions(f.placeOrder(withReceipt(testMobileNumber, newCashCart())), "accept",
		"complete", "cancel")
	pending := f.applyTransitions(f.placeOrder(newMixedCart()), "cancel")
	f.startProcesses(f.Processor)
	for _, o := range []api.Order{placed, pending} {
		f.requireOutcome(o, api.StatusCancelled, ledgerTotals{})
	}
	require.ElementsMatch(t, []string{"cancelled customer", "cancelled shop"}, f.getNotifications(placed))
	require.Equal(t, []string{"cancelled customer"}, f.getNotifications(pending))
}
