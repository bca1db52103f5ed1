package dispatcher

import (
	"context"
	"time"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/process"
)

// largeJobConfig sizes a pool's second queue. Its jobs wait without their orders, and each worker loads one order
// at a time. A backlog of large orders therefore takes little memory, and no small order waits behind it.
// A slow job is detached, so that a few provider requests that hang do not block the other large orders.
var largeJobConfig = batch.Config{
	Capacity: 8192, MaxBatchSize: 1, WorkerCount: 2, DetachAfter: time.Second, MaxDetached: 16,
}

// offerLargeJob queues job, unless it is already queued or the queue is full. The caller holds p.mu.
func (p *workerPool) offerLargeJob(job orderstore.Job) {
	if !p.inFlight[job.EventRef] && p.largeJobs.Offer(job) {
		p.inFlight[job.EventRef] = true
	}
}

// runLargeJob loads the order of job and handles it. If loading fails, the entry is left to the re-publisher.
func (p *workerPool) runLargeJob(ctx context.Context, job orderstore.Job) {
	var loadedJob orderstore.Job
	var isPending bool
	err := process.CatchPanic(func() (err error) {
		loadedJob, isPending, err = p.store.LoadLargeJob(ctx, job)
		return err
	})
	loadFailures.LogError(err)
	if isPending && loadedJob.LoadErr == nil {
		p.runJobs(ctx, []orderstore.Job{loadedJob})
		return
	}
	if isPending {
		p.offerJob(loadedJob) // Records LoadErr.
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.inFlight, job.EventRef)
}
