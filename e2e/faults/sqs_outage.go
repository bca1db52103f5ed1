package faults

import (
	"testing"
	"time"
)

// rejectSQSRequests makes SQS reject every request of every process, for at least duration. The fault lasts until
// prepaid orders that were created during it have been charged and placed, and have no pending outbox entry.
func (c faultCatalog) rejectSQSRequests(duration time.Duration) fault {
	const minOrderCount = 10
	var hasFinishedOrders func() bool
	return fault{
		name: "long SQS outage", targets: []string{"SQS proxy"}, minDuration: duration,
		hasTakenEffect: func() bool { return hasFinishedOrders() },
		inject: func(t testing.TB) func() error {
			restoreSQS := c.sqsProxy.setMode(sqsUnavailable)
			lastNumber := c.readLastNumber(t)
			hasFinishedOrders = func() bool {
				var orderCount int
				err := c.Shards[0].QueryRowContext(t.Context(), `SELECT COUNT(*) FROM order_events charge
					JOIN order_events placement USING (number)
					WHERE number > ? AND charge.type = 'order.payment_charged' AND placement.type = 'order.placed'
					AND NOT EXISTS (SELECT 1 FROM outbox WHERE number = charge.number)`, lastNumber).Scan(&orderCount)
				return err == nil && orderCount >= minOrderCount // Another fault may have killed the shard.
			}
			return restoreSQS
		},
	}
}
