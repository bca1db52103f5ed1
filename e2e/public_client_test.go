package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"iter"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/client"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/examples"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

// newPublicClient returns a public client of d for actor. The URLs in overrides replace those of d.
func newPublicClient(t *testing.T, d *harness.Deployment, overrides client.Config, actor order.Actor) *client.Client {
	t.Helper()
	tokens := config.Tokens{JWTSecret: config.Secret(d.GetSetting("ORDER_JWT_SECRET"))}
	c, err := client.New(client.Config{
		APIURL:         cmp.Or(overrides.APIURL, d.API.URL),
		InternalAPIURL: cmp.Or(overrides.InternalAPIURL, d.InternalAPI.URL),
		TokenSource:    func(context.Context) (string, error) { return auth.SignToken(tokens, actor, time.Hour) },
	})
	require.NoError(t, err)
	return c
}

// newPublicOrderRequest returns the example order with a unique customer, shop and external id.
func newPublicOrderRequest(t *testing.T) (request client.CreateOrderRequest) {
	t.Helper()
	require.NoError(t, json.Unmarshal(examples.OrderJSON, &request))
	request.Customer.ID, request.Shop.ID, request.ExternalID = rand.Text(), rand.Text(), rand.Text()
	return request
}

func TestPublicClient_PlacesOnceAfterLostResponseAndIteratesPages(t *testing.T) {
	t.Parallel()
	d, ctx, request := harness.GetSharedDeployment(t), t.Context(), newPublicOrderRequest(t)
	var attemptCount atomic.Int32
	dropFirstResponse := func(w http.ResponseWriter, r *http.Request, _ []byte, next http.Handler) {
		if attemptCount.Add(1) == 1 {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	}
	proxyURL := harness.Intercept(t, d.API.URL, dropFirstResponse)
	proxy := client.Config{APIURL: proxyURL}
	checkout := newPublicClient(t, d, proxy, order.Actor{Role: order.RoleCheckout, ID: "test"})
	var placedNumbers, listedNumbers []string
	for range 3 {
		placed, err := checkout.PlaceOrder(ctx, rand.Text(), request)
		require.NoError(t, err)
		placedNumbers = append(placedNumbers, placed.Number)
	}
	require.Greater(t, attemptCount.Load(), int32(3))
	require.Equal(t, 3, d.CountRows(t, "SELECT COUNT(*) FROM orders WHERE customer_id = ?", request.Customer.ID))
	d.WaitUntilProcessed(t, placedNumbers...)

	shop := newPublicClient(t, d, client.Config{}, order.Actor{Role: order.RoleShop, ID: request.Shop.ID})
	for summary, err := range shop.IterateShopOrders(ctx, request.Shop.ID, client.ListShopOrdersQuery{Limit: 2}) {
		require.NoError(t, err)
		listedNumbers = append(listedNumbers, summary.Number)
	}
	require.ElementsMatch(t, placedNumbers, listedNumbers)
}

func TestPublicClient_SendsCommandsAndReturnsProblems(t *testing.T) {
	t.Parallel()
	d, ctx, request := harness.GetSharedDeployment(t), t.Context(), newPublicOrderRequest(t)
	checkout := newPublicClient(t, d, client.Config{}, order.Actor{Role: order.RoleCheckout, ID: "test"})
	shop := newPublicClient(t, d, client.Config{}, order.Actor{Role: order.RoleShop, ID: request.Shop.ID})
	courier := newPublicClient(t, d, client.Config{}, order.Actor{Role: order.RoleDelivery, ID: "r-1"})
	placed, err := checkout.PlaceOrder(ctx, rand.Text(), request)
	require.NoError(t, err)

	_, err = shop.IfVersion(placed.Version+100).AcceptOrder(ctx, placed.Number, client.AcceptRequest{})
	require.Equal(t, "stale_version", client.GetProblem(err).Code)
	_, err = shop.AcceptOrder(ctx, placed.Number, client.AcceptRequest{PrepMinutes: 20})
	require.NoError(t, err)
	_, err = shop.RefundOrder(ctx, placed.Number, "k-1", client.RefundRequest{Amount: 1000, Reason: "other"})
	require.NoError(t, err)
	progress, err := courier.DispatchOrder(ctx, placed.Number)
	require.NoError(t, err)
	require.Equal(t, api.StatusDispatched, progress.Status)

	latest, err := shop.GetOrder(ctx, placed.Number, client.GetOrderQuery{MinVersion: progress.Version})
	require.NoError(t, err)
	require.EqualValues(t, 1000, latest.Refunded)
	first, err := shop.GetOrderFromShard(ctx, placed.Number, client.GetOrderFromShardQuery{Version: placed.Version})
	require.NoError(t, err)
	require.Equal(t, api.StatusPlaced, first.Status)

	matches, err := checkout.GetOrders(ctx, client.GetOrdersQuery{ExternalID: request.ExternalID})
	require.NoError(t, err)
	require.Len(t, matches.Orders, 1)
	require.Equal(t, placed.Number, matches.Orders[0].Number)

	_, err = courier.CompleteOrder(ctx, placed.Number)
	require.NoError(t, err)
	d.WaitUntilProcessed(t, placed.Number)
	sales, err := shop.GetShopSales(ctx, request.Shop.ID, client.GetShopSalesQuery{
		From: time.Now().AddDate(0, 0, -2).Format(time.DateOnly), To: time.Now().AddDate(0, 0, 2).Format(time.DateOnly),
	})
	require.NoError(t, err)
	require.Len(t, sales.Days, 1)
	require.EqualValues(t, placed.Total-1000, sales.Days[0].Net)

	request.Lines[0].Quantity = 0
	_, err = checkout.PlaceOrder(ctx, rand.Text(), request)
	require.Equal(t, "invalid_field", client.GetProblem(err).Code)
	require.Equal(t, "/lines/0/quantity", client.GetProblem(err).Errors[0].Pointer)
}

func TestPublicClient_FollowsStreamAcrossReconnection(t *testing.T) {
	t.Parallel()
	d, request := harness.GetSharedDeployment(t), newPublicOrderRequest(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	disconnectFuncs := make(chan context.CancelFunc, 100)
	recordConnection := func(w http.ResponseWriter, r *http.Request, _ []byte, next http.Handler) {
		connectionContext, disconnect := context.WithCancel(r.Context())
		disconnectFuncs <- disconnect
		next.ServeHTTP(w, r.WithContext(connectionContext))
	}
	proxy := client.Config{InternalAPIURL: harness.Intercept(t, d.InternalAPI.URL, recordConnection)}
	shop := newPublicClient(t, d, proxy, order.Actor{Role: order.RoleShop, ID: request.Shop.ID})
	checkout := newPublicClient(t, d, client.Config{}, order.Actor{Role: order.RoleCheckout, ID: "test"})
	nextEvent, stop := iter.Pull2(shop.FollowShopOrders(ctx, request.Shop.ID))
	defer stop()
	waitForEvent := func(eventType client.StreamEventType) client.StreamEvent {
		for {
			event, err, _ := nextEvent()
			require.NoError(t, err)
			if event.Type == eventType {
				return event
			}
		}
	}

	waitForEvent(client.StreamReady)
	placed, err := checkout.PlaceOrder(ctx, rand.Text(), request)
	require.NoError(t, err)
	require.Equal(t, placed.Number, waitForEvent(client.StreamOrder).Order.Number)

	for len(disconnectFuncs) > 0 {
		(<-disconnectFuncs)()
	}
	waitForEvent(client.StreamDisconnected) // The client does not reconnect before the next call of nextEvent.
	_, err = shop.CancelOrder(ctx, placed.Number, client.CancelRequest{Reason: "sold_out"})
	require.NoError(t, err)
	d.WaitUntilProcessed(t, placed.Number)
	require.Equal(t, []string{placed.Number}, waitForEvent(client.StreamReady).EndedNumbers)
}
