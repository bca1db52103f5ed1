package faults

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
	"github.com/jumun/jumun/internal/polltest"
)

func TestShard_OutageAffectsOnlyItsOrders(t *testing.T) {
	t.Parallel()
	f := newFixture(t, harness.Options{Shards: 2})
	f.StartAll(t)
	getShardIndex := func(keyed keyedOrder) int {
		index, err := shards(f.Shards).getShardIndex(keyed.number)
		require.NoError(t, err)
		return index
	}

	for name, impairment := range map[string]func(*link) func() error{
		"Disconnected": (*link).disconnect, "Stalled": (*link).stallTraffic,
	} {
		t.Run(name, func(t *testing.T) {
			var affectedOrder keyedOrder
			polltest.WaitUntil(t, "an order on shard 0", func() bool {
				affectedOrder = f.placeCashOrder(t)
				return getShardIndex(affectedOrder) == 0
			})
			restore := impairLinks(t, impairment, f.listShardLinks(0)...)

			// A request that waited for the shard would take its full timeout of 5 seconds.
			polltest.WaitUntil(t, "the shard's requests to fail fast", func() bool {
				startTime := time.Now()
				_, placeErr := f.newCheckoutSession().PlaceOrder(t.Context(), affectedOrder.key, affectedOrder.details)
				_, acceptErr := f.As(order.RoleShop, affectedOrder.details.Shop.ID).AcceptOrder(t.Context(),
					affectedOrder.number, 0)
				_, readErr := f.newCheckoutSession().GetOrder(t.Context(), affectedOrder.number)
				requireUnavailable(t, placeErr)
				requireUnavailable(t, acceptErr)
				requireUnavailable(t, readErr)
				return time.Since(startTime) < time.Second
			})

			var last keyedOrder
			for range 20 {
				last = f.placeCashOrder(t)
				require.Equal(t, 1, getShardIndex(last))
			}
			f.WaitUntilProcessed(t, last.number)
			require.Equal(t, api.StatusPlaced, f.getDocument(t, last).Status)

			restore()
			replay := requireSuccessWithRetry(t, func(ctx context.Context) (client.Response, error) {
				return f.newCheckoutSession().PlaceOrder(ctx, affectedOrder.key, affectedOrder.details)
			})
			require.Equal(t, affectedOrder.number, replay.Number)
			require.Equal(t, 1, replay.Version, "the rejected request must have no effect")
			f.requireDelivered(t, affectedOrder)
		})
	}
}

func TestServices_RecoverFromOutages(t *testing.T) {
	t.Parallel()
	f := newFixture(t, harness.Options{Shards: 2})
	toMySQL := slices.Concat(f.listShardLinks(0), f.listShardLinks(1))
	toMongo, toSQS := slices.Collect(maps.Values(f.toMongo)), slices.Collect(maps.Values(f.toSQS))

	require.True(t, t.Run("StartsWhileServersAreDown", func(t *testing.T) {
		services := []*harness.Process{f.API, f.InternalAPI, f.Processor}
		restore := impairLinks(t, (*link).disconnect, slices.Concat(toMySQL, toMongo, toSQS)...)
		harness.StartEach(t, services...)
		for _, service := range services {
			status, _ := service.Get(t, "/readyz")
			require.Equal(t, http.StatusServiceUnavailable, status, service.Name)
		}
		_, err := f.newCheckoutSession().PlaceOrder(t.Context(), f.generator.GenerateKey(),
			f.generator.GenerateOnDeliveryOrder())
		requireUnavailable(t, err)

		restore()
		f.Sandbox.Start(t)
		for _, service := range services {
			service.WaitUntilReady(t)
		}
		f.requireDelivered(t, f.placeCashOrder(t))
	}))

	t.Run("AcceptsOrdersWithoutSQS", func(t *testing.T) {
		restore := impairLinks(t, (*link).disconnect, toSQS...)
		keyed := f.placeCashOrder(t)
		polltest.WaitUntil(t, "the event to be overdue", func() bool {
			return f.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE owed_since < NOW(3) - INTERVAL 1 SECOND") > 0
		})
		restore()
		f.requireDelivered(t, keyed)
	})

	t.Run("ChargesAndNotifiesWithoutMongoDB", func(t *testing.T) {
		restore := impairLinks(t, (*link).disconnect, toMongo...)
		details := f.generator.GenerateOnDeliveryOrder()
		checkoutID := f.generator.GenerateKey()
		payment := api.Payment{
			Method:         api.PaymentMethodCard,
			Amount:         api.Won(orderrequest.ToDetails(details).GetTotal()),
			PaymentKey:     checkoutID,
			GatewayOrderID: checkoutID,
		}
		details.Payments, details.CashReceipt = []api.Payment{payment}, nil
		keyed := f.placeOrder(t, details)
		f.WaitUntilOutboxEmpty(t, "handler <> 'readmodel'")
		require.EqualValues(t, api.Won(orderrequest.ToDetails(details).GetTotal()), f.GetLedger(t, checkoutID).Charged)
		require.Len(t, f.GetLedger(t, keyed.number).Notifications, 1)
		_, err := f.As(order.RoleReader, "test").ReadDocument(t.Context(), keyed.number, 0)
		requireUnavailable(t, err)
		restore()
		f.requireDelivered(t, keyed)
	})

	t.Run("UpdatesReadModelWithoutProviders", func(t *testing.T) {
		f.SetFaults(t, sandbox.Faults{Notifications: sandbox.Down})
		keyed := f.placeCashOrder(t)
		f.WaitUntilOutboxEmpty(t, "handler = 'readmodel'")
		require.Equal(t, api.StatusPlaced, f.getDocument(t, keyed).Status)
		require.Empty(t, f.GetLedger(t, keyed.number).Notifications)
		f.SetFaults(t, sandbox.NewHealthyFaults())
		f.requireDelivered(t, keyed)
	})

	t.Run("AcceptsOrdersWithoutProcessor", func(t *testing.T) {
		f.Processor.Kill(t)
		keyed := f.placeCashOrder(t)
		f.Processor.Start(t)
		f.requireDelivered(t, keyed)
	})

	t.Run("ServesHistoryWithoutMySQL", func(t *testing.T) {
		keyed := f.placeCashOrder(t)
		f.requireDelivered(t, keyed)
		impairLinks(t, (*link).disconnect, toMySQL...)
		_, err := f.newCheckoutSession().GetOrder(t.Context(), keyed.number)
		requireUnavailable(t, err)

		require.Equal(t, api.StatusPlaced, f.getDocument(t, keyed).Status)
		page := requireSuccessWithRetry(t, func(ctx context.Context) (client.Page, error) {
			return f.As(order.RoleCustomer, keyed.details.Customer.ID).ListCustomerOrders(ctx,
				keyed.details.Customer.ID, client.Filter{})
		})
		require.NotEmpty(t, page.Orders)
		require.Equal(t, keyed.number, page.Orders[0].Number)
	})
}
