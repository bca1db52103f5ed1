package notification

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/webhook"
)

const (
	// maxOrderAge is the age from which a copy of an order is compared with its shard before a request.
	maxOrderAge = 250 * time.Millisecond
	// maxConcurrentRequests bounds the requests in flight for one delivery.
	maxConcurrentRequests = 64
	// maxProbeCount is the number of messages of a failed batch that are sent alone to test the receiver.
	maxProbeCount = 8
	// probeStagger is how long a probe without a response delays the next probe.
	probeStagger = 100 * time.Millisecond
)

// delivery sends the messages of one call of Handle, and isolates those that make their batch fail.
// Each message belongs to one goroutine at a time, which stores the result in its err.
type delivery struct {
	*Notifier
	requestSlots chan struct{}
	tasks        sync.WaitGroup
	// panicErr is the error of a task that panicked, or nil.
	panicErr atomic.Pointer[error]
}

func newDelivery(notifier *Notifier) *delivery {
	return &delivery{Notifier: notifier, requestSlots: make(chan struct{}, maxConcurrentRequests)}
}

// run sends each suspect alone and all other messages as one batch. It returns when every message has a result.
// If a task has panicked, run panics once all tasks have ended, so that its caller can isolate the cause.
func (d *delivery) run(ctx context.Context, messages []*message) {
	suspects, others := d.health.partitionSuspects(messages)
	for _, suspect := range suspects {
		d.startTask(func() { d.sendBatch(ctx, []*message{suspect}, time.Time{}) })
	}
	d.startTask(func() { d.sendBatch(ctx, others, time.Time{}) })
	d.tasks.Wait()
	if err := d.panicErr.Load(); err != nil {
		panic(*err)
	}
}

// startTask runs task in a goroutine, and stores its panic in panicErr.
func (d *delivery) startTask(task func()) {
	d.tasks.Go(func() {
		err := process.CatchPanic(func() error {
			task()
			return nil
		})
		if err != nil {
			d.panicErr.Store(&err)
		}
	})
}

// sendBatch sends messages in one request, and splits them if one of them may have caused a failure.
// firstFailedAt is the failure time of the outermost batch that held them, or zero if there was none.
func (d *delivery) sendBatch(ctx context.Context, messages []*message, firstFailedAt time.Time) {
	d.requestSlots <- struct{}{}
	releaseSlot := sync.OnceFunc(func() { <-d.requestSlots })
	defer releaseSlot()
	messages, notifications := composeNotifications(d.dropStaleMessages(ctx, messages), d.clock.Zone)
	if len(messages) == 0 {
		return
	}
	// This is read before the request: an acceptance during it may mean that an outage has just ended.
	isConfirmed := len(messages) == 1 && d.health.hasConfirmedRejection(messages[0].id)
	startedAt := time.Now()
	err := d.sender.Send(ctx, notifications)
	releaseSlot()

	if err == nil {
		d.health.recordAcceptance(messages, startedAt)
		d.recordLateDeliveries(ctx, messages)
		return
	}
	if !webhook.MayDependOnContent(err) {
		setErrors(messages, err)
		return
	}
	failedAt := time.Now()
	isTimeout := errors.Is(err, context.DeadlineExceeded)
	if isTimeout {
		failedAt = startedAt
	}
	if firstFailedAt.IsZero() {
		firstFailedAt = failedAt
	}
	if len(messages) == 1 {
		messages[0].err = d.classifyFailure(messages[0].id, err, isConfirmed, firstFailedAt)
		return
	}

	remaining := d.probeReceiver(ctx, messages, failedAt, firstFailedAt)
	if !d.health.hasAcceptedSince(failedAt) {
		setErrors(remaining, newOutageError(err))
		return
	}
	partSize := max(1, (len(remaining)+1)/2)
	if isTimeout {
		partSize = 1 // Each level of a bisection would take another timeout.
	}
	for part := range slices.Chunk(d.dropStaleMessages(ctx, remaining), partSize) {
		d.startTask(func() { d.sendBatch(ctx, part, firstFailedAt) })
	}
}

// classifyFailure returns the result of a message that was sent alone and failed with err.
// isConfirmed is the result of hasConfirmedRejection before that request.
func (d *delivery) classifyFailure(id string, err error, isConfirmed bool, firstFailedAt time.Time) error {
	if isConfirmed && provider.IsRejection(err) {
		d.health.removeSuspect(id)
		return outbox.Permanent(err)
	}
	d.health.recordSingleFailure(id, singleFailure{failedAt: firstFailedAt, isRejection: provider.IsRejection(err)})
	if d.health.isConfirmedSuspect(id) {
		return outbox.MarkEntryError(err)
	}
	return newOutageError(err)
}

// probeReceiver sends random messages alone, until the receiver has accepted a request since failedAt or
// maxProbeCount of them have failed. It returns the messages that it has not sent.
func (d *delivery) probeReceiver(
	ctx context.Context, messages []*message, failedAt, firstFailedAt time.Time,
) []*message {
	if !d.health.allowProbes() {
		return messages
	}
	messages = d.dropStaleMessages(ctx, messages)
	//nolint:gosec // The sample has no security purpose.
	rand.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
	probeLimit := min(maxProbeCount, len(messages))
	finished := make(chan struct{}, probeLimit)
	startedCount, finishedCount := 0, 0
	for finishedCount < probeLimit && !d.health.hasAcceptedSince(failedAt) {
		if startedCount < probeLimit {
			probe := []*message{messages[startedCount]}
			startedCount++
			d.startTask(func() {
				defer func() { finished <- struct{}{} }()
				d.sendBatch(ctx, probe, firstFailedAt)
			})
		}
		select {
		case <-finished:
			finishedCount++
		case <-time.After(probeStagger):
		}
	}
	return messages[startedCount:]
}

// dropStaleMessages refreshes the orders that are older than maxOrderAge, and returns the messages that must
// still be sent. It sets err on a message whose order cannot be read, and omits that message.
func (d *delivery) dropStaleMessages(ctx context.Context, messages []*message) []*message {
	var oldJobs []*orderstore.Job
	for _, m := range messages {
		if time.Since(m.job.LoadedAt) > maxOrderAge {
			oldJobs = append(oldJobs, &m.job)
		}
	}
	if len(oldJobs) == 0 {
		return messages
	}
	d.orders.RefreshJobs(ctx, oldJobs)
	current := make([]*message, 0, len(messages))
	for _, m := range messages {
		if m.job.LoadErr != nil {
			m.err = outbox.MarkEntryError(m.job.LoadErr)
		} else if !m.isStale() {
			current = append(current, m)
		}
	}
	return current
}

// newOutageError returns the error of a message that failed while the receiver accepted no other.
// It does not wrap cause, whose type would classify the failure as one that concerns a single order.
func newOutageError(cause error) error {
	return fmt.Errorf("%s, and no other notification has been accepted since", cause.Error())
}

func setErrors(messages []*message, err error) {
	for _, m := range messages {
		m.err = err
	}
}
