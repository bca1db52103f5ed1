package orderstore

import (
	"sync"
	"time"
)

const (
	// burstQueueLimit is the most creations that a burst may queue on each shard. They commit in under a second.
	burstQueueLimit = queueCapacity * 2 / 3
	// After a rejection the limit drops to overloadQueueLimit, until overloadCooldown passes without another. Under
	// sustained overload a longer queue would only add latency.
	overloadQueueLimit = maxBatchSize
	overloadCooldown   = 500 * time.Millisecond
)

// IsOverloaded reports whether a new creation should be rejected before its body is read. It uses the shortest
// queue among the healthy shards, so a shard that hangs does not block the others.
func (s *Store) IsOverloaded() bool {
	minQueueLength, hasHealthyShard := queueCapacity, false
	for _, shard := range s.cluster.ListShardsForDate(s.getBusinessDate()) {
		if shard.Err() == nil {
			minQueueLength = min(minQueueLength, queueCapacity-s.writers[shard.Index].creations.FreeCapacity())
			hasHealthyShard = true
		}
	}
	return hasHealthyShard && s.admission.shouldReject(minQueueLength)
}

// admissionController selects the queue limit from the time of the last rejection.
type admissionController struct {
	mutex          sync.Mutex
	lastRejectedAt time.Time
}

func (a *admissionController) shouldReject(queueLength int) bool {
	if queueLength < overloadQueueLimit {
		return false
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	now := time.Now()
	if queueLength < burstQueueLimit && now.Sub(a.lastRejectedAt) >= overloadCooldown {
		return false
	}
	a.lastRejectedAt = now
	return true
}
