package client

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// IsRetryable reports whether the same request may succeed after err: a missing response, a 429, a 503, or a 502 or
// 504, with which a gateway reports a missing response.
func IsRetryable(err error) bool {
	switch GetProblem(err).Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	default:
		return errors.Is(err, ErrNoResponse)
	}
}

// Retry calls send until it succeeds or returns an error that is not retryable. Between attempts it waits for
// Retry-After plus an exponential back-off. If ctx ends, it returns the last error joined with ctx.Err(). send must use
// the same idempotency key in every attempt. The methods of Client already call it.
func Retry[T any](ctx context.Context, send func() (T, error)) (T, error) {
	backOff := newBackOff(time.Second)
	for {
		result, err := send()
		if err == nil || !IsRetryable(err) {
			return result, err
		}
		if contextErr := waitBeforeRetry(ctx, &backOff, err); contextErr != nil {
			return result, errors.Join(err, contextErr)
		}
	}
}

func newBackOff(maxInterval time.Duration) backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: maxInterval, Multiplier: 2, RandomizationFactor: 0.5,
	}
}

// waitBeforeRetry waits for the Retry-After of cause plus the next interval of backOff. It returns ctx.Err().
func waitBeforeRetry(ctx context.Context, backOff backoff.BackOff, cause error) error {
	select {
	case <-time.After(GetProblem(cause).RetryAfter + backOff.NextBackOff()):
	case <-ctx.Done():
	}
	return ctx.Err()
}
