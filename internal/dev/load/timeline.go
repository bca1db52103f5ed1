package load

import (
	"context"
	"fmt"
	"time"
)

// startTimelineSampler records a Point every second and prints it as progress. stop ends the sampling and returns the
// points.
func (r *runner) startTimelineSampler(ctx context.Context) (stop func() []Point) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan []Point)
	go func() {
		var timeline []Point
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for lastSampleAt := r.report.StartedAt; ; {
			select {
			case <-ticker.C:
			case <-ctx.Done():
				done <- timeline
				return
			}
			now := time.Now()
			point := r.recorder.flushInterval(now.Sub(lastSampleAt))
			point.Second, lastSampleAt = now.Sub(r.report.StartedAt).Seconds(), now
			if r.Scenario != History {
				if overview, err := r.fetchOverview(ctx); err == nil {
					point.PendingCount = new(countPendingEntries(overview, handlersExceptTopic...))
				}
			}
			timeline = append(timeline, point)
			r.printProgressf("%s", point.formatProgressLine())
		}
	}()
	return func() []Point {
		cancel()
		return <-done
	}
}

func (p Point) formatProgressLine() string {
	line := fmt.Sprintf("%4.0f s %8s responses/s %6s errors/s   latency p99 %9s",
		p.Second, formatInteger(p.SuccessRate), formatInteger(p.ErrorRate), formatMilliseconds(p.Latency.P99))
	if p.PendingCount != nil {
		line += fmt.Sprintf("   readable p99 %9s   pending %s",
			formatMilliseconds(p.ReadableLatency.P99), formatInteger(*p.PendingCount))
	}
	return line
}
