package upgrade

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
)

// topicEvent is a CloudEvent on the topic. Subject is the order's number.
type topicEvent struct {
	Type    string `json:"type"`
	Subject string `json:"subject"`
}

// topicSubscriber collects the events that are published to the deployment's topic.
type topicSubscriber struct {
	client   *sqs.Client
	queueURL string
	events   []topicEvent
}

func subscribeToTopic(t *testing.T, d *harness.Deployment) *topicSubscriber {
	t.Helper()
	queueURL := stacktest.CreateQueue(t)
	queueARN := d.GetQueueAttribute(t, queueURL, types.QueueAttributeNameQueueArn)
	_, err := d.SNS.Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: &d.TopicARN, Protocol: new("sqs"), Endpoint: &queueARN,
		Attributes: map[string]string{"RawMessageDelivery": "true"},
	})
	require.NoError(t, err)
	return &topicSubscriber{client: d.SQS, queueURL: queueURL}
}

func (s *topicSubscriber) waitForEvent(t *testing.T, expected topicEvent) {
	t.Helper()
	polltest.WaitUntil(t, expected.Type+" of "+expected.Subject+" on the topic", func() bool {
		input := &sqs.ReceiveMessageInput{QueueUrl: &s.queueURL, MaxNumberOfMessages: 10}
		output, err := s.client.ReceiveMessage(t.Context(), input)
		require.NoError(t, err)
		for _, message := range output.Messages {
			s.events = append(s.events, decodeJSON[topicEvent](t, *message.Body))
		}
		return slices.Contains(s.events, expected)
	})
}

// assertPlacementDelivered checks that the topic has the order.placed event, and the shop one notification of it.
// The order must still be placed, so that the notification is not stale.
func (d *upgradedDeployment) assertPlacementDelivered(t *testing.T, name string) {
	t.Helper()
	number := d.fixture.findOrder(t, name).Number
	d.subscriber.waitForEvent(t, topicEvent{Type: "order.placed", Subject: number})
	var recipients []string
	for _, notification := range d.GetLedger(t, number).Notifications {
		recipients = append(recipients, notification.To)
	}
	assert.Equal(t, []string{"shop"}, recipients, "the notifications of %s", name)
}
