package notification

import (
	"sync"
	"time"
)

const (
	// maxSuspectCount bounds the memory of suspects. An evicted suspect is isolated again by its next failure.
	maxSuspectCount = 4096
	// outageProbeInterval is the minimum interval between two rounds of probes during an outage.
	outageProbeInterval = time.Second
)

// receiverHealth holds the evidence that distinguishes a bad message from an outage of the receiver.
// A suspect is a message that has failed in a request of its own. It is confirmed once the receiver has accepted
// a request that started after the suspect's first failure. The zero value is ready for concurrent use.
type receiverHealth struct {
	mu sync.Mutex
	// acceptedAt is the latest start time of an accepted request.
	acceptedAt time.Time
	// failureCount counts the failures of single messages since the last acceptance that an outage would explain.
	failureCount int
	// probedAt is the start time of the latest round of probes.
	probedAt time.Time
	// suspects maps a notification id to its first failure.
	suspects map[string]singleFailure
}

// singleFailure is the failure of a request that held one message.
type singleFailure struct {
	// failedAt is the failure time of the outermost batch that held the message.
	failedAt time.Time
	// isRejection is false for a timeout or a server error, which is no evidence for parking.
	isRejection bool
}

// recordAcceptance records that the receiver accepted messages, in a request that started at startedAt.
func (h *receiverHealth) recordAcceptance(messages []*message, startedAt time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if startedAt.After(h.acceptedAt) {
		h.acceptedAt = startedAt
	}
	h.failureCount = 0
	for _, m := range messages {
		delete(h.suspects, m.id)
	}
}

// recordSingleFailure makes the notification a suspect, unless the failures before it indicate an outage.
// A rejection discards an earlier failure of another kind.
func (h *receiverHealth) recordSingleFailure(id string, failure singleFailure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if previous, isSuspect := h.suspects[id]; isSuspect && (previous.isRejection || !failure.isRejection) {
		return
	}
	delete(h.suspects, id)
	if !h.acceptedAt.After(failure.failedAt) {
		h.failureCount++
		if h.failureCount > maxProbeCount {
			return
		}
	}
	if h.suspects == nil {
		h.suspects = map[string]singleFailure{}
	}
	for evictedID := range h.suspects {
		if len(h.suspects) < maxSuspectCount {
			break
		}
		delete(h.suspects, evictedID)
	}
	h.suspects[id] = failure
}

func (h *receiverHealth) removeSuspect(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.suspects, id)
}

func (h *receiverHealth) isConfirmedSuspect(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	failure, isSuspect := h.suspects[id]
	return isSuspect && h.acceptedAt.After(failure.failedAt)
}

// hasConfirmedRejection reports whether the notification is a confirmed suspect whose failure was a rejection.
func (h *receiverHealth) hasConfirmedRejection(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	failure := h.suspects[id]
	return failure.isRejection && h.acceptedAt.After(failure.failedAt)
}

func (h *receiverHealth) hasAcceptedSince(since time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.acceptedAt.After(since)
}

// allowProbes reports whether a round of probes may start now, and if so records its start.
func (h *receiverHealth) allowProbes() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failureCount >= maxProbeCount && time.Since(h.probedAt) < outageProbeInterval {
		return false
	}
	h.probedAt = time.Now()
	return true
}

// partitionSuspects separates the suspects from the other messages, and keeps the order of both.
func (h *receiverHealth) partitionSuspects(messages []*message) (suspects, others []*message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.suspects) == 0 {
		return nil, messages
	}
	for _, m := range messages {
		if _, isSuspect := h.suspects[m.id]; isSuspect {
			suspects = append(suspects, m)
		} else {
			others = append(others, m)
		}
	}
	return suspects, others
}
