package batch_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/batch"
)

type sizedItem int

func (s sizedItem) GetSizeBytes() int { return int(s) }

func TestBatcher_BoundsQueueAndBatchesByBytes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var batches [][]sizedItem
		unblock := make(chan struct{})
		config := batch.Config{Capacity: 100, MaxBatchSize: 100, WorkerCount: 1, CapacityBytes: 20, BatchBytes: 10}
		batcher := batch.Start(config, func(items []sizedItem) {
			<-unblock
			batches = append(batches, slices.Clone(items))
		})
		require.True(t, batcher.Offer(50), "an item above both limits")
		synctest.Wait()
		for _, item := range []sizedItem{4, 4, 4, 8} {
			require.True(t, batcher.Offer(item))
		}
		require.False(t, batcher.Offer(1))

		close(unblock)
		synctest.Wait()
		require.True(t, batcher.Offer(1))
		batcher.Close()
		require.Equal(t, [][]sizedItem{{50}, {4, 4, 4}, {8}, {1}}, batches)
	})
}
