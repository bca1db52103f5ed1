package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

// The values of the personal fields of a marked order.
const (
	markerCustomerID     = "marker-customer"
	markerPhone          = "010-7391-8264"
	markerAddress        = "marker-address 은행나무길"
	markerDeliveryNote   = "marker-delivery-note"
	markerCancelNote     = "marker-cancel-note"
	markerOperatorNote   = "marker-operator-note"
	markerIdentity       = "01055507713"
	markerMaskedIdentity = "*******7713"
	markerMetadataKey    = "marker-metadata-key"
	markerMetadataValue  = "marker-metadata-value"
	markerLineNote       = "marker-line-note"
	markerSubstituteNote = "marker-substitute-note"
	markerRefundNote     = "marker-refund-note"
	markerRevisedAddress = "marker-revised-address"
)

var (
	markerLocation        = api.Location{Latitude: 37.391826, Longitude: 126.739182}
	markerRevisedLocation = api.Location{Latitude: 35.482917, Longitude: 128.917348}

	// documentMarkers are stored both in MongoDB and on the shards.
	documentMarkers = []string{
		markerCustomerID, markerPhone, markerAddress, markerDeliveryNote, markerCancelNote, markerMaskedIdentity,
		markerMetadataKey, markerMetadataValue, markerLineNote, markerSubstituteNote, markerRefundNote,
		markerRevisedAddress, fmt.Sprint(markerLocation.Latitude), fmt.Sprint(markerLocation.Longitude),
		fmt.Sprint(markerRevisedLocation.Latitude), fmt.Sprint(markerRevisedLocation.Longitude),
	}
	shardMarkers = append([]string{markerOperatorNote}, documentMarkers...)
	allMarkers   = append([]string{markerIdentity, "01073918264"}, shardMarkers...)
)

// placeMarkedOrder places details with a marker in every personal field, and waits for the handlers.
func (f fixture) placeMarkedOrder(details orderapi.CreateOrderRequest) api.Order {
	f.t.Helper()
	details.Customer.ID, details.Customer.Phone = markerCustomerID, markerPhone
	details.Fulfillment.Address, details.Fulfillment.Note = markerAddress, markerDeliveryNote
	details.Fulfillment.Location, details.Lines[0].Note = &markerLocation, markerLineNote
	details.Metadata = api.Metadata{markerMetadataKey: markerMetadataValue}
	return f.waitUntilProcessed(f.placeOrder(withReceipt(markerIdentity, details)))
}

func (f fixture) requireNoMarker(location, text string) {
	f.t.Helper()
	require.NotEmpty(f.t, text, location)
	for _, marker := range allMarkers {
		require.False(f.t, strings.Contains(text, marker), "%s contains %q", location, marker)
	}
}

// dumpShards returns every row of every table of every shard as text.
func (f fixture) dumpShards() string {
	f.t.Helper()
	var dump strings.Builder
	for _, shard := range f.Shards {
		var tableNames string
		const query = "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()"
		require.NoError(f.t, shard.QueryRowContext(f.t.Context(), query).Scan(&tableNames))
		for table := range strings.SplitSeq(tableNames, ",") {
			dump.WriteString(f.dumpQuery(shard, "SELECT * FROM "+table))
		}
	}
	return dump.String()
}

// dumpMongo returns every document of every collection, except the copy that backUpDocuments makes. Each is there as
// BSON, and as JSON, in which numbers are text.
func (f fixture) dumpMongo() string {
	f.t.Helper()
	database := f.Documents.Database()
	names, err := database.ListCollectionNames(f.t.Context(), bson.M{"name": bson.M{"$ne": "backup"}})
	require.NoError(f.t, err)
	var dump strings.Builder
	for _, name := range names {
		cursor, err := database.Collection(name).Find(f.t.Context(), bson.M{})
		require.NoError(f.t, err)
		var documents []bson.Raw
		require.NoError(f.t, cursor.All(f.t.Context(), &documents))
		for _, document := range documents {
			dump.Write(document)
			dump.WriteString(document.String())
		}
	}
	return dump.String()
}

// subscribeQueue subscribes a new queue to the topic's messages that match filterPolicy, and returns its URL.
func (f fixture) subscribeQueue(filterPolicy string) string {
	f.t.Helper()
	queueURL := stacktest.CreateQueue(f.t)
	_, err := f.SNS.Subscribe(f.t.Context(), &sns.SubscribeInput{
		TopicArn: &f.TopicARN, Protocol: new("sqs"),
		Endpoint:   new(f.GetQueueAttribute(f.t, queueURL, types.QueueAttributeNameQueueArn)),
		Attributes: map[string]string{"RawMessageDelivery": "true", "FilterPolicy": filterPolicy},
	})
	require.NoError(f.t, err)
	return queueURL
}

// recordQueueRequests records the bodies of the SQS requests of the processes that start after it.
func (f fixture) recordQueueRequests() (getBodies func() string) {
	var mutex sync.Mutex
	var bodies strings.Builder
	f.Set("AWS_ENDPOINT_URL_SQS=" + harness.Intercept(f.t, f.GetSetting("AWS_ENDPOINT_URL"),
		func(w http.ResponseWriter, r *http.Request, body []byte, queue http.Handler) {
			mutex.Lock()
			bodies.Write(body)
			mutex.Unlock()
			queue.ServeHTTP(w, r)
		}))
	return func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return bodies.String()
	}
}

// startBackgroundLoad places other customers' orders, republishes orders, and rebuilds and repairs the read model,
// until stop is called.
func (f fixture) startBackgroundLoad(orders []api.Order) (stop func()) {
	stopped := make(chan struct{})
	var workers sync.WaitGroup
	startLoop := func(iterate func()) {
		workers.Go(func() {
			for {
				iterate()
				select {
				case <-stopped:
					return
				default:
				}
			}
		})
	}
	startLoop(func() {
		assert.Equal(f.t, http.StatusCreated, f.sendRequest(newPlaceRequest(newCashCart())).status)
		for _, o := range orders {
			request := newTransitionRequest(supportActor, o, "republish")
			assert.Equal(f.t, http.StatusAccepted, f.sendRequest(request).status)
		}
	})
	startLoop(func() {
		for _, args := range [][]string{{"rebuild"}, {"audit", "--repair"}} {
			result := f.RunOrderctl(f.t, args...)
			assert.Zero(f.t, result.ExitCode, "orderctl %v: %s%s", args, result.Stdout, result.Stderr)
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		workers.Wait()
	})
}
