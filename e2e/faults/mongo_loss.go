package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding/ordernum"
)

// sentinelOrder is an order whose document is written and then lost, while its outbox holds no entry to rewrite it.
type sentinelOrder struct {
	number, customerID string
}

// dropMongoDatabase drops the read model's database while the services run.
func (c faultCatalog) dropMongoDatabase() fault {
	return c.newMongoLoss("empty MongoDB", func(t testing.TB) func() error {
		return func() error {
			// The first attempt may use a connection to a server that an earlier fault has killed.
			return retryUntilSuccess(t.Context(), func() error { return c.Documents.Database().Drop(t.Context()) })
		}
	})
}

// restoreMongoBackup copies MongoDB's data directory, lets more orders be written, and restarts MongoDB on the copy.
func (c faultCatalog) restoreMongoBackup() fault {
	dataDirectory := filepath.Join(c.servers.Dir, "data", stack.MongoDB)
	backupDirectory := dataDirectory + ".backup"
	runOffline := func(ctx context.Context, action func() error) error {
		if err := c.servers.Kill(ctx, stack.MongoDB); err != nil {
			return err
		}
		return errors.Join(action(), c.servers.Start(ctx, stack.MongoDB))
	}
	return c.newMongoLoss("restore MongoDB", func(t testing.TB) func() error {
		copyData := func() error { return os.CopyFS(backupDirectory, os.DirFS(dataDirectory)) }
		require.NoError(t, runOffline(t.Context(), copyData))
		return func() error {
			return runOffline(t.Context(), func() error {
				return errors.Join(os.RemoveAll(dataDirectory), os.Rename(backupDirectory, dataDirectory))
			})
		}
	})
}

// newMongoLoss returns a fault that calls prepare, waits for a new order's document, and calls loseData.
// It lasts until that order can be read again, and fails if a read meanwhile denies that the order exists.
func (c faultCatalog) newMongoLoss(name string, prepare func(testing.TB) (loseData func() error)) fault {
	// An order-internal-api that starts on an older copy cannot detect the loss, so it is not killed meanwhile.
	targets := []string{stack.MongoDB, c.InternalAPI.Name}
	return fault{name: name, targets: targets, inject: func(t testing.TB) func() error {
		loseData := prepare(t)
		sentinel := c.waitForSentinelOrder(t)
		require.NoError(t, c.waitUntilReadable(t.Context(), sentinel))
		require.NoError(t, loseData())
		require.NoError(t, c.waitUntilReadable(t.Context(), sentinel), "after the loss")
		return func() error { return nil }
	}}
}

// waitForSentinelOrder returns an order that was created after the call, and has no pending read model entry.
func (c faultCatalog) waitForSentinelOrder(t testing.TB) sentinelOrder {
	lastNumber := c.readLastNumber(t)
	var number ordernum.Number
	var customerID string
	require.NoError(t, retryUntilSuccess(t.Context(), func() error {
		return c.Shards[0].QueryRowContext(t.Context(), `SELECT number, customer_id FROM orders o WHERE number > ?
			AND NOT EXISTS (SELECT 1 FROM outbox WHERE number = o.number AND handler = 'readmodel') LIMIT 1`,
			lastNumber).Scan(&number, &customerID)
	}))
	time.Sleep(50 * time.Millisecond) // Lets order-internal-api's cached checkpoint expire.
	return sentinelOrder{number.String(), customerID}
}

// waitUntilReadable polls order-internal-api until it serves the order both by number and in its customer's list.
// It returns an error for any response that is neither correct nor retryable.
func (c faultCatalog) waitUntilReadable(ctx context.Context, sentinel sentinelOrder) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	reader := c.As(order.RoleReader, "faults")
	isSentinel := func(o api.Order) bool { return o.Number == sentinel.number }
	_, err := client.Retry(ctx, func() (api.Order, error) {
		page, err := reader.ListCustomerOrders(ctx, sentinel.customerID, client.Filter{})
		if err != nil {
			return api.Order{}, err
		}
		if page.NextCursor == "" && !slices.ContainsFunc(page.Orders, isSentinel) {
			return api.Order{}, fmt.Errorf("a 200 response lists no order %s for its customer", sentinel.number)
		}
		return reader.ReadDocument(ctx, sentinel.number, 0)
	})
	return err
}
