package queue

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
)

// pollSeconds is the long-poll duration. It is short enough to wait for at shutdown, because a cancelled poll can
// still hide a message.
const pollSeconds = 2

// Receiver receives and deletes messages.
type Receiver struct {
	queue   *Queue
	deletes *batch.Batcher[*string]
}

// Delivery is the result of one poll.
type Delivery struct {
	Events []order.EventRef
	// QueueDelay is how long the newest message was in the queue, which shows whether the queue has a backlog.
	QueueDelay time.Duration
}

// StartReceiver starts a Receiver, which runs until Close even if ctx is cancelled.
func (q *Queue) StartReceiver(ctx context.Context) *Receiver {
	ctx = context.WithoutCancel(ctx)
	failures := process.NewRateLimitedLogger("deleting SQS messages failed; they will be redelivered")
	batchConfig := batch.Config{
		Capacity: 100 * maxBatchEntries, MaxBatchSize: q.entriesPerBatch, WorkerCount: 1,
		MinInterval: 450 * time.Millisecond,
	}
	deleteBatch := func(receiptHandles []*string) { failures.LogError(q.deleteMessages(ctx, receiptHandles)) }
	return &Receiver{queue: q, deletes: batch.Start(batchConfig, deleteBatch)}
}

// Receive polls once. It deletes every valid message, since the outbox keeps unhandled events. An invalid message
// becomes visible again after a second, until the queue's redrive policy moves it to the dead-letter queue.
func (r *Receiver) Receive(ctx context.Context) (Delivery, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pollSeconds*time.Second+RequestTimeout)
	defer cancel()
	requestCounter.WithLabelValues("receive").Inc()
	response, err := r.queue.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: r.queue.url, MaxNumberOfMessages: int32(r.queue.entriesPerBatch), WaitTimeSeconds: pollSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameSentTimestamp},
	})
	if err != nil {
		return Delivery{}, fmt.Errorf("receive from SQS: %w", err)
	}

	var delivery Delivery
	var newestSentAt time.Time
	for _, received := range response.Messages {
		events, err := decodeMessage(aws.ToString(received.Body))
		if err != nil {
			r.rejectMessage(ctx, received)
			continue
		}
		delivery.Events = append(delivery.Events, events...)
		r.deletes.Offer(received.ReceiptHandle)
		if sentAt := getSentTime(received); sentAt.After(newestSentAt) {
			newestSentAt, delivery.QueueDelay = sentAt, time.Since(sentAt)
		}
	}
	return delivery, nil
}

// Close deletes the messages that were received.
func (r *Receiver) Close() { r.deletes.Close() }

func (r *Receiver) rejectMessage(ctx context.Context, invalidMessage types.Message) {
	requestCounter.WithLabelValues("reject").Inc()
	_, err := r.queue.client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: r.queue.url, ReceiptHandle: invalidMessage.ReceiptHandle, VisibilityTimeout: 1,
	})
	slog.Warn("invalid SQS message", "message_id", aws.ToString(invalidMessage.MessageId), "returned", err == nil)
}

func (q *Queue) deleteMessages(ctx context.Context, receiptHandles []*string) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	entries := make([]types.DeleteMessageBatchRequestEntry, len(receiptHandles))
	for i, receiptHandle := range receiptHandles {
		entries[i] = types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: receiptHandle}
	}
	requestCounter.WithLabelValues("delete").Inc()
	response, err := q.client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: q.url, Entries: entries})
	if err == nil && len(response.Failed) > 0 {
		err = fmt.Errorf("delete from SQS: rejected with %s", aws.ToString(response.Failed[0].Code))
	}
	return err
}

// getSentTime returns the time at which m was sent, or the zero time if SQS did not report it.
func getSentTime(m types.Message) time.Time {
	milliseconds, err := strconv.ParseInt(m.Attributes[string(types.MessageSystemAttributeNameSentTimestamp)], 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds).UTC()
}
