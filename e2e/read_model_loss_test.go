package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/polltest"
)

// backUpDocuments copies the collection, and returns a function that restores the copy.
func (f fixture) backUpDocuments() (restore func()) {
	copyCollection := func(source, target string) {
		cursor, err := f.Documents.Database().Collection(source).Aggregate(f.t.Context(), []bson.M{{"$out": target}})
		require.NoError(f.t, err)
		require.NoError(f.t, cursor.Close(f.t.Context()))
	}
	copyCollection(f.Documents.Name(), "backup")
	return func() { copyCollection("backup", f.Documents.Name()) }
}

// readInternalAPI sends one GET to order-internal-api, and returns the status and the body.
func (f fixture) readInternalAPI(path string) (int, string) {
	f.t.Helper()
	// The response is not one of order-api, so the error of the check against its OpenAPI file does not apply.
	response, _ := f.withAPI(f.InternalAPI).roundTrip(apiRequest{
		actor: readerActor, method: http.MethodGet, path: path,
	})
	require.NotZero(f.t, response.status, path)
	return response.status, response.body
}

func (f fixture) requireIncomplete(o api.Order) {
	f.t.Helper()
	status, _ := f.InternalAPI.Get(f.t, "/readyz")
	paths := []string{"/v1/customers/" + o.Customer.ID + "/orders", "/v1/orders/" + o.Number, "/v1/console/count"}
	for _, path := range paths {
		status, body := f.readInternalAPI(path)
		require.Equal(f.t, http.StatusServiceUnavailable, status, "%s: %s", path, body)
		require.Contains(f.t, body, "read_model_incomplete")
	}
	require.Equal(f.t, http.StatusServiceUnavailable, status, "/readyz")
	require.Zero(f.t, f.sumMetric("jumun_read_model_complete", f.InternalAPI))
}

// waitUntilReadable polls order-internal-api for each of orders while it returns 503, and checks that the first other
// response has the order's status.
func (f fixture) waitUntilReadable(orders ...api.Order) {
	f.t.Helper()
	for _, o := range orders {
		var body string
		polltest.WaitUntil(f.t, "the repair", func() bool {
			var status int
			status, body = f.readInternalAPI("/v1/orders/" + o.Number)
			return status != http.StatusServiceUnavailable
		})
		require.Contains(f.t, body, `"status":"`+string(o.Status)+`"`)
	}
}

func TestReadModel_RepairsLostData(t *testing.T) {
	f := newFixture(t, harness.Options{Processors: 2, Settings: []string{fastRepublishSetting}})
	f.StartAll(t)
	first := f.waitUntilProcessed(f.placeOrder(newCashCart()))
	restore := f.backUpDocuments()
	first = f.waitUntilProcessed(f.applyTransitions(first, "accept"))
	second := f.waitUntilProcessed(f.placeOrder(newCashCart()))
	f.waitUntilReadable(first, second)

	dropDatabase := func() { require.NoError(t, f.Documents.Database().Drop(t.Context())) }
	losses := []struct {
		name  string
		apply func()
	}{
		{"older copy", restore},
		{"deleteMany", func() {
			_, err := f.Documents.DeleteMany(t.Context(), bson.M{})
			require.NoError(t, err)
		}},
		{"dropped collection", func() { require.NoError(t, f.Documents.Drop(t.Context())) }},
		{"dropped database", dropDatabase},
	}
	for _, loss := range losses {
		t.Log(loss.name)
		for _, processor := range f.Processors {
			processor.Kill(t)
		}
		loss.apply()
		f.requireIncomplete(first)
		f.MustRunOrderctl(t, "migrate")
		f.InternalAPI.Restart(t)
		f.requireIncomplete(first)
		f.StartAll(t)
		f.waitUntilReadable(first, second)
	}

	t.Log("running processors")
	dropDatabase()
	f.waitUntilReadable(first, second)
	require.EqualValues(t, 2, f.sumMetric("jumun_read_model_complete", f.Processor, f.InternalAPI))
	require.Zero(t, f.sumMetric("jumun_shard_lost_data", f.Processor))

	t.Log("orderctl rebuild")
	for _, processor := range f.Processors {
		processor.Kill(t)
	}
	dropDatabase()
	f.MustRunOrderctl(t, "rebuild")
	f.waitUntilReadable(first, second)
	f.MustRunOrderctl(t, "audit")
}

// backUpShard copies every table of the only shard, and returns a function that restores the copies.
func (f fixture) backUpShard() (restore func()) {
	var names string
	const query = "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()"
	require.NoError(f.t, f.Shards[0].QueryRowContext(f.t.Context(), query).Scan(&names))
	for table := range strings.SplitSeq(names, ",") {
		f.Exec(f.t, "CREATE TABLE backup_"+table+" AS SELECT * FROM "+table)
	}
	return func() {
		for table := range strings.SplitSeq(names, ",") {
			f.Exec(f.t, "DELETE FROM "+table)
			f.Exec(f.t, "INSERT INTO "+table+" SELECT * FROM backup_"+table)
		}
	}
}

func TestReadModel_KeepsDocumentsAfterShardDataLoss(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Settings: []string{fastRepublishSetting}})
	f.StartAll(t)
	changed := f.waitUntilProcessed(f.placeOrder(newCashCart()))
	restore := f.backUpShard()
	changedDocument := f.getDocument(f.waitUntilProcessed(f.applyTransitions(changed, "accept")))
	lost := f.waitUntilProcessed(f.placeOrder(newCashCart()))
	lostDocument := f.getDocument(lost)

	f.API.Stop(t)
	f.Processor.Stop(t)
	restore()
	f.StartAll(t)
	changed = f.applyTransitions(changed, "accept", "complete")
	f.WaitUntilProcessed(t)
	require.Equal(t, changedDocument.String(), f.getDocument(changed).String(), "the order has another history")
	require.Equal(t, lostDocument.String(), f.getDocument(lost).String())
	require.EqualValues(t, 2, f.sumMetric("jumun_shard_lost_data", f.Processor, f.InternalAPI))

	f.MustRunOrderctl(t, "audit", "--repair")
	require.Zero(t, f.sumMetric("jumun_shard_lost_data", f.Processor, f.InternalAPI))
	require.Equal(t, api.StatusCompleted, f.waitUntilProcessed(changed).Status)
	f.MustRunOrderctl(t, "audit")
}
