package faults

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/process"
)

// retryUntilSuccess calls attempt until it returns nil. After retryTimeout it returns the last error.
func retryUntilSuccess(ctx context.Context, attempt func() error) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	for {
		err := attempt()
		if err == nil || !process.Sleep(ctx, 100*time.Millisecond) {
			return err
		}
	}
}

// readLastNumber returns the highest order number on shard 0, or 0. Any order above it is created after the call.
// It waits for the shard, which another fault may have killed.
func (c faultCatalog) readLastNumber(t testing.TB) (number int64) {
	require.NoError(t, retryUntilSuccess(t.Context(), func() error {
		return c.Shards[0].QueryRowContext(t.Context(), "SELECT COALESCE(MAX(number), 0) FROM orders").Scan(&number)
	}))
	return number
}
