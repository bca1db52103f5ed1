package faults

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding/ordernum"
)

// parkedPaymentsSample matches the metric sample that fires the alert JumunEventsParked for the payments handler.
var parkedPaymentsSample = regexp.MustCompile(`(?m)^jumun_parked_events\{handler="payments"\} [1-9]`)

// waitForParkedAlert reports whether a processor's metrics fire the alert for parked payments within a timeout.
// It returns false at once if no payment is parked.
func waitForParkedAlert(t *testing.T, d *harness.Deployment) bool {
	numbers, err := shards(d.Shards).listParkedPayments(t.Context())
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for len(numbers) > 0 && process.Sleep(ctx, 100*time.Millisecond) {
		if _, metrics := d.Processor.Get(t, "/metrics"); parkedPaymentsSample.MatchString(metrics) {
			return true
		}
	}
	return false
}

// resolveParkedPayments records, as an operator would, that every parked refund was paid manually.
// It takes several rounds, because an order's next refund is parked once the previous one is resolved.
func resolveParkedPayments(t *testing.T, d *harness.Deployment) error {
	const maxRoundCount = 12 // More than the refunds that the clients request for one order.
	for range maxRoundCount {
		numbers, err := shards(d.Shards).listParkedPayments(t.Context())
		if err != nil || len(numbers) == 0 {
			return err
		}
		for _, number := range numbers {
			command := d.OrderctlCommand(t, "parked", "resolve", number, "--note", "paid by bank transfer")
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("orderctl parked resolve %s: %w: %s", number, err, output)
			}
		}
		if err := waitUntilDrained(t.Context(), d.Shards); err != nil {
			return err
		}
	}
	return fmt.Errorf("payments are still parked after %d rounds of orderctl parked resolve", maxRoundCount)
}

// listParkedPayments returns the numbers of the orders that have a parked entry of the payments handler.
func (s shards) listParkedPayments(ctx context.Context) ([]string, error) {
	const query = "SELECT DISTINCT number FROM outbox WHERE handler = 'payments' AND due_at IS NULL"
	var numbers []string
	for _, db := range s {
		rows, err := db.QueryContext(ctx, query)
		if err != nil {
			return nil, err
		}
		for err == nil && rows.Next() {
			var number ordernum.Number
			err = rows.Scan(&number)
			numbers = append(numbers, number.String())
		}
		if err := errors.Join(err, rows.Err(), rows.Close()); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}
