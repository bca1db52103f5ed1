package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestConsumer_HandlesDuplicatesReorderingAndReadModelLag(t *testing.T) {
	t.Parallel()
	completed := readmodeltest.AppendEvent(readmodeltest.NewOrder(1), order.EventAccepted, order.EventCompleted)
	var stored atomic.Pointer[order.Order]
	stored.Store(completed)
	var isFailing atomic.Bool
	internalAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/orders/20270104-000000001", r.URL.Path)
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		o := stored.Load()
		switch {
		case isFailing.Load():
			w.WriteHeader(http.StatusInternalServerError)
		case r.FormValue("min_version") > fmt.Sprint(o.Version):
			stored.Store(readmodeltest.AppendEvent(o, order.EventCancelled)) // The retry finds the version.
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			response := orderview.FullView.ToOrderResponse(new(document.BuildOrder(o)))
			assert.NoError(t, json.NewEncoder(w).Encode(response))
		}
	}))
	defer internalAPI.Close()

	var out strings.Builder
	queue, queueURL := sqs.NewFromConfig(stacktest.GetAWSConfig(t)), stacktest.CreateQueue(t)
	c, err := newConsumer(settings{QueueURL: queueURL, APIURL: internalAPI.URL, Token: "token"}, queue, &out)
	require.NoError(t, err)
	deliverEvent := func(version int) error {
		body := fmt.Sprintf(`{"specversion":"1.0","data":{"number":"20270104-000000001","version":%d}}`, version)
		_, err := queue.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &queueURL, MessageBody: &body})
		require.NoError(t, err)
		return c.pollQueue(t.Context())
	}

	for _, version := range []int{2, 3, 3, 1} {
		require.NoError(t, deliverEvent(version))
	}
	isFailing.Store(true)
	require.ErrorContains(t, deliverEvent(4), "500")
	isFailing.Store(false)
	require.NoError(t, deliverEvent(4))
	require.Regexp(t, `^\S+ version 3: completed, 28000 won from "골목분식 망원점"\n\S+ version 4: cancelled, .*\n$`,
		out.String())

	const inFlight = types.QueueAttributeNameApproximateNumberOfMessagesNotVisible
	output, err := queue.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: &queueURL, AttributeNames: []types.QueueAttributeName{inFlight},
	})
	require.NoError(t, err)
	require.Equal(t, "1", output.Attributes[string(inFlight)], "only the message that failed is kept")
	const snsEnvelope = `{"Type":"Notification","Message":"{}"}`
	require.ErrorContains(t, c.handleMessage(t.Context(), snsEnvelope), "RawMessageDelivery")
}
