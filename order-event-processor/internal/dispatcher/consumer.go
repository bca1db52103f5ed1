package dispatcher

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/queue"
)

const (
	// pollRetryDelay is the time between a failed poll and the next.
	pollRetryDelay = 500 * time.Millisecond
	// deadLetterInterval is the time between two counts of the dead letters. Scrapes read the latest count.
	deadLetterInterval = 30 * time.Second
)

// Consumer passes the events in SQS to a Dispatcher. It is also a prometheus.Collector, which exports the state of
// SQS without calling it during a scrape.
type Consumer struct {
	queue      *queue.Queue
	dispatcher *Dispatcher
	isQueueUp  atomic.Bool
	// deadLetterCount is nil before the first count, and after one that failed.
	deadLetterCount atomic.Pointer[int]
}

// NewConsumer returns a Consumer that passes the events of eventQueue to dispatcher.
func NewConsumer(eventQueue *queue.Queue, dispatcher *Dispatcher) *Consumer {
	return &Consumer{queue: eventQueue, dispatcher: dispatcher}
}

// Run polls SQS until ctx ends. It deletes the messages that it has received before it returns.
func (c *Consumer) Run(ctx context.Context) {
	receiver := c.queue.StartReceiver(ctx)
	defer receiver.Close()
	var counter sync.WaitGroup
	defer counter.Wait()
	counter.Go(func() { process.RunPeriodically(ctx, "counting dead letters", deadLetterInterval, c.countDeadLetters) })
	process.RunPeriodically(ctx, "receiving", pollRetryDelay, func(ctx context.Context) (bool, error) {
		return true, c.pollQueue(ctx, receiver)
	})
}

// IsQueueUp reports whether the last poll succeeded. It is false before the first poll.
func (c *Consumer) IsQueueUp() bool { return c.isQueueUp.Load() }

// Describe implements prometheus.Collector.
func (c *Consumer) Describe(out chan<- *prometheus.Desc) {
	out <- queueUpDesc
	out <- deadLettersDesc
}

// Collect implements prometheus.Collector.
func (c *Consumer) Collect(out chan<- prometheus.Metric) {
	var queueUp float64
	if c.IsQueueUp() {
		queueUp = 1
	}
	out <- prometheus.MustNewConstMetric(queueUpDesc, prometheus.GaugeValue, queueUp)
	if count := c.deadLetterCount.Load(); count != nil {
		out <- prometheus.MustNewConstMetric(deadLettersDesc, prometheus.GaugeValue, float64(*count))
	}
}

func (c *Consumer) pollQueue(ctx context.Context, receiver *queue.Receiver) error {
	delivery, err := receiver.Receive(ctx)
	c.isQueueUp.Store(err == nil)
	c.dispatcher.queueDelay.Store(int64(delivery.QueueDelay))
	c.dispatcher.DispatchEvents(ctx, delivery.Events)
	return err
}

// countDeadLetters is a process.Task that updates deadLetterCount.
func (c *Consumer) countDeadLetters(ctx context.Context) (hasMore bool, err error) {
	var count *int
	defer func() { c.deadLetterCount.Store(count) }()
	deadLetters, err := c.queue.OpenDeadLetters(ctx)
	if err == nil {
		count = &deadLetters.Count
	}
	return false, err
}
