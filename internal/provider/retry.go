package provider

import "context"

type retryKey struct{}

// MarkRetry returns a context for requests that repeat an attempt whose outcome is unknown. An open circuit breaker
// rejects them like any other, but they neither count towards opening it nor serve as its probe: an order that keeps
// failing is no evidence about other orders.
func MarkRetry(ctx context.Context) context.Context { return context.WithValue(ctx, retryKey{}, true) }

func isRetry(ctx context.Context) bool { return ctx.Value(retryKey{}) != nil }
