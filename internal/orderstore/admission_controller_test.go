package orderstore

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/sharding"
)

func TestAdmissionController_LowersLimitDuringOverload(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var a admissionController
		require.False(t, a.shouldReject(burstQueueLimit-1), "a burst is queued")
		require.True(t, a.shouldReject(burstQueueLimit))

		for range 10 {
			time.Sleep(overloadCooldown - time.Millisecond)
			require.False(t, a.shouldReject(overloadQueueLimit-1))
			require.True(t, a.shouldReject(overloadQueueLimit), "each rejection restarts the cooldown")
		}

		time.Sleep(overloadCooldown)
		require.False(t, a.shouldReject(burstQueueLimit-1))
	})
}

func TestIsOverloaded_UsesShortestHealthyQueue(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 3)
	cfg.Shards = append(cfg.Shards, stacktest.CreateShards(t, 1)...)
	_, err := sharding.Grow(t.Context(), cfg.Shards, cfg.Zone, 29990101, 20270101)
	require.NoError(t, err)
	s := openStore(t, cfg)
	unblock := make(chan struct{})
	defer close(unblock)
	fillQueue := func(w *shardWriter) {
		w.creations.Close()
		w.creations = batch.Start(batch.Config{Capacity: queueCapacity, MaxBatchSize: 1, WorkerCount: 1},
			func([]*queuedCreation) { <-unblock })
		for range queueCapacity {
			require.True(t, w.creations.Offer(nil))
		}
	}
	fillQueue(s.writers[0])
	fillQueue(s.writers[1])
	require.False(t, s.IsOverloaded())

	last := s.writers[2].shard
	_, err = last.DB.ExecContext(t.Context(), "DELETE FROM shard_identity")
	require.NoError(t, err)
	polltest.WaitUntil(t, "the shard to be down", func() bool { return last.Err() != nil })
	require.True(t, s.IsOverloaded(), "neither a shard that is down nor one of a later layout counts as free capacity")
}
