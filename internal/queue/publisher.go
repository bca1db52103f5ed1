package queue

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
)

// PublishInterval is the time between two requests of a busy Publisher. The cost of a request depends little on its
// event count.
const PublishInterval = 70 * time.Millisecond

const maxSendAttempts = 3

// Send enqueues events in as few requests as possible, and stops at the first error.
func (q *Queue) Send(ctx context.Context, events []order.EventRef) error {
	for requestEvents := range slices.Chunk(events, q.entriesPerBatch*q.eventsPerMessage) {
		var entries []types.SendMessageBatchRequestEntry
		for messageEvents := range slices.Chunk(requestEvents, q.eventsPerMessage) {
			body, err := encodeMessage(messageEvents)
			if err != nil {
				return fmt.Errorf("encode an SQS message: %w", err)
			}
			entries = append(entries, types.SendMessageBatchRequestEntry{
				Id: new(strconv.Itoa(len(entries))), MessageBody: &body,
			})
		}
		if err := q.sendEntries(ctx, entries); err != nil {
			return fmt.Errorf("send to SQS: %w", err)
		}
	}
	return nil
}

// sendEntries sends one batch. It retries the entries that a successful response lists as failed, which the SDK does
// not do.
func (q *Queue) sendEntries(ctx context.Context, entries []types.SendMessageBatchRequestEntry) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		requestCounter.WithLabelValues("send").Inc()
		response, err := q.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: q.url, Entries: entries})
		if err != nil || len(response.Failed) == 0 {
			return err
		}
		if attempt == maxSendAttempts {
			return fmt.Errorf("%d messages were rejected with %s",
				len(response.Failed), aws.ToString(response.Failed[0].Code))
		}
		entries = slices.DeleteFunc(entries, func(entry types.SendMessageBatchRequestEntry) bool {
			return !slices.ContainsFunc(response.Failed, func(failed types.BatchResultErrorEntry) bool {
				return aws.ToString(failed.Id) == *entry.Id
			})
		})
	}
}

// Publisher sends events asynchronously, in batches. The re-publisher recovers the events that it drops.
type Publisher struct {
	events *batch.Batcher[order.EventRef]
	cancel context.CancelFunc
}

// StartPublisher starts a Publisher, which runs until Close even if ctx is cancelled.
func (q *Queue) StartPublisher(ctx context.Context) *Publisher {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	failures := process.NewRateLimitedLogger("publishing events failed; the re-publisher will retry them")
	batchConfig := batch.Config{
		Capacity: 50_000, MaxBatchSize: q.entriesPerBatch * q.eventsPerMessage, WorkerCount: 1,
		MinInterval: PublishInterval, BusyThreshold: 8,
	}
	sendBatch := func(events []order.EventRef) { failures.LogError(q.Send(ctx, events)) }
	return &Publisher{events: batch.Start(batchConfig, sendBatch), cancel: cancel}
}

// Publish queues event without blocking, and drops it if the buffer is full.
func (p *Publisher) Publish(event order.EventRef) { p.events.Offer(event) }

// Close sends the queued events, and cancels the sending after RequestTimeout.
func (p *Publisher) Close() {
	defer time.AfterFunc(RequestTimeout, p.cancel).Stop()
	defer p.cancel()
	p.events.Close()
}
