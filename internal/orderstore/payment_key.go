package orderstore

import (
	"context"
	"fmt"
	"sync"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// ListOrdersByPaymentKey returns the orders on all shards that name paymentKey, and have recorded a charge or have a
// pending provider request. It fails if a shard is down or one of those orders is corrupt.
func (s *Store) ListOrdersByPaymentKey(ctx context.Context, paymentKey string) ([]*order.Order, error) {
	var mutex sync.Mutex
	var candidates []*order.Order
	err := s.cluster.ForEachShard(func(shard *sharding.Shard) error {
		numbers, err := shardsql.SelectNumbers(ctx, shard, `
			SELECT number FROM order_payments FORCE INDEX (payment_keys) STRAIGHT_JOIN orders USING (number)
			WHERE payment_key = ? AND (pending_requests IS NOT NULL
				OR EXISTS (SELECT 1 FROM order_events WHERE order_events.number = orders.number AND type = ?))`,
			paymentKey, string(order.EventPaymentCharged))
		if err != nil {
			return err
		}
		page, err := s.ReadNumbers(ctx, shard, numbers)
		if err != nil {
			return err
		}
		for number, cause := range page.CorruptOrders {
			return fmt.Errorf("order %s: %w", number, cause)
		}
		mutex.Lock()
		defer mutex.Unlock()
		candidates = append(candidates, page.Orders...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the orders with the same payment key: %w", err)
	}
	return candidates, nil
}
