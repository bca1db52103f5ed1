package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
)

func TestSharding_RoutesBySequenceModuloShardCount(t *testing.T) {
	t.Parallel()
	for _, count := range []int{1, 2, 3} {
		t.Run(fmt.Sprint(count, " shards"), func(t *testing.T) {
			f := newFixture(t, harness.Options{Shards: count})
			f.startProcesses(f.API)
			expected := make([][]int64, count)
			for _, o := range f.placeOrders(60, newCashCart) {
				sequence, err := strconv.Atoi(o.Number[len("20270104-"):])
				require.NoError(t, err)
				expected[sequence%count] = append(expected[sequence%count], harness.ParseNumber(t, o.Number))
			}
			for i := range f.Shards {
				require.NotEmpty(t, expected[i], "shard %d", i)
				for _, table := range []string{"orders", "order_lines", "order_events", "outbox"} {
					require.ElementsMatch(t, expected[i], f.listOrderNumbers(i, table), "%s of shard %d", table, i)
				}
			}
		})
	}
}

func (f fixture) listOrderNumbers(shard int, table string) (numbers []int64) {
	f.t.Helper()
	rows, err := f.Shards[shard].QueryContext(f.t.Context(), "SELECT DISTINCT number FROM "+table)
	require.NoError(f.t, err)
	defer rows.Close()
	for rows.Next() {
		var number int64
		require.NoError(f.t, rows.Scan(&number))
		numbers = append(numbers, number)
	}
	require.NoError(f.t, rows.Err())
	return numbers
}

func TestGroupCommit_RollsBackOnlyFailingRequests(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	// Events are inserted after the order's rows, so this constraint fails a transaction partway through.
	f.Exec(t, "ALTER TABLE order_events ADD CONSTRAINT injected_failure CHECK (actor_id <> 'failing')")
	f.startProcesses(f.API)
	sendFailingEveryFourth := func(requests []apiRequest, success int) (succeeded []api.Order) {
		for i := 0; i < len(requests); i += 4 {
			requests[i].actor.ID = "failing"
		}
		for i, response := range sendConcurrently(f.sendRequestOnce, requests) {
			if requests[i].actor.ID == "failing" {
				require.Equal(t, http.StatusServiceUnavailable, response.status, response.body)
				require.NotContains(t, response.body, "injected_failure")
			} else {
				require.Equal(t, success, response.status, response.body)
				succeeded = append(succeeded, response.order)
			}
		}
		return succeeded
	}

	var creations, acceptances []apiRequest
	for range 32 {
		details := newCashCart()
		details.Lines[0].Options = []api.Option{{ID: "o-1", Name: "맵게"}}
		creations = append(creations, newPlaceRequest(details))
	}
	var numbers []int64
	var events []queuedEvent
	for _, o := range sendFailingEveryFourth(creations, http.StatusCreated) {
		numbers = append(numbers, harness.ParseNumber(t, o.Number))
		events = append(events, queuedEvent{o.Number, 1, "order.placed"})
		acceptances = append(acceptances, newTransitionRequest(supportActor, o, "accept"))
	}
	for _, table := range orderTables {
		require.ElementsMatch(t, numbers, f.listOrderNumbers(0, table), table)
	}

	accepted := sendFailingEveryFourth(acceptances, http.StatusOK)
	for _, table := range []string{"orders", "order_events", "outbox"} {
		require.Equal(t, len(accepted),
			f.CountRows(t, "SELECT COUNT(DISTINCT number) FROM "+table+" WHERE version = 2"), table)
	}
	for _, o := range accepted {
		events = append(events, queuedEvent{o.Number, 2, "order.accepted"})
	}
	require.ElementsMatch(t, events, f.waitForEvents(len(events)))

	f.Exec(t, "ALTER TABLE order_events DROP CHECK injected_failure")
	require.False(t, f.requireStatus(http.StatusCreated, creations[0]).isReplayed(),
		"the failed attempt must not consume its idempotency key")
}

func TestQueue_CarriesOnlyNumbersVersionsAndTypes(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	f.startProcesses(f.API)
	prepaid := f.placeOrder(withReceipt(testMobileNumber, newMixedCart()))
	o := f.applyTransitions(f.refundOrder(f.applyTransitions(f.placeOrder(newCashCart()), "accept"), newLineRefund(0)),
		"cancel")
	require.ElementsMatch(t, []queuedEvent{
		{prepaid.Number, 1, "order.submitted"},
		{o.Number, 1, "order.placed"}, {o.Number, 2, "order.accepted"}, {o.Number, 3, "order.refunded"},
		{o.Number, 4, "order.cancelled"},
	}, f.waitForEvents(5))
}

func TestRepublisher_DeliversEveryOrderAfterQueuePurge(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	f.startProcesses(f.API, f.Sandbox)
	cash, prepaid := f.placeOrders(40, newCashCart), f.placeOrders(5, newMixedCart)
	f.API.Stop(t)
	require.NotEqual(t, "0", f.GetQueueAttribute(t, f.QueueURL, types.QueueAttributeNameApproximateNumberOfMessages))
	_, err := f.SQS.PurgeQueue(t.Context(), &sqs.PurgeQueueInput{QueueUrl: &f.QueueURL})
	require.NoError(t, err)
	require.Empty(t, f.drainEvents())

	f.startProcesses(f.Processor)
	f.WaitUntilProcessed(t)
	placed, err := f.Documents.CountDocuments(t.Context(), bson.M{"status": api.StatusPlaced})
	require.NoError(t, err)
	require.EqualValues(t, 45, placed)
	for _, o := range append(cash, prepaid...) {
		require.Equal(t, []string{"placed shop"}, f.getNotifications(o))
	}
	for _, o := range prepaid {
		require.Equal(t, mixedCartTotals, f.getLedgerTotals(o))
	}
	require.GreaterOrEqual(t, f.sumMetric("jumun_republished_events_total", f.Processor), 45.0)
}

func TestOrderAPI_FlushesBufferedEventsOnSIGTERM(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	// SQS responds only after the API has stopped listening, so all events but the first stay buffered.
	f.API.Set("AWS_ENDPOINT_URL_SQS=" + harness.Intercept(t, f.GetSetting("AWS_ENDPOINT_URL"),
		func(w http.ResponseWriter, r *http.Request, _ []byte, sqs http.Handler) {
			for {
				conn, err := new(net.Dialer).DialContext(r.Context(), "tcp", f.API.Address)
				if err != nil {
					sqs.ServeHTTP(w, r)
					return
				}
				_ = conn.Close()
				time.Sleep(20 * time.Millisecond)
			}
		}))
	f.startProcesses(f.API)
	f.placeOrder(newCashCart())
	waiting := f.placeOrders(5, newCashCart)
	f.API.Stop(t)

	events := f.drainEvents()
	for _, o := range waiting {
		require.Contains(t, events, queuedEvent{o.Number, 1, "order.placed"})
	}
}

func TestLifecycle_ReachesEveryHandler(t *testing.T) {
	f := newSharedFixture(t)
	o := f.waitUntilProcessed(f.placeOrder(withReceipt(testMobileNumber, newCart(newCashPayment(9026)))))
	for _, transition := range []string{"accept", "ready", "dispatch"} {
		o = f.waitUntilProcessed(f.requireStatus(http.StatusOK,
			newTransitionRequest(getShopActor(o), o, transition)).order)
	}
	f.requireOutcome(o, api.StatusDispatched, ledgerTotals{})

	o = f.requireOutcome(f.applyTransitions(o, "complete"), api.StatusCompleted, ledgerTotals{receipts: []int64{9026}})
	require.Equal(t, []api.ReceiptEntry{{Amount: 9026, Vat: 821}}, o.CashReceipt.Entries)

	o = f.requireOutcome(
		f.applyTransitions(o, "cancel"),
		api.StatusCancelled,
		ledgerTotals{receipts: []int64{9026, -9026}},
	)
	require.Equal(t, []api.ReceiptEntry{{Amount: 9026, Vat: 821}, {Amount: -9026, Vat: -821}}, o.CashReceipt.Entries)
	require.ElementsMatch(t, []string{
		"placed shop", "accepted customer", "dispatched customer", "completed customer", "completed shop",
		"cancelled customer", "cancelled shop",
	}, f.getNotifications(o))

	read, err := f.As(order.RoleCustomer, o.Customer.ID).ReadDocument(t.Context(), o.Number, o.Version)
	require.NoError(t, err)
	expected := f.requireStatus(http.StatusOK, newGetRequest(getCustomerActor(o), o, "")).order
	require.Equal(t, expected, read, "both APIs show the same order")
}

func TestRepublish_RepairsDocumentWithoutRepeatingEffects(t *testing.T) {
	f := newSharedFixture(t)
	methods := map[string]func(fixture, api.Order){
		"API": func(f fixture, o api.Order) {
			f.requireStatus(http.StatusAccepted, newTransitionRequest(supportActor, o, "republish"))
		},
		"Orderctl": func(f fixture, o api.Order) { f.MustRunOrderctl(f.t, "republish", o.Number) },
		"OrderctlWithProviderHandlers": func(f fixture, o api.Order) {
			f.MustRunOrderctl(f.t, "republish", o.Number, "--handlers", "readmodel,payments,benefits,receipts")
		},
	}
	for name, republish := range methods {
		f.runSubtest(name, func(f fixture) {
			o := f.waitUntilProcessed(f.placeOrder(withReceipt(testMobileNumber,
				newCart(newTransferPayment("", 10_000), newPointsPayment(5000)))))
			o = f.waitUntilProcessed(f.refundOrder(f.applyTransitions(o, "accept", "complete"),
				newAmountRefund(12_000)))
			ledgers, document := f.getLedgers(o), f.getDocument(o)
			_, err := f.Documents.DeleteOne(f.t.Context(), bson.M{"_id": o.Number})
			require.NoError(f.t, err)

			republish(f, o)
			require.Equal(f.t, o, f.waitUntilProcessed(o))
			require.Equal(f.t, document, f.getDocument(o))
			require.Equal(f.t, ledgers, f.getLedgers(o))
		})
	}
}

func TestRepublish_SkipsOrdersOutsidePeriod(t *testing.T) {
	f := newFixture(t, harness.Options{APIs: 2})
	f.APIs[1].Set("ORDER_CLOCK_OFFSET=2h")
	f.startAllExceptInternalAPI()
	ordersInPeriod, laterOrder := f.placeOrders(6, newCashCart), f.withAPI(f.APIs[1]).placeOrder(newCashCart())
	f.WaitUntilProcessed(t)
	_, err := f.Documents.DeleteMany(t.Context(), bson.M{"_id": bson.M{"$ne": readmodel.MarkerID}})
	require.NoError(t, err)

	f.MustRunOrderctl(t, "republish", "--from", time.Now().Add(-time.Hour).Format(time.RFC3339), "--to",
		time.Now().Add(time.Hour).Format(time.RFC3339))
	f.WaitUntilProcessed(t)
	for _, o := range ordersInPeriod {
		f.waitUntilProcessed(o)
	}
	documentCount, err := f.Documents.CountDocuments(t.Context(), bson.M{"_id": laterOrder.Number})
	require.NoError(t, err)
	require.Zero(t, documentCount)
}
