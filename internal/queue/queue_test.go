package queue

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
)

func newEvents(count int) []order.EventRef {
	events := make([]order.EventRef, count)
	for i := range events {
		events[i] = order.EventRef{
			Number: 20270104_000000000 + order.Number(i), Version: 100, Type: order.EventBenefitsCommitted,
		}
	}
	return events
}

func TestEncodeMessage_FitsOneBillingUnit(t *testing.T) {
	t.Parallel()
	body, err := encodeMessage(newEvents(maxEventsPerMessage))
	require.NoError(t, err)
	require.LessOrEqual(t, len(body), 64<<10)
}

func TestQueue_DeliversAllEventsDespiteInvalidMessage(t *testing.T) {
	t.Parallel()
	q := New(stacktest.GetAWSConfig(t), config.Queue{QueueURL: config.QueueURL(stacktest.CreateQueue(t))}, 1000)
	_, err := q.client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: q.url, MessageBody: new("not JSON")})
	require.NoError(t, err)
	events, publisher := newEvents(8000), q.StartPublisher(t.Context())
	for _, event := range events {
		publisher.Publish(event)
	}
	publisher.Close()

	receiver := q.StartReceiver(t.Context())
	defer receiver.Close()
	received := map[order.EventRef]bool{}
	for pollCount := 0; len(received) < len(events) && pollCount < 20; pollCount++ {
		delivery, err := receiver.Receive(t.Context())
		require.NoError(t, err)
		for _, event := range delivery.Events {
			received[event] = true
		}
	}
	for _, event := range events {
		require.True(t, received[event])
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"events":[{"number":"20270104-000012345","version":1,"type":"order.placed"}]}`)
	f.Add(`{"events":[{"number":"20270104-000012345","version":1,"type":"order.placed","later":1}],` +
		`"later":true}`)
	f.Add(`{"events":[null,{}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		events, err := decodeMessage(body)
		if err != nil {
			return
		}
		encodedBody, err := encodeMessage(events)
		require.NoError(t, err)
		decodedEvents, err := decodeMessage(encodedBody)
		require.NoError(t, err)
		require.Equal(t, events, decodedEvents)
	})
}
