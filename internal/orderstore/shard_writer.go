package orderstore

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

const (
	// queueCapacity is the most requests in one queue of a shard. Further ones fail with order.ErrOverloaded.
	queueCapacity = 1024
	maxBatchSize  = 256
	// maxBatchBytes ends a batch of creations at about 20,000 rows, which MySQL inserts well within its 5 s timeout.
	maxBatchBytes = 1 << 20
	// largeQueueBytes bounds a shard's queue of large creations, including those whose requests have timed out.
	largeQueueBytes = 8 << 20
	// minCommitInterval lets the batches of a busy shard grow, since a commit costs as much as several orders.
	minCommitInterval = 8 * time.Millisecond
)

var commitSizes = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name: "jumun_commit_batch_size", Help: "Requests that shared a transaction.",
	Buckets: prometheus.ExponentialBuckets(1, 2, 9),
}, []string{"kind"})

// shardWriter holds the write queues of one shard, so that no shard waits for another.
type shardWriter struct {
	store     *Store
	shard     *sharding.Shard
	creations *batch.Batcher[*queuedCreation]
	updates   *batch.Batcher[*queuedUpdate]
	// singleUpdates takes the updates that would delay a batch: those of a locked order or of a failed batch.
	singleUpdates *batch.Batcher[*queuedUpdate]
	// largeCreations and largeUpdates take the large orders, so that no small order waits behind one.
	largeCreations *batch.Batcher[*queuedCreation]
	largeUpdates   *batch.Batcher[*queuedUpdate]
}

func startShardWriter(ctx context.Context, store *Store, shard *sharding.Shard) *shardWriter {
	w := &shardWriter{store: store, shard: shard}
	createBatch := func(creations []*queuedCreation) { w.createBatch(ctx, creations) }
	updateSingle := func(updates []*queuedUpdate) { w.updateSingle(ctx, updates[0]) }

	config := batch.Config{
		Capacity: queueCapacity, MaxBatchSize: min(store.config.BatchLimit, maxBatchSize), WorkerCount: 1,
		MinInterval: minCommitInterval, BusyThreshold: 8,
	}
	w.updates = batch.Start(config, func(updates []*queuedUpdate) { w.updateBatch(ctx, updates) })
	config.BatchBytes = maxBatchBytes
	w.creations = batch.Start(config, createBatch)
	config.CapacityBytes = largeQueueBytes
	w.largeCreations = batch.Start(config, createBatch)
	w.singleUpdates = batch.Start(batch.Config{Capacity: queueCapacity, MaxBatchSize: 1, WorkerCount: 4}, updateSingle)
	w.largeUpdates = batch.Start(batch.Config{Capacity: queueCapacity, MaxBatchSize: 1, WorkerCount: 2}, updateSingle)
	return w
}

func (w *shardWriter) close() {
	w.creations.Close()
	w.updates.Close()
	w.singleUpdates.Close()
	w.largeCreations.Close()
	w.largeUpdates.Close()
}

// submitAndWait queues request and returns the result from done. It fails at once if shard is down or queue is full.
// If ctx ends first, the request may still be committed.
func submitAndWait[T any](
	ctx context.Context, shard *sharding.Shard, queue *batch.Batcher[T], request T, done <-chan error,
) error {
	if err := shard.Err(); err != nil {
		return err
	}
	if !queue.Offer(request) {
		return order.ErrOverloaded
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isRolledBack reports whether err is known to have ended its transaction without a commit, on a working connection.
// One request can cause such an error, so the requests of a failed batch are then retried singly.
func isRolledBack(err error) bool {
	return mysqlerr.IsServerError(err) || errors.Is(err, process.ErrPanic)
}
