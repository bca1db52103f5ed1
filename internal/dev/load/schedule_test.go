package load

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSchedule_FixedRateIncludesQueueingDelay(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		// Tasks are due every 100 ms and take 200 ms, so the single worker's delay grows by 100 ms per task.
		var delays []time.Duration
		unsentCount := schedule{rate: 10, duration: time.Second}.runWorkers(t.Context(), 1, func() func(task) {
			return func(current task) {
				delays = append(delays, time.Since(current.dueAt)/time.Millisecond)
				time.Sleep(200 * time.Millisecond)
			}
		})
		require.Equal(t, []time.Duration{0, 100, 200, 300, 400, 500}, delays)
		require.EqualValues(t, 4, unsentCount)
	})
}

func TestSchedule_StopsAtCountOrDuration(t *testing.T) {
	t.Parallel()
	for s, expected := range map[schedule]int{
		{count: 25}:                                 25,
		{duration: time.Second}:                     4 * 10,
		{rate: 2, duration: 3 * time.Second}:        6,
		{rate: 2, duration: time.Minute, count: 11}: 11,
	} {
		synctest.Test(t, func(t *testing.T) {
			startedTasks := make(chan task, 100)
			unsentCount := s.runWorkers(t.Context(), 4, func() func(task) {
				return func(next task) {
					startedTasks <- next
					time.Sleep(100 * time.Millisecond)
				}
			})
			require.Len(t, startedTasks, expected, "%+v", s)
			require.Zero(t, unsentCount)
		})
	}
}
