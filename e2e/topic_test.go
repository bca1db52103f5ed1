package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/polltest"
)

// externalEvent has the only fields that a message on the topic may contain.
type externalEvent struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype"`
	Data        struct {
		Number      string     `json:"number"`
		Version     int        `json:"version"`
		Status      api.Status `json:"status"`
		ShopID      string     `json:"shop_id"`
		Fulfillment string     `json:"fulfillment"`
		Total       api.Won    `json:"total"`
		Refunded    api.Won    `json:"refunded"`
		ActorRole   string     `json:"actor_role"`
		Reason      api.Reason `json:"reason"`
	} `json:"data"`
}

func TestTopic_DeliversFilteredEventsAfterProcessorCrash(t *testing.T) {
	f := newFixture(t, harness.Options{Topic: true, Settings: []string{fastRepublishSetting}})
	subscriber := f.subscribeQueue(`{"type":["order.completed","order.cancelled"]}`)
	var isHanging, held atomic.Bool
	f.Processor.Set("AWS_ENDPOINT_URL_SNS=" + harness.Intercept(t, f.GetSetting("AWS_ENDPOINT_URL"),
		func(w http.ResponseWriter, r *http.Request, _ []byte, topic http.Handler) {
			if isHanging.Load() {
				held.Store(true)
				<-r.Context().Done()
			} else {
				topic.ServeHTTP(w, r)
			}
		}))
	f.startAllExceptInternalAPI()

	expected := map[string]api.Order{}
	completeAndCancel := func(count int) {
		for _, o := range f.placeOrders(count, newCashCart) {
			for _, o := range []api.Order{
				f.applyTransitions(o, "accept", "complete"), f.applyTransitions(o, "cancel"),
			} {
				expected[fmt.Sprint(o.Number, ":", o.Version)] = o
			}
		}
	}
	completeAndCancel(3)
	f.WaitUntilProcessed(t)

	isHanging.Store(true)
	completeAndCancel(12)
	polltest.WaitUntil(t, "a call to the topic", held.Load)
	f.WaitUntilOutboxEmpty(t, "handler <> 'topic'")
	require.Equal(t, 12*4, f.CountRows(t, "SELECT COUNT(*) FROM outbox"), "every topic entry must still be pending")
	for _, o := range expected {
		require.Equal(t, "cancelled", f.getDocument(o).Lookup("status").StringValue(),
			"the read model does not wait for the topic")
	}

	f.Processor.Kill(t)
	isHanging.Store(false)
	f.startProcesses(f.Processor)
	f.WaitUntilProcessed(t)
	received := map[string]bool{}
	polltest.WaitUntil(t, "every matching event", func() bool {
		for _, body := range f.drainQueue(subscriber) {
			var event externalEvent
			require.NoError(t, json.Unmarshal([]byte(body), &event, json.RejectUnknownMembers(true)))
			o, matches := expected[event.ID]
			require.True(t, matches, body)
			require.Equal(t, "1.0", event.SpecVersion)
			require.NotEmpty(t, event.Source)
			require.EqualValues(t, "order."+o.Status, event.Type)
			require.Equal(t, o.Status, event.Data.Status, "the status at that version")
			require.Equal(t, o.UpdatedAt, event.Time)
			require.EqualValues(t, supportActor.Role, event.Data.ActorRole)
			require.NotContains(t, body, o.Customer.ID)
			received[event.ID] = true
		}
		return len(received) == len(expected)
	})
}
