package erasure

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestThrottle_LimitsWorkToActivePercent(t *testing.T) {
	t.Parallel()
	for activePercent, expected := range map[int]time.Duration{25: 4 * time.Second, 100: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			startedAt, limiter := time.Now(), newThrottle(activePercent)
			for range 100 {
				time.Sleep(10 * time.Millisecond)
				require.NoError(t, limiter.waitIfDue(t.Context()))
			}
			require.Equal(t, expected, time.Since(startedAt))
		})
	}
}
