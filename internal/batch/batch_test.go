package batch_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/batch"
)

func TestBatcher_StartsFirstItemImmediatelyAndBatchesLaterItems(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		batches := make(chan []int, 10)
		config := batch.Config{Capacity: 10, MaxBatchSize: 5, WorkerCount: 1, MinInterval: time.Second}
		batcher := batch.Start(config, func(items []int) { batches <- slices.Clone(items) })
		defer batcher.Close()
		startTime := time.Now()

		batcher.Offer(1)
		require.Equal(t, []int{1}, <-batches)
		require.Zero(t, time.Since(startTime))
		synctest.Wait()
		batcher.Offer(2)
		batcher.Offer(3)
		require.Equal(t, []int{2, 3}, <-batches)
		require.Equal(t, time.Second, time.Since(startTime))
	})
}

func TestBatcher_DoesNotDelaySequentialCaller(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		batchSizes := make(chan int)
		config := batch.Config{
			Capacity: 10, MaxBatchSize: 5, WorkerCount: 1, MinInterval: time.Second, BusyThreshold: 4,
		}
		batcher := batch.Start(config, func(items []int) { batchSizes <- len(items) })
		defer batcher.Close()
		startTime := time.Now()
		for i := range 3 {
			batcher.Offer(i)
			require.Equal(t, 1, <-batchSizes)
			synctest.Wait()
		}
		require.Zero(t, time.Since(startTime))
	})
}

func TestBatcher_RejectsWhenFullAndDrainsOnClose(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		config := batch.Config{Capacity: 3, MaxBatchSize: 2, WorkerCount: 1, MinInterval: time.Hour}
		batcher := batch.Start(config, func(items []int) {
			time.Sleep(time.Second)
			batches = append(batches, slices.Clone(items))
		})
		batcher.Offer(0)
		synctest.Wait()
		for i := 1; i <= 4; i++ {
			require.Equal(t, i <= 3, batcher.Offer(i))
		}
		require.Zero(t, batcher.FreeCapacity())

		startTime := time.Now()
		batcher.Close()
		require.Equal(t, [][]int{{0}, {1, 2}, {3}}, batches)
		require.Equal(t, 3*time.Second, time.Since(startTime), "Close must skip MinInterval")
		require.False(t, batcher.Offer(5))
	})
}
