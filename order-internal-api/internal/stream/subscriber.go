package stream

import (
	"context"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
)

// subscriber is the queue of one stream. The Hub's mutex guards queue and queuedBytes.
type subscriber struct {
	owner, viewer order.Actor
	watcher       *watcher
	// ctx ends, with a cause, as soon as the subscriber may have missed a change.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// hasChanges receives a value after a change is queued.
	hasChanges  chan struct{}
	queue       []readmodel.Change
	queuedBytes int
}

// queueChange queues change for each subscriber of w that may see it, and ends those whose queue is full.
func (h *Hub) queueChange(w *watcher, change readmodel.Change) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, owner := range change.ListOwners() {
		for _, s := range w.subscribersByOwner[owner] {
			if s.ctx.Err() != nil || !change.IsVisibleTo(s.viewer) {
				continue
			}
			isFull := s.queuedBytes >= h.limits.SubscriberBytes || h.totalQueuedBytes >= h.limits.TotalBytes
			if isFull && len(s.queue) > 0 {
				slowStreams.Inc()
				h.endSubscription(s, errQueueFull)
				continue
			}
			s.queue = append(s.queue, change)
			h.addQueuedBytes(s, change.GetSizeBytes())
			select {
			case s.hasChanges <- struct{}{}:
			default:
			}
		}
	}
}

// takeChange removes the oldest change from the queue of s, and reports whether there was one.
func (h *Hub) takeChange(s *subscriber) (change readmodel.Change, found bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(s.queue) == 0 {
		return change, false
	}
	change, s.queue[0] = s.queue[0], readmodel.Change{}
	s.queue = s.queue[1:]
	h.addQueuedBytes(s, -change.GetSizeBytes())
	return change, true
}

// endSubscription cancels s and frees its queue. The caller must hold the mutex.
func (h *Hub) endSubscription(s *subscriber, cause error) {
	s.cancel(cause)
	s.queue = nil
	h.addQueuedBytes(s, -s.queuedBytes)
}

func (h *Hub) addQueuedBytes(s *subscriber, byteCount int) {
	s.queuedBytes += byteCount
	h.totalQueuedBytes += byteCount
}
