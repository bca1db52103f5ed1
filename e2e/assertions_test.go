package e2e

import (
	"database/sql"
	"regexp"
	"strconv"
	"strings"

	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

// waitUntilProcessed waits until the outbox has no entry for o, checks that its document is current, and returns the
// current order.
func (f fixture) waitUntilProcessed(o api.Order) api.Order {
	f.t.Helper()
	f.WaitUntilProcessed(f.t, o.Number)
	o = f.getOrder(o)
	document := f.getDocument(o)
	require.EqualValues(f.t, o.Version, document.Lookup("version").AsInt64(), "the version in MongoDB")
	require.EqualValues(f.t, o.Status, document.Lookup("status").StringValue(), "the status in MongoDB")
	return o
}

func (f fixture) getDocument(o api.Order) bson.Raw {
	f.t.Helper()
	document, err := f.Documents.FindOne(f.t.Context(), bson.M{"_id": o.Number}).Raw()
	require.NoError(f.t, err, "the document of %s", o.Number)
	return document
}

// ledgerTotals holds one order's amounts in the sandbox's ledger, in won.
type ledgerTotals struct {
	charged, refunded, points, coupon int64
	receipts                          []int64
}

// getLedgerTotals sums the ledgers of the order's number and of its gateway_order_id, which other orders may share.
func (f fixture) getLedgerTotals(o api.Order) (totals ledgerTotals) {
	f.t.Helper()
	for _, ledger := range f.getLedgers(o) {
		totals.charged += ledger.Charged
		totals.refunded += ledger.Refunded
		totals.points += ledger.PointsSpent
		totals.coupon += ledger.CouponSpent
		for _, receipt := range ledger.Receipts {
			totals.receipts = append(totals.receipts, receipt.Amount)
		}
	}
	return totals
}

// getLedgers returns the ledger of the order's number and, if the order has one, of its gateway_order_id.
func (f fixture) getLedgers(o api.Order) []sandbox.Ledger {
	f.t.Helper()
	ledgers := []sandbox.Ledger{f.GetLedger(f.t, o.Number)}
	if id := getGatewayPayment(o).GatewayOrderID; id != "" {
		ledgers = append(ledgers, f.GetLedger(f.t, id))
	}
	return ledgers
}

// mixedCartTotals is the ledger of a placed order from newMixedCart.
var mixedCartTotals = ledgerTotals{charged: 10_000, points: 5000, coupon: 5000}

// requireOutcome waits until o is processed, checks its status and its ledger totals, and returns the current order.
func (f fixture) requireOutcome(o api.Order, status api.Status, expected ledgerTotals) api.Order {
	f.t.Helper()
	o = f.waitUntilProcessed(o)
	require.Equal(f.t, status, o.Status, "after %v", listEventTypes(o))
	require.Equal(f.t, expected, f.getLedgerTotals(o), "after %v", listEventTypes(o))
	return o
}

// getNotifications returns the order's distinct notifications as "EVENT RECIPIENT", such as "placed shop".
func (f fixture) getNotifications(o api.Order) (notifications []string) {
	f.t.Helper()
	for _, n := range f.GetLedger(f.t, o.Number).Notifications {
		notifications = append(notifications, strings.TrimPrefix(n.Template, "order.")+" "+n.To)
	}
	return notifications
}

// waitUntilParked waits until o has no pending outbox entry, and checks that it has one parked entry for handler.
func (f fixture) waitUntilParked(o api.Order, handler outbox.Handler) {
	f.t.Helper()
	number := harness.ParseNumber(f.t, o.Number)
	f.WaitUntilOutboxEmpty(f.t, "due_at IS NOT NULL AND number = "+strconv.FormatInt(number, 10))
	require.Equal(f.t, 1, f.CountRows(f.t, "SELECT COUNT(*) FROM outbox WHERE number = ? AND handler = ?", number,
		handler), "parked events")
}

var orderTables = []string{
	"orders", "order_lines", "order_options", "order_payments", "order_deliveries", "order_events", "outbox",
	"idempotency_keys",
}

// dumpRows returns every column of the order's rows in table as text.
func (f fixture) dumpRows(table string, o api.Order) string {
	f.t.Helper()
	query := "SELECT * FROM " + table + " WHERE number = ?"
	return f.dumpQuery(f.GetShard(f.t, o.Number), query, harness.ParseNumber(f.t, o.Number))
}

// dumpQuery returns every column of the rows of query as text.
func (f fixture) dumpQuery(shard *sql.DB, query string, args ...any) string {
	f.t.Helper()
	rows, err := shard.QueryContext(f.t.Context(), query, args...)
	require.NoError(f.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(f.t, err)
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	var text strings.Builder
	for rows.Next() {
		require.NoError(f.t, rows.Scan(cells...))
		for _, cell := range cells {
			text.WriteString(cell.(*sql.NullString).String + "\t")
		}
	}
	require.NoError(f.t, rows.Err())
	return text.String()
}

// drainQueue receives and deletes the visible messages of the queue at queueURL, and returns their bodies.
func (f fixture) drainQueue(queueURL string) (bodies []string) {
	f.t.Helper()
	for {
		response, err := f.SQS.ReceiveMessage(f.t.Context(),
			&sqs.ReceiveMessageInput{QueueUrl: &queueURL, MaxNumberOfMessages: 10})
		require.NoError(f.t, err)
		if len(response.Messages) == 0 {
			return bodies
		}
		for _, message := range response.Messages {
			bodies = append(bodies, *message.Body)
			_, err := f.SQS.DeleteMessage(f.t.Context(),
				&sqs.DeleteMessageInput{QueueUrl: &queueURL, ReceiptHandle: message.ReceiptHandle})
			require.NoError(f.t, err)
		}
	}
}

// queueMessage has the only fields that a message of the internal queue may contain.
type queueMessage struct {
	Events []queuedEvent `json:"events"`
}

type queuedEvent struct {
	Number  string `json:"number"`
	Version int    `json:"version"`
	Type    string `json:"type"`
}

// drainEvents drains the internal queue and returns its events. It fails the test if a message has an unknown field.
func (f fixture) drainEvents() (events []queuedEvent) {
	f.t.Helper()
	for _, body := range f.drainQueue(f.QueueURL) {
		var message queueMessage
		require.NoError(f.t, json.Unmarshal([]byte(body), &message, json.RejectUnknownMembers(true)), body)
		events = append(events, message.Events...)
	}
	return events
}

func (f fixture) waitForEvents(count int) (events []queuedEvent) {
	f.t.Helper()
	polltest.WaitUntil(f.t, "the events to be queued", func() bool {
		events = append(events, f.drainEvents()...)
		return len(events) >= count
	})
	return events
}

// requireNoDeadLetter waits until the internal queue is empty, and checks that the dead-letter queue is empty too.
func (f fixture) requireNoDeadLetter() {
	f.t.Helper()
	f.WaitUntilQueueEmpty(f.t)
	require.Empty(f.t, f.drainQueue(f.QueueURL+"-dead"))
}

// sumMetric returns the sum, over processes, of the samples that begin with prefix: a metric name with optional labels.
// It fails the test if no sample matches.
func (f fixture) sumMetric(prefix string, processes ...*harness.Process) (sum float64) {
	f.t.Helper()
	var metricsText string
	for _, p := range processes {
		_, text := p.Get(f.t, "/metrics")
		metricsText += text
	}
	samples := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(prefix)+`.* (\S+)$`).FindAllStringSubmatch(metricsText, -1)
	require.NotEmpty(f.t, samples, "/metrics has no %s", prefix)
	for _, sample := range samples {
		value, err := strconv.ParseFloat(sample[1], 64)
		require.NoError(f.t, err)
		sum += value
	}
	return sum
}
