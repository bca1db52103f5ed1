package erasure

import (
	"context"
	"time"

	"github.com/jumun/jumun/internal/process"
)

const (
	// minWorkDuration is the work time after which a pause is due, so that a short run never pauses.
	minWorkDuration = 50 * time.Millisecond
	// maxWorkDuration limits the work time that one pause compensates, since a longer one was spent on a timeout.
	maxWorkDuration = 5 * time.Second
)

// throttle limits sequential work to a share of the elapsed time. Work takes longer on a loaded server, so the pauses
// grow with the load.
type throttle struct {
	activePercent int
	workStartedAt time.Time
}

func newThrottle(activePercent int) throttle {
	return throttle{activePercent: activePercent, workStartedAt: time.Now()}
}

// waitIfDue pauses in proportion to the time since the last pause. It returns the error of ctx if that has ended.
func (t *throttle) waitIfDue(ctx context.Context) error {
	workDuration := min(time.Since(t.workStartedAt), maxWorkDuration)
	if workDuration >= minWorkDuration {
		process.Sleep(ctx, workDuration*time.Duration(100-t.activePercent)/time.Duration(t.activePercent))
		t.workStartedAt = time.Now()
	}
	return ctx.Err()
}
