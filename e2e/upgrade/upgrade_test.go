// Package upgrade tests that the current build opens the state that a release stored, and finishes its work.
package upgrade

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// upgradedDeployment is the current build on a fixture's state.
type upgradedDeployment struct {
	*harness.Deployment
	fixture                                     *fixture
	subscriber                                  *topicSubscriber
	checkoutAuthorization, supportAuthorization string
}

// recordedResponse is the release's response to a GET by the role support.
type recordedResponse struct {
	Path string         `json:"path"`
	Body jsontext.Value `json:"body"`
}

// keyedRequest is a POST with an Idempotency-Key that the release executed: an order or a refund.
type keyedRequest struct {
	Number string         `json:"number"`
	Role   string         `json:"role"`
	Path   string         `json:"path"`
	Key    string         `json:"key"`
	Body   jsontext.Value `json:"body"`
}

// The subtests are the consecutive phases of one upgrade: each depends on those before it.
func TestUpgrade_PreservesReleaseV1(t *testing.T) {
	// The fixture's deadlines run from openFixture, so compilation must come first.
	for _, program := range []string{"orderctl", "order-api", "order-internal-api", "order-event-processor"} {
		harness.BuildBinary(t, program)
	}
	f := openFixture(t, "testdata/v1")
	d := &upgradedDeployment{Deployment: restoreFixture(t, f), fixture: f}
	d.subscriber = subscribeToTopic(t, d.Deployment)
	d.checkoutAuthorization = "Bearer " + strings.TrimSpace(d.MustRunOrderctl(t, "token", "checkout"))
	d.supportAuthorization = "Bearer " + strings.TrimSpace(d.MustRunOrderctl(t, "token", "support"))
	d.MustRunOrderctl(t, "migrate")
	d.MustRunOrderctl(t, "migrate") // Migration is idempotent.

	// The processor starts later, so that no order changes before it is compared.
	harness.StartEach(t, d.Sandbox, d.API, d.InternalAPI)
	t.Run("OrdersReadTheSame", d.checkOrderResponses)
	t.Run("HistoryAndCursorsReadTheSame", d.checkImmutableResponses)
	t.Run("IdempotencyKeysReplay", d.checkIdempotencyKeys)
	t.Run("SalesCountCompletedOrders", d.checkSales)
	t.Run("PaymentKeysAreFound", d.checkPaymentKeySearch)

	d.Processor.Start(t)
	d.WaitUntilOutboxEmpty(t, "due_at IS NOT NULL")
	t.Run("PendingWorkFinishesOnce", d.checkPendingWork)
	t.Run("ParkedRowsStayParked", d.checkParkedRows)
	d.rotateIdentityKey(t) // The later phases issue the release's receipts and replay its requests without its key.
	t.Run("ParkedRowsFinishAfterRetry", d.checkRetry)
	t.Run("DocumentsMatchOrders", d.checkDocuments)
	t.Run("HistoryAndCursorsAreUnchanged", d.checkImmutableResponses)
	t.Run("IdempotencyKeysStillReplay", d.checkIdempotencyKeys)
	t.Run("NewCommandsSucceed", d.checkNewCommands)
	t.Run("EndedOrdersCanBeErased", d.checkErasure)
	t.Run("SalesCountChangedAndErasedOrders", d.checkSales)
}

func (d *upgradedDeployment) checkOrderResponses(t *testing.T) {
	d.assertResponses(t, d.API, "responses_order_api.jsonl")
	d.assertResponses(t, d.InternalAPI, "responses_internal_api.jsonl")
}

func (d *upgradedDeployment) checkImmutableResponses(t *testing.T) {
	d.assertResponses(t, d.API, "responses_versions.jsonl")
	d.assertResponses(t, d.InternalAPI, "responses_lists.jsonl")
}

func (d *upgradedDeployment) checkIdempotencyKeys(t *testing.T) {
	// Each replacement turns the body of an order or a refund into a different valid one.
	bodyChanger := strings.NewReplacer(`"골목분식"`, `"Another shop"`, `"reason":"other"`, `"reason":"sold_out"`)
	for _, line := range d.fixture.readLines(t, "keyed_requests.jsonl") {
		recorded := decodeJSON[keyedRequest](t, line)
		request := httpRequest{
			method: http.MethodPost, url: d.API.URL + recorded.Path, authorization: d.supportAuthorization,
			idempotencyKey: recorded.Key, body: string(recorded.Body),
		}
		if recorded.Role == "checkout" {
			request.authorization = d.checkoutAuthorization
		}
		expected := d.getOrder(t, recorded.Number)
		response := sendRequest(t, request)
		require.Equal(t, http.StatusCreated, response.status, "key %s: %s", recorded.Key, response.body)
		assert.True(t, response.replayed, "Idempotent-Replayed for key %s", recorded.Key)
		assert.Equal(t, expected, decodeJSON[orderFields](t, response.body), "key %s", recorded.Key)

		request.body = bodyChanger.Replace(request.body)
		assert.Contains(t, string(sendRequest(t, request).body), `"idempotency_key_reused"`, "key %s", recorded.Key)
	}
}

// The outbox rows of the queued orders are due in an hour, so only the release's messages can have finished them.
func (d *upgradedDeployment) checkPendingWork(t *testing.T) {
	require.Len(t, outcomesAfterPendingWork, len(d.fixture.Orders))
	d.WaitUntilQueueEmpty(t)
	d.assertOutcomes(t, outcomesAfterPendingWork)
	d.assertProviderTotals(t, outcomesAfterPendingWork)
	d.assertRefundStatus(t, "open-refund", "settled")
	d.assertRefundStatus(t, "queued-refund", "settled")
	for _, name := range []string{"lost-message", "queued-placement", "open-charge-by-number", "open-charge-by-id"} {
		d.assertPlacementDelivered(t, name)
	}
}

func (d *upgradedDeployment) checkParkedRows(t *testing.T) {
	projectionNumber := d.fixture.findOrder(t, "parked-projection").Number
	expected := []parkedRow{
		{projectionNumber, "readmodel"}, {projectionNumber, "notifications"}, {projectionNumber, "topic"},
		{d.fixture.findOrder(t, "parked-refund").Number, "payments"},
		{d.fixture.findOrder(t, "parked-benefits").Number, "benefits"},
		{d.fixture.findOrder(t, "parked-receipt").Number, "receipts"},
		{d.fixture.findOrder(t, "parked-late-receipt").Number, "receipts"},
	}
	list := d.listParkedRows(t)
	assert.ElementsMatch(t, expected, list.Rows)
	assert.Zero(t, list.DeadLetterCount)
	assert.Empty(t, d.GetLedger(t, projectionNumber).Notifications)
	d.assertRefundStatus(t, "parked-refund", "refused")

	var expectedFindings []auditFinding
	for _, row := range expected {
		expectedFindings = append(expectedFindings, auditFinding{row.Number, row.Handler, "parked_event"})
	}
	// The parked readmodel row leaves its order without a document, unless a migration has rebuilt it.
	findings := slices.DeleteFunc(d.runAudit(t, 3).Findings, func(finding auditFinding) bool {
		return finding.Number == projectionNumber && finding.Kind == "missing_document"
	})
	assert.ElementsMatch(t, expectedFindings, findings)
}

func (d *upgradedDeployment) checkRetry(t *testing.T) {
	arguments := []string{"parked", "retry"}
	for _, expected := range outcomesAfterRetry {
		arguments = append(arguments, d.fixture.findOrder(t, expected.name).Number)
	}
	d.MustRunOrderctl(t, arguments...)
	d.WaitUntilOutboxEmpty(t, "due_at IS NOT NULL")

	assert.Empty(t, d.listParkedRows(t).Rows)
	d.assertOutcomes(t, outcomesAfterRetry)
	d.assertRefundStatus(t, "parked-refund", "settled")
	d.assertPlacementDelivered(t, "parked-projection")
	assert.Equal(t, len(d.fixture.Orders), d.runAudit(t, 0).OrderCount)
}

func (d *upgradedDeployment) checkDocuments(t *testing.T) {
	for _, order := range d.fixture.Orders {
		path := "/v1/orders/" + order.Number
		expected := getJSON(t, d.API.URL+path, d.supportAuthorization)
		actual := getJSON(t, d.InternalAPI.URL+path, d.supportAuthorization)
		assert.Empty(t, findChangedFields(t, expected, actual), "the document of %s: %s", order.Name, actual)
	}
}

// checkNewCommands changes orders of the release, and creates one on the same business date.
func (d *upgradedDeployment) checkNewCommands(t *testing.T) {
	for _, command := range []struct{ name, action, body string }{
		{"dispatched", "complete", ""},
		{"completed", "cancel", `{"reason":"other"}`},
		{"receipt-issued", "refunds", `{"reason":"other","amount":1000}`},
		{"open-refund", "refunds", `{"reason":"other","amount":3000}`},
	} {
		url := d.API.URL + "/v1/orders/" + d.fixture.findOrder(t, command.name).Number + "/" + command.action
		response := sendRequest(t, httpRequest{http.MethodPost, url, d.supportAuthorization, "new-key", command.body})
		require.Less(t, response.status, http.StatusMultipleChoices, "POST %s: %s", url, response.body)
	}
	recorded := decodeJSON[keyedRequest](t, d.fixture.readLines(t, "keyed_requests.jsonl")[0])
	response := sendRequest(t, httpRequest{
		http.MethodPost, d.API.URL + recorded.Path, d.checkoutAuthorization, "new-key", string(recorded.Body),
	})
	require.Equal(t, http.StatusCreated, response.status, "%s", response.body)
	d.WaitUntilOutboxEmpty(t, "due_at IS NOT NULL")

	d.assertOutcomes(t, []outcome{
		{name: "dispatched", status: "completed", receipts: []int64{10_000}},
		{name: "completed", status: "cancelled", charged: 7000, refunded: 7000},
		{name: "receipt-issued", status: "completed", receipts: []int64{11_000, -1000}},
		{name: "open-refund", status: "accepted", charged: 10_000, refunded: 6000},
	})
	assert.Equal(t, len(d.fixture.Orders)+1, d.runAudit(t, 0).OrderCount)
}

// assertResponses checks that service returns every field of the responses in fileName with the same value.
func (d *upgradedDeployment) assertResponses(t *testing.T, service *harness.Process, fileName string) {
	t.Helper()
	for _, line := range d.fixture.readLines(t, fileName) {
		recorded := decodeJSON[recordedResponse](t, line)
		actual := getJSON(t, service.URL+recorded.Path, d.supportAuthorization)
		assert.Empty(t, findChangedFields(t, recorded.Body, actual),
			"GET %s on %s no longer has these fields; the response is %s", recorded.Path, service.Name, actual)
	}
}

func (d *upgradedDeployment) assertRefundStatus(t *testing.T, name, expectedStatus string) {
	t.Helper()
	refunds := d.getOrder(t, d.fixture.findOrder(t, name).Number).Refunds
	require.Len(t, refunds, 1, "the refunds of %s", name)
	assert.Equal(t, expectedStatus, refunds[0].Status, "the refund of %s", name)
}

func (d *upgradedDeployment) getOrder(t *testing.T, number string) orderFields {
	t.Helper()
	return decodeJSON[orderFields](t, getJSON(t, d.API.URL+"/v1/orders/"+number, d.supportAuthorization))
}
