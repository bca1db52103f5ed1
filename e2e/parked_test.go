package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func (f fixture) retryParked() {
	f.t.Helper()
	f.MustRunOrderctl(f.t, "parked", "retry", "--all")
}

func countEvents(o api.Order, eventType string) (count int) {
	for _, event := range o.Timeline {
		if event.Type == eventType {
			count++
		}
	}
	return count
}

func TestProcessor_ParksOnlyFailingEventOfBatch(t *testing.T) {
	// Nothing is republished, so the single message must deliver all events.
	f := newFixture(t, harness.Options{Settings: []string{"ORDER_REPUBLISH_AFTER=1h"}})
	f.startProcesses(f.API, f.Sandbox)
	orders := f.placeOrders(101, newCashCart)
	corruptOrder, validOrders := orders[0], orders[1:]
	f.Exec(t, "UPDATE orders SET total = total + 1 WHERE number = ?", harness.ParseNumber(t, corruptOrder.Number))
	_, err := f.SQS.SendMessage(t.Context(),
		&sqs.SendMessageInput{QueueUrl: &f.QueueURL, MessageBody: new(encodeJSON(queueMessage{f.waitForEvents(101)}))})
	require.NoError(t, err)

	f.startProcesses(f.Processor)
	f.WaitUntilOutboxEmpty(t, "due_at IS NOT NULL")
	for _, o := range validOrders {
		require.Equal(t, []string{"placed shop"}, f.getNotifications(f.waitUntilProcessed(o)))
	}
	require.Empty(t, f.getNotifications(corruptOrder))
	require.Equal(t, 1.0, f.sumMetric(`jumun_parked_events{handler="readmodel"}`, f.Processor))
	require.Regexp(t, corruptOrder.Number+".*damaged", f.MustRunOrderctl(t, "parked", "list"))
	f.requireNoDeadLetter()
	f.requireProblem(http.StatusInternalServerError, "order_damaged",
		newGetRequest(getShopActor(corruptOrder), corruptOrder, ""))
	f.Exec(t, "UPDATE order_events SET schema_version = 2 WHERE number = ?",
		harness.ParseNumber(t, validOrders[0].Number))
	response := f.sendRequestOnce(newGetRequest(getShopActor(validOrders[0]), validOrders[0], ""))
	require.Equal(t, http.StatusServiceUnavailable, response.status, "a newer schema version must be retryable")

	f.Exec(t, "UPDATE orders SET total = total - 1 WHERE number = ?", harness.ParseNumber(t, corruptOrder.Number))
	f.retryParked()
	require.Equal(t, []string{"placed shop"}, f.getNotifications(f.waitUntilProcessed(corruptOrder)))
}

func TestProcessor_ParksRejectedRequestUntilRetry(t *testing.T) {
	f := newFixture(t, harness.Options{Processors: 2, Settings: []string{"ORDER_RECEIPT_CHECK_EVERY=500ms"}})
	// Once isFixed is set, the receipt provider accepts the two identities that the sandbox rejects.
	var isFixed atomic.Bool
	f.Set("ORDER_RECEIPTS_URL=" + harness.Intercept(t, f.Sandbox.URL,
		func(w http.ResponseWriter, r *http.Request, body []byte, receipts http.Handler) {
			if isFixed.Load() && len(body) > 0 {
				replacer := strings.NewReplacer(
					sandbox.RejectedIdentity, testMobileNumber, sandbox.FailingIdentity, testMobileNumber)
				r.Body = io.NopCloser(strings.NewReader(replacer.Replace(string(body))))
			}
			receipts.ServeHTTP(w, r)
		}))
	f.startAllExceptInternalAPI()
	rejected := f.applyTransitions(f.placeOrder(withReceipt(sandbox.RejectedIdentity, newCashCart())),
		"accept", "complete")
	failing := f.applyTransitions(f.placeOrder(withReceipt(sandbox.FailingIdentity, newCashCart())),
		"accept", "complete")
	details := newCart(newCardPayment(sandbox.PrefixNoRefund, 9000), newPointsPayment(500))
	unrefundable := f.applyTransitions(f.waitUntilProcessed(f.placeOrder(details)), "cancel")

	polltest.WaitUntil(t, "the late failure", func() bool { return f.getOrder(failing).CashReceipt.Failure != "" })
	f.waitUntilParked(unrefundable, outbox.Payments)
	require.Equal(t, api.RefundStatusRefused, f.getOrder(unrefundable).Refunds[0].Status)
	require.Equal(t, ledgerTotals{charged: 9000}, f.getLedgerTotals(unrefundable), "the points must still be returned")
	for _, o := range []api.Order{rejected, failing} {
		f.waitUntilParked(o, outbox.Receipts)
		require.NotEmpty(t, f.getOrder(o).CashReceipt.Failure)
		require.Empty(t, f.getOrder(o).CashReceipt.Entries)
		require.Equal(t, ledgerTotals{}, f.getLedgerTotals(o))
	}
	listed := f.MustRunOrderctl(t, "parked", "list")
	require.Regexp(t, unrefundable.Number+".*NOT_CANCELABLE_PAYMENT", listed)
	require.Regexp(t, rejected.Number+".*"+f.getOrder(rejected).CashReceipt.Failure, listed)
	require.Regexp(t, failing.Number+".*"+f.getOrder(failing).CashReceipt.Failure, listed)

	isFixed.Store(true)
	f.retryParked()
	for _, o := range []api.Order{rejected, failing} {
		require.Empty(t,
			f.requireOutcome(o, api.StatusCompleted, ledgerTotals{receipts: []int64{20_000}}).CashReceipt.Failure)
	}
	f.waitUntilParked(unrefundable, outbox.Payments)
	require.Equal(t, 2, countEvents(f.getOrder(unrefundable), "order.provider_refused"),
		"a retry must send one more request")
	require.NotRegexp(t, sandbox.RejectedIdentity+"|"+sandbox.FailingIdentity+"|"+sandbox.PrefixNoRefund,
		f.ReadLogs(t)+listed)
}
