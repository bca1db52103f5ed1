// Package batch collects individually submitted items and processes them in batches.
package batch

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Config holds the limits and timing of a Batcher.
type Config struct {
	// Capacity is the maximum number of queued items.
	Capacity int
	// MaxBatchSize is the maximum number of items in one batch.
	MaxBatchSize int
	// CapacityBytes and BatchBytes, if set, are the same two limits for items that implement Sizer.
	// The item that reaches a limit is still accepted, so no item is too large.
	CapacityBytes, BatchBytes int
	// WorkerCount is the maximum number of concurrent batches, excluding detached ones.
	WorkerCount int
	// MinInterval is the minimum time between the starts of a worker's batches, unless they are full.
	// A batch starts at once when the worker is idle.
	MinInterval time.Duration
	// BusyThreshold, if set, is the batch size above which the full MinInterval applies. After a smaller batch the
	// interval shrinks linearly, to zero after a batch of one item.
	BusyThreshold int
	// DetachAfter, if set, is how long a worker waits for a batch. The batch then continues in the background
	// and the worker starts the next, while fewer than MaxDetached batches run in the background.
	DetachAfter time.Duration
	MaxDetached int
}

// getIntervalAfter returns the minimum time from the start of a batch of batchSize items to the start of the next.
func (c Config) getIntervalAfter(batchSize int) time.Duration {
	if batchSize > c.BusyThreshold {
		return c.MinInterval
	}
	return c.MinInterval * time.Duration(batchSize-1) / time.Duration(c.BusyThreshold)
}

// Sizer is an item with a size in bytes.
type Sizer interface{ GetSizeBytes() int }

// entry is a queued item. Its sizeBytes is zero unless a byte limit is set.
type entry[T any] struct {
	item      T
	sizeBytes int
}

// Batcher is a bounded queue with a pool of workers. A batch consists of the items that were queued while its worker
// was busy.
type Batcher[T any] struct {
	config      Config
	items       chan entry[T]
	queuedBytes atomic.Int64
	workers     sync.WaitGroup
	closeMutex  sync.RWMutex
	closed      chan struct{}
}

// Start starts a Batcher whose workers call processBatch. The slice is reused after processBatch returns.
func Start[T any](config Config, processBatch func([]T)) *Batcher[T] {
	b := &Batcher[T]{config: config, items: make(chan entry[T], config.Capacity), closed: make(chan struct{})}
	processBatch = catchPanics(processBatch)
	if config.DetachAfter > 0 {
		processBatch = b.detachSlowBatches(processBatch)
	}
	for range config.WorkerCount {
		b.workers.Go(func() { b.runWorker(processBatch) })
	}
	return b
}

// Offer queues an item, or reports false if the batcher is full or closed. It never blocks.
func (b *Batcher[T]) Offer(item T) bool {
	b.closeMutex.RLock()
	defer b.closeMutex.RUnlock()
	select {
	case <-b.closed:
		return false
	default:
	}
	sizeBytes := b.measureItem(item)
	previousBytes := int(b.queuedBytes.Add(int64(sizeBytes))) - sizeBytes
	if !isLimitReached(previousBytes, b.config.CapacityBytes) {
		select {
		case b.items <- entry[T]{item, sizeBytes}:
			return true
		default:
		}
	}
	b.queuedBytes.Add(-int64(sizeBytes))
	return false
}

func (b *Batcher[T]) measureItem(item T) int {
	if b.config.CapacityBytes == 0 && b.config.BatchBytes == 0 {
		return 0
	}
	if sizer, ok := any(item).(Sizer); ok {
		return sizer.GetSizeBytes()
	}
	return 0
}

// isLimitReached treats a byteLimit of zero as no limit.
func isLimitReached(byteCount, byteLimit int) bool { return byteLimit > 0 && byteCount >= byteLimit }

// FreeCapacity returns the number of additional items that the queue can hold.
func (b *Batcher[T]) FreeCapacity() int { return cap(b.items) - len(b.items) }

// Close stops accepting items, and returns once every accepted item has been processed.
func (b *Batcher[T]) Close() {
	b.closeMutex.Lock()
	close(b.closed)
	close(b.items)
	b.closeMutex.Unlock()
	b.workers.Wait()
}

func (b *Batcher[T]) runWorker(processBatch func([]T)) {
	var batchItems []T
	for firstEntry := range b.items {
		batchItems = b.fillBatch(batchItems, firstEntry)
		nextStartTime := time.Now().Add(b.config.getIntervalAfter(len(batchItems)))
		processBatch(batchItems)
		clear(batchItems)
		batchItems = batchItems[:0]

		isNextFull := len(b.items) >= b.config.MaxBatchSize ||
			isLimitReached(int(b.queuedBytes.Load()), b.config.BatchBytes)
		if delay := time.Until(nextStartTime); delay > 0 && !isNextFull {
			select {
			case <-time.After(delay):
			case <-b.closed:
			}
		}
	}
}

// detachSlowBatches wraps processBatch so that it returns after Config.DetachAfter while the batch continues in the
// background. Close waits for detached batches too.
func (b *Batcher[T]) detachSlowBatches(processBatch func([]T)) func([]T) {
	detachedSemaphore := make(chan struct{}, b.config.MaxDetached)
	return func(batchItems []T) {
		items, done := slices.Clone(batchItems), make(chan struct{})
		b.workers.Go(func() {
			defer close(done)
			processBatch(items)
		})
		select {
		case <-done:
			return
		case <-time.After(b.config.DetachAfter):
		}
		select {
		case <-done:
		case detachedSemaphore <- struct{}{}:
			go func() {
				<-done
				<-detachedSemaphore
			}()
		}
	}
}

// fillBatch appends next and the queued items to batchItems, until the batch is full or the queue is empty.
func (b *Batcher[T]) fillBatch(batchItems []T, next entry[T]) []T {
	batchBytes := 0
	for isOpen := true; isOpen; {
		batchItems = append(batchItems, next.item)
		batchBytes += next.sizeBytes
		b.queuedBytes.Add(-int64(next.sizeBytes))
		if len(batchItems) >= b.config.MaxBatchSize || isLimitReached(batchBytes, b.config.BatchBytes) {
			break
		}
		select {
		case next, isOpen = <-b.items:
		default:
			return batchItems
		}
	}
	return batchItems
}
