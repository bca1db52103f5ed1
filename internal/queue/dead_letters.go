package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxDeadLetters bounds the messages that one method call visits.
	MaxDeadLetters = 10_000
	// visibilityTimeoutSeconds is how long a received dead letter stays hidden if this process is killed.
	visibilityTimeoutSeconds = 120
)

// DeadLetter describes a message in the dead-letter queue. It omits the body, which could hold anything.
type DeadLetter struct {
	ID        string    `json:"id"`
	SentAt    time.Time `json:"sent_at"`
	SizeBytes int       `json:"bytes"`
	// EventCount is zero if the message is invalid.
	EventCount int    `json:"events"`
	Cause      string `json:"why"`
}

// DeadLetters is the queue that the internal queue's redrive policy names.
type DeadLetters struct {
	source *Queue
	url    *string
	// Count is SQS's estimate of the message count at OpenDeadLetters. No method visits more messages, so none
	// revisits a message that it has retried.
	Count int
}

// OpenDeadLetters returns the dead-letter queue, or an error if the queue's redrive policy names none.
func (q *Queue) OpenDeadLetters(ctx context.Context) (*DeadLetters, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	text, err := q.getAttribute(ctx, q.url, types.QueueAttributeNameRedrivePolicy)
	if err != nil {
		return nil, err
	}
	var policy struct {
		Target string `json:"deadLetterTargetArn"`
	}
	decodeErr := json.Unmarshal([]byte(text), &policy)
	target, err := arn.Parse(policy.Target)
	if decodeErr != nil || err != nil {
		return nil, errors.New("the queue in ORDER_QUEUE_URL has no RedrivePolicy that names a dead-letter queue")
	}
	requestCounter.WithLabelValues("inspect").Inc()
	queueURL, err := q.client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{
		QueueName: &target.Resource, QueueOwnerAWSAccountId: &target.AccountID,
	})
	if err != nil {
		return nil, fmt.Errorf("find the dead-letter queue: %w", err)
	}
	text, err = q.getAttribute(ctx, queueURL.QueueUrl, types.QueueAttributeNameApproximateNumberOfMessages)
	if err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(text)
	if err != nil {
		return nil, fmt.Errorf("parse the dead-letter count: %w", err)
	}
	return &DeadLetters{source: q, url: queueURL.QueueUrl, Count: count}, nil
}

func (q *Queue) getAttribute(ctx context.Context, url *string, name types.QueueAttributeName) (string, error) {
	requestCounter.WithLabelValues("inspect").Inc()
	response, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: url, AttributeNames: []types.QueueAttributeName{name},
	})
	if err != nil {
		return "", fmt.Errorf("SQS (ORDER_QUEUE_URL): %w", err)
	}
	return response.Attributes[string(name)], nil
}

// List describes up to limit dead letters, and deletes none.
func (d *DeadLetters) List(ctx context.Context, limit int) (letters []DeadLetter, err error) {
	_, err = d.visitMessages(ctx, limit, func(_ context.Context, m types.Message) (bool, error) {
		letters = append(letters, describeMessage(m))
		return false, nil
	})
	return letters, err
}

// Retry moves the dead letters back to the internal queue, and returns their count.
func (d *DeadLetters) Retry(ctx context.Context) (int, error) {
	return d.visitMessages(ctx, MaxDeadLetters, func(ctx context.Context, m types.Message) (bool, error) {
		_, err := d.source.client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: d.source.url, MessageBody: m.Body})
		return err == nil, err
	})
}

// DiscardUnreadable deletes the dead letters that hold no valid events, and returns their count.
func (d *DeadLetters) DiscardUnreadable(ctx context.Context) (int, error) {
	return d.visitMessages(ctx, MaxDeadLetters, func(_ context.Context, m types.Message) (bool, error) {
		return describeMessage(m).EventCount == 0, nil
	})
}

// visitMessages calls visit on up to limit messages, and deletes those for which it returns true. Receiving a message
// hides it, so the others are made visible again at the end, even if ctx is cancelled.
func (d *DeadLetters) visitMessages(
	ctx context.Context, limit int, visit func(context.Context, types.Message) (shouldDelete bool, err error),
) (deletedCount int, err error) {
	hidden := map[string]*string{} // Receipt handles by message id.
	defer func() {
		err = errors.Join(err, d.restoreVisibility(context.WithoutCancel(ctx), hidden))
		if err != nil {
			err = fmt.Errorf("the dead-letter queue: %w", err)
		}
	}()
	processMessage := func(m types.Message) error {
		ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
		defer cancel()
		shouldDelete, err := visit(ctx, m)
		if !shouldDelete {
			return err
		}
		input := &sqs.DeleteMessageInput{QueueUrl: d.url, ReceiptHandle: m.ReceiptHandle}
		if _, err := d.source.client.DeleteMessage(ctx, input); err != nil {
			return err
		}
		delete(hidden, aws.ToString(m.MessageId))
		deletedCount++
		return nil
	}
	for remainingCount := min(limit, d.Count, MaxDeadLetters); remainingCount > 0 && err == nil; {
		var messages []types.Message
		messages, err = d.receiveMessages(ctx, min(remainingCount, maxBatchEntries))
		if len(messages) == 0 {
			break
		}
		remainingCount -= len(messages)
		for _, m := range messages {
			_, isDuplicate := hidden[aws.ToString(m.MessageId)]
			hidden[aws.ToString(m.MessageId)] = m.ReceiptHandle
			if !isDuplicate && err == nil {
				err = processMessage(m)
			}
		}
	}
	return deletedCount, err
}

// receiveMessages receives up to count messages. Once started it ignores the cancellation of ctx, which would leave
// messages hidden.
func (d *DeadLetters) receiveMessages(ctx context.Context, count int) ([]types.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second+RequestTimeout)
	defer cancel()
	response, err := d.source.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: d.url, MaxNumberOfMessages: int32(count), WaitTimeSeconds: 1,
		VisibilityTimeout:           visibilityTimeoutSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameSentTimestamp},
	})
	if err != nil {
		return nil, err
	}
	return response.Messages, nil
}

func (d *DeadLetters) restoreVisibility(ctx context.Context, hidden map[string]*string) error {
	for receiptHandles := range slices.Chunk(slices.Collect(maps.Values(hidden)), maxBatchEntries) {
		entries := make([]types.ChangeMessageVisibilityBatchRequestEntry, len(receiptHandles))
		for i, receiptHandle := range receiptHandles {
			entries[i] = types.ChangeMessageVisibilityBatchRequestEntry{
				Id: new(strconv.Itoa(i)), ReceiptHandle: receiptHandle, VisibilityTimeout: 0,
			}
		}
		requestCtx, cancel := context.WithTimeout(ctx, RequestTimeout)
		input := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: d.url, Entries: entries}
		response, err := d.source.client.ChangeMessageVisibilityBatch(requestCtx, input)
		cancel()
		if err == nil && len(response.Failed) > 0 {
			err = fmt.Errorf("SQS rejected an entry with %s", aws.ToString(response.Failed[0].Code))
		}
		if err != nil {
			return fmt.Errorf("messages stay hidden for up to %d seconds: %w", visibilityTimeoutSeconds, err)
		}
	}
	return nil
}

func describeMessage(m types.Message) DeadLetter {
	body := aws.ToString(m.Body)
	events, err := decodeMessage(body)
	letter := DeadLetter{
		ID: aws.ToString(m.MessageId), SentAt: getSentTime(m), SizeBytes: len(body), EventCount: len(events),
	}
	switch {
	case err == nil:
		letter.Cause = "the body is valid, but the message exceeded the queue's maxReceiveCount"
	case jsontext.Value(body).IsValid():
		letter.Cause = "the body is JSON, but not a list of events with number, version and type"
	default:
		letter.Cause = "the body is not valid JSON"
	}
	return letter
}
