package load

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jumun/jumun/internal/process"
)

// schedule determines when each task of a run is due.
type schedule struct {
	// rate is in tasks per second. Zero starts a worker's nextIndex task as soon as its previous one returns.
	rate float64
	// duration and count limit the run. Zero means no limit.
	duration time.Duration
	count    int64
}

// task is one unit of load: an order to place, a lifecycle to run, or a read.
type task struct {
	index int64
	dueAt time.Time
}

// runWorkers runs the tasks on workerCount goroutines, each with its own function from newWorker. It returns the number
// of scheduled tasks that never started. A task's due time is computed from its index, so late tasks need no queue.
func (s schedule) runWorkers(ctx context.Context, workerCount int, newWorker func() func(task)) (unsentCount int64) {
	startedAt := time.Now()
	var nextIndex, startedCount atomic.Int64
	var group sync.WaitGroup
	for range workerCount {
		runTask := newWorker()
		group.Go(func() {
			for {
				t, ok := s.waitForTask(ctx, startedAt, nextIndex.Add(1)-1)
				if !ok {
					return
				}
				startedCount.Add(1)
				runTask(t)
			}
		})
	}
	group.Wait()
	if s.rate == 0 || ctx.Err() != nil {
		return 0
	}
	return s.getTaskCount() - startedCount.Load()
}

// startGracePeriod is how long after the run's end a task that was due before it may still start.
const startGracePeriod = 100 * time.Millisecond

// waitForTask sleeps until the task at index is due, and returns it. It returns false if the run or ctx has ended.
func (s schedule) waitForTask(ctx context.Context, startedAt time.Time, index int64) (task, bool) {
	if index >= s.getTaskCount() {
		return task{}, false
	}
	dueAt, timeLimit := time.Now(), s.duration
	if s.rate > 0 {
		dueAt = startedAt.Add(time.Duration(float64(index) / s.rate * float64(time.Second)))
		timeLimit += startGracePeriod
	}
	if s.duration > 0 && time.Since(startedAt) >= timeLimit {
		return task{}, false
	}
	return task{index, dueAt}, process.Sleep(ctx, time.Until(dueAt))
}

// getTaskCount returns the number of scheduled tasks, or math.MaxInt64 if only the duration limits them.
func (s schedule) getTaskCount() int64 {
	taskCount := int64(math.MaxInt64)
	if s.rate > 0 && s.duration > 0 {
		taskCount = int64(math.Ceil(s.rate * s.duration.Seconds()))
	}
	if s.count > 0 {
		taskCount = min(taskCount, s.count)
	}
	return taskCount
}
