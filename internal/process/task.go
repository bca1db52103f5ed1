package process

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var taskFailures = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "jumun_task_failures_total", Help: "Failed runs of a background task.",
}, []string{"task"})

// Sleep blocks for duration, or until ctx is cancelled. It reports whether ctx is still active.
func Sleep(ctx context.Context, duration time.Duration) bool {
	if duration > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(duration):
		}
	}
	return ctx.Err() == nil
}

// Task is one run of a periodic task. hasMore reports whether more work is pending.
type Task func(context.Context) (hasMore bool, err error)

// RunPeriodically calls task until ctx is cancelled. It sleeps for interval between runs, unless task returns hasMore.
// After an error or a panic, which it logs and counts under taskName, it sleeps for at most one minute.
func RunPeriodically(ctx context.Context, taskName string, interval time.Duration, task Task) {
	failureLogger := NewRateLimitedLogger(taskName + " failed")
	failureCount := taskFailures.WithLabelValues(taskName)
	for ctx.Err() == nil {
		var hasMore bool
		err := CatchPanic(func() (err error) {
			hasMore, err = task(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			failureCount.Inc()
			failureLogger.LogError(err)
		}
		if err != nil {
			Sleep(ctx, min(interval, time.Minute))
		} else if !hasMore {
			Sleep(ctx, interval)
		}
	}
}
