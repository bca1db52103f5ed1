// Package quota bounds the memory that the large requests of an HTTP service hold at one time.
package quota

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/jumun/jumun/internal/order"
)

const (
	// ExemptBytes is the memory that a request may use without a reservation, so it never waits for large requests.
	ExemptBytes = 64 << 10
	// CallerBytes is the most that one caller's requests may reserve together. It is half of TotalBytes.
	CallerBytes = 16 << 20
	// MediumBytes is the largest medium reservation, which covers a full page of ordinary orders.
	MediumBytes = 512 << 10
	// TotalBytes is the most that all larger requests may reserve together. Medium ones share half as much again.
	TotalBytes = 2 * CallerBytes
	// WaitTimeout is how long Reserve waits for other requests to release their reservations.
	WaitTimeout = 3 * time.Second

	// maxCallerWaiters bounds one caller's waiting requests, each of which also occupies an in-flight slot.
	maxCallerWaiters = 64
	maxTotalWaiters  = 2 * maxCallerWaiters
)

// Budget holds TotalBytes, and grants them in FIFO order. It is safe for concurrent use.
// Medium reservations have a pool of their own, so that they never wait for large ones of other callers.
type Budget struct {
	largeBytes, mediumBytes *semaphore.Weighted

	mutex       sync.Mutex
	waiterCount int
	shares      map[order.Actor]*callerShare
}

// callerShare is one caller's part of a Budget. It exists while that caller holds or awaits a reservation.
type callerShare struct {
	bytes                     *semaphore.Weighted
	requestCount, waiterCount int
}

// Reservation is the part of a Budget that one request holds. It is not safe for concurrent use.
type Reservation struct {
	budget    *Budget
	caller    order.Actor
	share     *callerShare
	byteCount int64
}

type contextKey struct{}

// NewBudget returns a Budget without reservations.
func NewBudget() *Budget {
	return &Budget{
		largeBytes: semaphore.NewWeighted(TotalBytes), mediumBytes: semaphore.NewWeighted(TotalBytes / 2),
		shares: map[order.Actor]*callerShare{},
	}
}

func (b *Budget) getPool(byteCount int64) *semaphore.Weighted {
	if byteCount <= MediumBytes {
		return b.mediumBytes
	}
	return b.largeBytes
}

// Attach returns a context on which Reserve charges caller, and the empty reservation of that request.
// The reservation must be released after the response is written, so that it also covers a slow client.
func (b *Budget) Attach(ctx context.Context, caller order.Actor) (context.Context, *Reservation) {
	reservation := &Reservation{budget: b, caller: caller}
	return context.WithValue(ctx, contextKey{}, reservation), reservation
}

// Reserve raises the reservation of ctx to byteCount, or to CallerBytes if that is less. It does nothing if ctx has
// no reservation or byteCount is at most ExemptBytes. It returns order.ErrOverloaded if too many requests wait,
// or if WaitTimeout passes or ctx ends first.
func Reserve(ctx context.Context, byteCount int) error {
	if byteCount <= ExemptBytes {
		return nil
	}
	required := int64(min(byteCount, CallerBytes))
	reservation, isAttached := ctx.Value(contextKey{}).(*Reservation)
	if !isAttached || required <= reservation.byteCount {
		return nil
	}
	reservation.Release() // Requests that waited while holding bytes could deadlock.
	return reservation.acquire(ctx, required)
}

// Release releases the reservation of ctx, if it has one, before its request ends.
func Release(ctx context.Context) {
	if reservation, isAttached := ctx.Value(contextKey{}).(*Reservation); isAttached {
		reservation.Release()
	}
}

// Release returns the reserved bytes, if any, to the Budget.
func (r *Reservation) Release() {
	if r.share == nil {
		return
	}
	r.budget.getPool(r.byteCount).Release(r.byteCount)
	r.share.bytes.Release(r.byteCount)
	r.budget.mutex.Lock()
	defer r.budget.mutex.Unlock()
	r.share.requestCount--
	if r.share.requestCount == 0 {
		delete(r.budget.shares, r.caller)
	}
	r.share, r.byteCount = nil, 0
}

// acquire takes the caller's share first, so that a caller at its limit does not queue ahead of other callers.
func (r *Reservation) acquire(ctx context.Context, byteCount int64) error {
	r.share = r.budget.addWaiter(r.caller)
	if r.share == nil {
		return order.ErrOverloaded
	}
	defer r.budget.removeWaiter(r.share)
	ctx, cancel := context.WithTimeout(ctx, WaitTimeout)
	defer cancel()
	if r.share.bytes.Acquire(ctx, byteCount) != nil {
		return order.ErrOverloaded
	}
	if r.budget.getPool(byteCount).Acquire(ctx, byteCount) != nil {
		r.share.bytes.Release(byteCount)
		return order.ErrOverloaded
	}
	r.byteCount = byteCount
	return nil
}

// addWaiter counts a request of caller and returns its share, or nil if no more requests may wait.
func (b *Budget) addWaiter(caller order.Actor) *callerShare {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	share := b.shares[caller]
	if share == nil {
		share = &callerShare{bytes: semaphore.NewWeighted(CallerBytes)}
	}
	if b.waiterCount == maxTotalWaiters || share.waiterCount == maxCallerWaiters {
		return nil
	}
	b.shares[caller] = share
	b.waiterCount++
	share.waiterCount++
	share.requestCount++
	return share
}

func (b *Budget) removeWaiter(share *callerShare) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.waiterCount--
	share.waiterCount--
}
