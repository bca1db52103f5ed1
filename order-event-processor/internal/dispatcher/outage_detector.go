package dispatcher

import (
	"errors"
	"sync"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider"
)

// outageOrderCount is the number of distinct orders that must fail, with no success between them, for an outage.
// The retries of fewer orders are cheap, so they need no throttling whatever their cause.
const outageOrderCount = 50

// outageDetector distinguishes an outage of a handler's dependency from errors that concern single orders.
// Its zero value is ready for use, and it is safe for concurrent use.
type outageDetector struct {
	mu sync.Mutex
	// failedOrders holds up to outageOrderCount orders that have failed since the last success.
	failedOrders map[order.Number]bool
}

// recordResult records the result of one attempt for the order. A nil err ends an outage.
func (d *outageDetector) recordResult(number order.Number, err error) {
	if isOrderError(err) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case err == nil:
		d.failedOrders = nil
	case d.failedOrders == nil:
		d.failedOrders = map[order.Number]bool{number: true}
	case len(d.failedOrders) < outageOrderCount:
		d.failedOrders[number] = true
	}
}

// isFailing reports whether an attempt has failed since the last success, with an error that an outage can cause.
func (d *outageDetector) isFailing() bool { return d.countFailedOrders() > 0 }

// isOutage reports whether the handler's retries must be throttled.
func (d *outageDetector) isOutage() bool { return d.countFailedOrders() >= outageOrderCount }

func (d *outageDetector) countFailedOrders() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.failedOrders)
}

// isOrderError reports whether err is known to concern one order.
func isOrderError(err error) bool {
	if response, ok := errors.AsType[*provider.ResponseError](err); ok && response.Class == provider.OutcomeUnknown {
		return true
	}
	return outbox.IsEntryError(err) || outbox.IsPermanent(err) || errors.Is(err, process.ErrPanic) ||
		errors.Is(err, order.ErrLeased) || errors.Is(err, order.ErrKeyRetired)
}
