package auth

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/process"
)

const (
	keyFetchTimeout = 3 * time.Second
	// minKeyFetchInterval limits the fetches that tokens with an unknown key id cause.
	minKeyFetchInterval = 5 * time.Second
)

// keySet holds the public keys from a JWKS URL.
type keySet struct {
	keys keyfunc.Keyfunc
	// failedAt is the time of the last failed fetch, or nil.
	failedAt atomic.Pointer[time.Time]
}

// newKeySet returns a keySet that fetches its keys from url. An unreachable url is not an error: the fetch is
// retried in the background until the set has a key or ctx ends.
func newKeySet(ctx context.Context, url config.URL) (*keySet, error) {
	s := new(keySet)
	// recordFailure replaces keyfunc's default error handler, which logs the URL including any password.
	recordFailure := func(ctx context.Context, err error) {
		s.failedAt.Store(new(time.Now()))
		slog.ErrorContext(ctx, "fetching the keys from ORDER_JWKS_URL failed", "error", err)
	}
	var err error
	s.keys, err = keyfunc.NewDefaultOverrideCtx(ctx, []string{string(url)}, keyfunc.Override{
		HTTPTimeout: keyFetchTimeout, RateLimitWaitMax: keyFetchTimeout, RefreshInterval: 5 * time.Minute,
		RefreshUnknownKID:       rate.NewLimiter(rate.Every(minKeyFetchInterval), 1),
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) { return recordFailure },
	})
	if err != nil {
		return nil, fmt.Errorf("ORDER_JWKS_URL: %w", err)
	}
	go func() {
		for s.isEmpty(ctx) && process.Sleep(ctx, time.Second) {
			_, _ = s.keys.Storage().KeyRead(ctx, "") // An unknown key id makes the library fetch the keys.
		}
	}()
	return s, nil
}

func (s *keySet) isEmpty(ctx context.Context) bool {
	keys, err := s.keys.Storage().KeyReadAll(ctx)
	return err != nil || len(keys) == 0
}

// isPossiblyStale reports whether a token's key could be missing only because the URL is unreachable.
func (s *keySet) isPossiblyStale(ctx context.Context) bool {
	failedAt := s.failedAt.Load()
	return s.isEmpty(ctx) || failedAt != nil && time.Since(*failedAt) < minKeyFetchInterval+keyFetchTimeout
}
