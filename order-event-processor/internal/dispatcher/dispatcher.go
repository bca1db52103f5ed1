// Package dispatcher delivers outbox entries to their handlers. A Consumer reads event references from SQS, one
// loader for each shard reads their entries and orders, and one worker pool for each handler processes them.
package dispatcher

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/queue"
	"github.com/jumun/jumun/sharding"
)

const (
	// shutdownTimeout bounds how long Close lets the handlers run. Unfinished entries stay pending.
	shutdownTimeout = 5 * time.Second
	// queueDelayThreshold is the SQS delay above which a due event is more likely delayed than lost.
	queueDelayThreshold = 2 * time.Second
	// maxClaimCount bounds the entries that one round of the re-publisher claims for one handler on one shard.
	maxClaimCount = 1000
)

var loadFailures = process.NewRateLimitedLogger("loading events failed; the re-publisher will retry them")

// JobLoader loads pending outbox entries with their orders.
type JobLoader interface {
	LoadJobs(ctx context.Context, shard *sharding.Shard, events []order.EventRef) ([]orderstore.Job, error)
	LoadLargeJob(ctx context.Context, job orderstore.Job) (loadedJob orderstore.Job, isPending bool, err error)
}

// ResultRecorder writes the result of an attempt to the outbox.
type ResultRecorder interface {
	RecordResult(result outbox.Result)
}

// HandleFunc processes a batch of jobs. It returns one error for each job, or nil if all succeeded.
// It must be idempotent, because a job can be delivered more than once.
type HandleFunc func(ctx context.Context, jobs []orderstore.Job) []error

// Handler registers one outbox handler. outbox.ListEntries decides which events it receives.
type Handler struct {
	Name outbox.Handler
	// Pool sizes the handler's queue, batches and workers.
	Pool   batch.Config
	Handle HandleFunc
}

// HandlerStatus is the state of one handler in this process.
type HandlerStatus struct {
	Name outbox.Handler
	// IsFailing is true if an attempt has failed since the last success, with an error that an outage can cause.
	IsFailing bool
	// Lag is the time from the most recently handled event to its completion.
	Lag time.Duration
}

// Config configures a Dispatcher.
type Config struct {
	Store    JobLoader
	Outbox   ResultRecorder
	Cluster  *sharding.Cluster
	Clock    config.Clock
	Handlers []Handler
	// BatchLimit caps the batch size of every loader and worker pool.
	BatchLimit int
}

// Dispatcher passes events through a loader for each shard to a worker pool for each handler. Events come from
// a Consumer, from this process's own commits and from the re-publisher. Only the first source needs SQS.
type Dispatcher struct {
	config Config
	// committedEvents batches the events of this process's own commits.
	committedEvents *batch.Batcher[order.EventRef]
	loaders         []*batch.Batcher[order.EventRef]
	pools           []*workerPool
	cancel          context.CancelFunc
	// queueDelay is the time.Duration that the newest message of the Consumer's last poll spent in SQS.
	queueDelay atomic.Int64
}

// Start starts the loaders and the worker pools. They run until Close, even if ctx is cancelled.
func Start(ctx context.Context, config Config) *Dispatcher {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	d := &Dispatcher{config: config, cancel: cancel}
	for _, handler := range config.Handlers {
		d.pools = append(d.pools, startWorkerPool(ctx, handler, config))
	}
	for _, shard := range config.Cluster.ListShards() {
		d.loaders = append(d.loaders, d.startLoader(ctx, shard))
	}
	batchConfig := batch.Config{
		Capacity: 50_000, MaxBatchSize: 10_000, WorkerCount: 1, MinInterval: queue.PublishInterval, BusyThreshold: 8,
	}
	d.committedEvents = batch.Start(batchConfig, func(events []order.EventRef) { d.DispatchEvents(ctx, events) })
	return d
}

// Close waits for the queued events to be handled, and cancels the handlers' context after shutdownTimeout.
func (d *Dispatcher) Close() {
	defer time.AfterFunc(shutdownTimeout, d.cancel).Stop()
	defer d.cancel()
	d.committedEvents.Close()
	for _, loader := range d.loaders {
		loader.Close()
	}
	for _, pool := range d.pools {
		pool.close()
	}
}

// OfferEvent queues an event that this process has committed, without blocking.
// It returns false if the queue is full or closed.
func (d *Dispatcher) OfferEvent(event order.EventRef) bool { return d.committedEvents.Offer(event) }

// DispatchEvents queues events for their shards' loaders. It blocks while the loader of a healthy shard is full.
func (d *Dispatcher) DispatchEvents(ctx context.Context, events []order.EventRef) {
	for _, event := range events {
		shard, err := d.config.Cluster.LocateShard(event.Number)
		loadFailures.LogError(err)
		for err == nil && !d.loaders[shard.Index].Offer(event) && process.Sleep(ctx, 10*time.Millisecond) {
			err = shard.Err()
		}
	}
}

// ListClaimLimits returns, for each handler, how many due entries of one shard its worker pool can accept.
// A limit is at least 1: a handler in an outage is probed with one entry, and resumes when that succeeds.
func (d *Dispatcher) ListClaimLimits() []outbox.HandlerLimit {
	limits := make([]outbox.HandlerLimit, len(d.pools))
	for i, pool := range d.pools {
		limits[i] = outbox.HandlerLimit{Handler: pool.handler.Name, Limit: d.getClaimLimit(pool)}
	}
	return limits
}

// ListHandlerStatuses returns the status of each handler, in the order of Config.Handlers.
func (d *Dispatcher) ListHandlerStatuses() []HandlerStatus {
	statuses := make([]HandlerStatus, len(d.pools))
	for i, pool := range d.pools {
		statuses[i] = pool.getStatus()
	}
	return statuses
}

func (d *Dispatcher) getClaimLimit(pool *workerPool) int {
	if pool.outageDetector.isOutage() {
		return 1
	}
	limit := min(maxClaimCount, pool.jobs.FreeCapacity()/(2*len(d.loaders)))
	if time.Duration(d.queueDelay.Load()) > queueDelayThreshold {
		limit /= 20
	}
	return max(1, limit)
}

func (d *Dispatcher) startLoader(ctx context.Context, shard *sharding.Shard) *batch.Batcher[order.EventRef] {
	batchConfig := batch.Config{Capacity: 10_000, MaxBatchSize: min(d.config.BatchLimit, 500), WorkerCount: 1}
	return batch.Start(batchConfig, func(events []order.EventRef) {
		// An event whose loading panics stays in the outbox, and becomes due again.
		isolatePanics(events, func(events []order.EventRef) []error {
			d.loadJobs(ctx, shard, events)
			return nil
		})
	})
}

// loadJobs loads the pending entries of events, and offers each to the worker pool of its handler.
func (d *Dispatcher) loadJobs(ctx context.Context, shard *sharding.Shard, events []order.EventRef) {
	jobs, err := d.config.Store.LoadJobs(ctx, shard, events)
	loadFailures.LogError(err)
	for _, pool := range d.pools {
		for _, job := range jobs {
			if job.Handler == pool.handler.Name {
				pool.offerJob(job)
			}
		}
	}
}
