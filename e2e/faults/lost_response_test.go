package faults

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/polltest"
)

func TestOrderAPI_HandlesLostAndPartialResponses(t *testing.T) {
	t.Parallel()
	f := newFixture(t, harness.Options{Shards: 1})
	f.StartAll(t)

	t.Run("ReplaysAfterDroppedCommitResponse", func(t *testing.T) {
		f.requireDelivered(t, f.placeCashOrder(t))
		var dropped atomic.Bool
		impairLinks(t, func(l *link) func() error {
			return l.downstream.dropMatching(func(response []byte) bool {
				return isCommitResponse(response) && f.hasOrderCount(2) && !dropped.Swap(true)
			})
		}, f.toShards[f.API]...)

		keyed := keyedOrder{key: f.generator.GenerateKey(), details: f.generator.GenerateOnDeliveryOrder()}
		_, err := f.newCheckoutSession().PlaceOrder(t.Context(), keyed.key, keyed.details)
		requireUnavailable(t, err)
		response := requireSuccessWithRetry(t, func(ctx context.Context) (client.Response, error) {
			return f.newCheckoutSession().PlaceOrder(ctx, keyed.key, keyed.details)
		})
		require.True(t, dropped.Load())
		require.True(t, response.Replayed)
		require.Equal(t, 2, f.CountRows(t, "SELECT COUNT(*) FROM orders"))
		keyed.number = response.Number
		f.requireDelivered(t, keyed)
	})

	t.Run("ResendsFailedSQSBatchEntry", func(t *testing.T) {
		// Three concurrent events make a batch of two entries. The republisher is delayed so it cannot mask a loss.
		f.API.Set("ORDER_BATCH_LIMIT=2", "ORDER_REPUBLISH_AFTER=1h")
		f.API.Restart(t)
		defer func(restore func() error) { require.NoError(t, restore()) }(f.sqsProxy.setMode(sqsPartialFailure))

		var keyedOrders []keyedOrder
		polltest.WaitUntil(t, "a batch to be partly rejected", func() bool {
			keyedOrders = append(keyedOrders, f.placeOrders(t, 6, func(error) {})...)
			return f.sqsProxy.getStats().partialBatchCount > 0
		})
		f.requireDelivered(t, keyedOrders...)
		require.Zero(t, f.sqsProxy.getStats().unsentCount)
	})
}

// hasOrderCount reports whether the shards hold exactly count orders. It is safe for concurrent use.
func (f *fixture) hasOrderCount(count int64) bool {
	rowCount, err := shards(f.Shards).countRows(context.Background(), "orders")
	return err == nil && rowCount == count
}

// placeOrders places count orders concurrently, and retries each until it succeeds. It calls onAttempt with the error
// of every attempt.
func (f *fixture) placeOrders(t *testing.T, count int, onAttempt func(error)) []keyedOrder {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*polltest.WaitTimeout)
	defer cancel()
	keyedOrders := make([]keyedOrder, count)
	var group errgroup.Group
	for i := range keyedOrders {
		keyed := &keyedOrders[i]
		keyed.key, keyed.details = f.generator.GenerateKey(), f.generator.GenerateOnDeliveryOrder()
		group.Go(func() error {
			response, err := client.Retry(ctx, func() (client.Response, error) {
				response, err := f.newCheckoutSession().HeadersOnly().PlaceOrder(ctx, keyed.key, keyed.details)
				onAttempt(err)
				return response, err
			})
			keyed.number = response.Number
			return err
		})
	}
	require.NoError(t, group.Wait())
	return keyedOrders
}
