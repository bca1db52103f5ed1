package batch_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/batch"
)

func TestBatcher_DetachesSlowBatchesUpToLimit(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var startedCount, finishedSum atomic.Int64
		config := batch.Config{Capacity: 5, MaxBatchSize: 1, WorkerCount: 1, DetachAfter: time.Second, MaxDetached: 2}
		batcher := batch.Start(config, func(items []int64) {
			startedCount.Add(1)
			time.Sleep(time.Hour)
			finishedSum.Add(items[0])
		})
		for item := range int64(5) {
			require.True(t, batcher.Offer(item+1))
		}
		time.Sleep(time.Minute)
		require.EqualValues(t, config.WorkerCount+config.MaxDetached, startedCount.Load())

		batcher.Close()
		require.EqualValues(t, 1+2+3+4+5, finishedSum.Load())
	})
}
