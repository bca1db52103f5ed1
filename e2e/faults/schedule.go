package faults

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/process"
)

// maxActiveFaults is the maximum number of concurrent faults.
const maxActiveFaults = 3

// schedule injects faults in order, spread evenly over the orders of a run.
type schedule struct {
	faults []fault
	// getProgress returns the fraction of the run's orders that has been acknowledged.
	getProgress   func() float64
	finishedCount atomic.Int64

	mu sync.Mutex
	// activeCount faults are in progress, and reservedTargets are their targets.
	activeCount     int
	reservedTargets []string
}

// newSchedule returns a schedule with one full round of faults, and as many more faults as minFaultCount requires.
func newSchedule(c faultCatalog, minFaultCount int, getProgress func() float64) *schedule {
	faults := c.buildRound()
	for len(faults) < minFaultCount {
		nextRound := c.buildRound()
		faults = append(faults, nextRound[:min(len(nextRound), minFaultCount-len(faults))]...)
	}
	return &schedule{faults: faults, getProgress: getProgress}
}

// injectFaults runs each fault as a subtest, and returns when all started faults have ended.
func (s *schedule) injectFaults(ctx context.Context, t *testing.T) {
	var activeFaults sync.WaitGroup
	defer activeFaults.Wait()
	for i, f := range s.faults {
		for s.getProgress() < float64(i)/float64(len(s.faults)) || !s.reserveTargets(f.targets) {
			if !process.Sleep(ctx, 20*time.Millisecond) || t.Failed() {
				return
			}
		}
		activeFaults.Go(func() {
			defer s.releaseTargets(f.targets)
			t.Run(f.name, func(t *testing.T) {
				restore := f.inject(t)
				defer func() {
					require.NoError(t, restore())
					s.finishedCount.Add(1)
				}()
				process.Sleep(ctx, f.minDuration)
				if f.hasTakenEffect != nil {
					deadline := time.Now().Add(retryTimeout)
					for !f.hasTakenEffect() && process.Sleep(ctx, 50*time.Millisecond) {
						require.True(t, time.Now().Before(deadline), "the fault affected too few requests")
					}
				}
			})
		})
	}
}

// reserveTargets reserves all targets and returns true. It reserves none and returns false if one is in use, or if
// maxActiveFaults faults are active.
func (s *schedule) reserveTargets(targets []string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isReserved := func(target string) bool { return slices.Contains(s.reservedTargets, target) }
	if s.activeCount == maxActiveFaults || slices.ContainsFunc(targets, isReserved) {
		return false
	}
	s.activeCount++
	s.reservedTargets = append(s.reservedTargets, targets...)
	return true
}

func (s *schedule) releaseTargets(targets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.activeCount--
	s.reservedTargets = slices.DeleteFunc(s.reservedTargets, func(target string) bool {
		return slices.Contains(targets, target)
	})
}
