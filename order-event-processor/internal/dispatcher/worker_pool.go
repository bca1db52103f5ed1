package dispatcher

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
)

const (
	// maxPoolBytes bounds the small orders that a pool has queued or in progress. Typical ones reach Capacity first.
	maxPoolBytes = 16 << 20
	// maxBatchBytes bounds the orders of one call of a handler, and so one MongoDB write or notification request.
	maxBatchBytes = 2 << 20
)

// workerPool holds the queues and workers of one handler, so that a slow handler delays no other.
type workerPool struct {
	handler   Handler
	store     JobLoader
	outbox    ResultRecorder
	clock     config.Clock
	jobs      *batch.Batcher[orderstore.Job]
	largeJobs *batch.Batcher[orderstore.Job]
	failures  *process.RateLimitedLogger

	mu sync.Mutex
	// inFlight holds the events that are queued or in progress, so that a slow pool does not fill with duplicates.
	inFlight  map[order.EventRef]bool
	sizeBytes int

	outageDetector outageDetector
	lag            atomic.Int64 // A time.Duration.
}

func startWorkerPool(ctx context.Context, handler Handler, config Config) *workerPool {
	batchConfig := handler.Pool
	batchConfig.MaxBatchSize = min(batchConfig.MaxBatchSize, config.BatchLimit)
	batchConfig.BatchBytes = maxBatchBytes
	p := &workerPool{
		handler:  handler,
		store:    config.Store,
		outbox:   config.Outbox,
		clock:    config.Clock,
		inFlight: map[order.EventRef]bool{},
		failures: process.NewRateLimitedLogger("handler failed; the event will be retried"),
	}
	p.jobs = batch.Start(batchConfig, func(jobs []orderstore.Job) { p.runJobs(ctx, jobs) })
	p.largeJobs = batch.Start(largeJobConfig, func(jobs []orderstore.Job) { p.runLargeJob(ctx, jobs[0]) })
	return p
}

func (p *workerPool) close() {
	p.jobs.Close()
	p.largeJobs.Close()
}

// offerJob queues job without blocking. If the pool is full, the entry stays pending for the re-publisher.
func (p *workerPool) offerJob(job orderstore.Job) {
	if job.LoadErr != nil {
		p.recordResult(job, classifyLoadError(job.LoadErr))
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if job.IsLarge {
		p.offerLargeJob(job)
	} else if !p.inFlight[job.EventRef] && p.sizeBytes < maxPoolBytes && p.jobs.Offer(job) {
		p.inFlight[job.EventRef] = true
		p.sizeBytes += job.GetSizeBytes()
	}
}

// classifyLoadError marks err as permanent if the order is corrupt or missing, and otherwise as retryable.
func classifyLoadError(err error) error {
	if errors.Is(err, order.ErrCorrupt) || errors.Is(err, order.ErrNotFound) {
		return outbox.Permanent(err)
	}
	return outbox.MarkEntryError(err)
}

// runJobs calls the handler, and records the result of each job.
func (p *workerPool) runJobs(ctx context.Context, jobs []orderstore.Job) {
	errs := isolatePanics(jobs, func(jobs []orderstore.Job) []error { return p.handler.Handle(ctx, jobs) })
	now := p.clock.Now()
	lagHistogram := lagSeconds.WithLabelValues(string(p.handler.Name))
	for i, job := range jobs {
		if errs[i] == nil {
			lag := now.Sub(job.Order.History[job.Version-1].At)
			p.lag.Store(int64(lag))
			lagHistogram.Observe(lag.Seconds())
		}
		p.recordResult(job, errs[i])
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, job := range jobs {
		delete(p.inFlight, job.EventRef)
		p.sizeBytes -= job.GetSizeBytes()
	}
}

// recordResult writes the result of an attempt to the outbox, the outage detector, the metrics and the log.
func (p *workerPool) recordResult(job orderstore.Job, err error) {
	p.outbox.RecordResult(outbox.Result{Entry: job.Entry, Err: err})
	p.outageDetector.recordResult(job.Number, err)
	name := string(p.handler.Name)
	switch {
	case err == nil:
	case outbox.IsPermanent(err):
		slog.Error("an event is parked",
			"handler", name, "order", job.Number.String(), "version", job.Version, "error", err)
	case !errors.Is(err, order.ErrLeased):
		handlerFailures.WithLabelValues(name).Inc()
		p.failures.LogError(err, slog.String("handler", name), slog.String("order", job.Number.String()))
	}
}

func (p *workerPool) getStatus() HandlerStatus {
	return HandlerStatus{
		Name: p.handler.Name, IsFailing: p.outageDetector.isFailing(), Lag: time.Duration(p.lag.Load()),
	}
}
