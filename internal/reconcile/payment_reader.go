package reconcile

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/toss"
)

const (
	// defaultRequestsPerSecond applies where the gateway has no known limit.
	defaultRequestsPerSecond = 20
	// testRequestsPerSecond leaves half of the test environment's limit to the processor's look-ups.
	testRequestsPerSecond = toss.TestRequestsPerMinute / 60.0 / 2

	maxAttemptCount = 3
	retryDelay      = 200 * time.Millisecond
	// maxRateLimitedAttemptCount makes the delays, which double from rateLimitDelay, add up to over two minutes.
	maxRateLimitedAttemptCount = 8
	rateLimitDelay             = time.Second
)

// paymentReader looks up payments at a limited rate, with retries. It is safe for concurrent use.
type paymentReader struct {
	payments *toss.Payments
	limiter  *rate.Limiter
	// pausedUntil is the time before which no request is sent.
	pausedUntil atomic.Pointer[time.Time]
}

// newPaymentReader returns a reader that sends at most requestsPerSecond requests, or the default if that is zero.
func newPaymentReader(payments *toss.Payments, requestsPerSecond float64) *paymentReader {
	if payments.IsTestEnvironment {
		requestsPerSecond = cmp.Or(requestsPerSecond, testRequestsPerSecond)
	}
	limit := rate.Limit(cmp.Or(requestsPerSecond, defaultRequestsPerSecond))
	reader := &paymentReader{payments: payments, limiter: rate.NewLimiter(limit, 1)}
	reader.pausedUntil.Store(new(time.Time))
	return reader
}

// lookUpPayment returns the payment with paymentKey, or the zero Payment if the gateway has none. A rate limit response
// or a Retry-After header pauses all callers.
func (r *paymentReader) lookUpPayment(ctx context.Context, paymentKey string) (toss.Payment, error) {
	ctx = provider.MarkRetry(ctx) // The reconciler detects an outage itself, so the circuit breaker must stay closed.
	for failureCount := 0; ; {
		if err := r.waitForPermit(ctx); err != nil {
			return toss.Payment{}, err
		}
		payment, err := r.payments.Lookup(ctx, paymentKey)
		if err == nil || toss.IsPaymentNotFound(err) {
			return payment, nil
		}
		delay, attemptLimit := retryDelay<<failureCount, maxAttemptCount
		if toss.IsRateLimited(err) {
			delay, attemptLimit = rateLimitDelay<<failureCount, maxRateLimitedAttemptCount
		}
		if response, isResponse := errors.AsType[*provider.ResponseError](err); isResponse {
			delay = cmp.Or(response.RetryAfter, delay)
			if response.RetryAfter > 0 || toss.IsRateLimited(err) {
				r.pauseRequests(delay)
			}
		}
		if !errors.Is(err, provider.ErrCircuitOpen) { // That error means that nothing was sent.
			failureCount++
		}
		if failureCount >= attemptLimit || provider.IsRejection(err) {
			return toss.Payment{}, err
		}
		if !process.Sleep(ctx, delay) {
			return toss.Payment{}, ctx.Err()
		}
	}
}

// pauseRequests extends the pause to at least delay from now.
func (r *paymentReader) pauseRequests(delay time.Duration) {
	until := time.Now().Add(delay)
	for {
		current := r.pausedUntil.Load()
		if current.After(until) || r.pausedUntil.CompareAndSwap(current, &until) {
			return
		}
	}
}

// waitForPermit returns when the limiter allows a request outside a pause, or with the error of ctx.
func (r *paymentReader) waitForPermit(ctx context.Context) error {
	for {
		if err := r.limiter.Wait(ctx); err != nil {
			return err
		}
		remaining := time.Until(*r.pausedUntil.Load())
		if remaining <= 0 {
			return nil
		}
		if !process.Sleep(ctx, remaining) {
			return ctx.Err()
		}
	}
}
