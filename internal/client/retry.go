package client

import (
	"context"

	public "github.com/jumun/jumun/client"
)

// The errors and the retry policy are those of the public client.

// ProblemError is an error response.
type ProblemError = public.ProblemError

// ErrNoResponse means that a request got no response, so it may or may not have been applied.
var ErrNoResponse = public.ErrNoResponse

// GetProblem returns the ProblemError in err's chain, or the zero value if there is none.
func GetProblem(err error) ProblemError { return public.GetProblem(err) }

// IsRetryable reports whether the same request may succeed after err.
func IsRetryable(err error) bool { return public.IsRetryable(err) }

// Retry calls send until it succeeds, its error is not retryable, or ctx ends.
func Retry[T any](ctx context.Context, send func() (T, error)) (T, error) {
	return public.Retry(ctx, send)
}
