package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/internal/streamtest"
)

func (f *fixture) openStream(owner order.Actor, token string) *streamtest.Stream {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), polltest.WaitTimeout)
	f.t.Cleanup(cancel)
	stream, err := streamtest.Open(ctx, f.url+getListPath(owner)+"/stream", "Bearer "+token)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = stream.Body.Close() })
	return stream
}

// subscribe opens the stream of owner, and requires that it starts with the orders of expectedSequences.
func (f *fixture) subscribe(owner, viewer order.Actor, expectedSequences ...int) *streamtest.Stream {
	f.t.Helper()
	stream := f.openStream(owner, f.signToken(viewer))
	orders, err := stream.ReadOpenOrders()
	require.NoError(f.t, err)
	require.Len(f.t, orders, len(expectedSequences))
	for i, sequence := range expectedSequences {
		require.Equal(f.t, readmodeltest.NewNumber(sequence).String(), orders[i].Number)
	}
	return stream
}

func requireNextOrder(t *testing.T, stream *streamtest.Stream, expected *order.Order) *api.Order {
	t.Helper()
	actual, err := stream.ReadOrder()
	require.NoError(t, err)
	require.Equal(t, expected.Number.String(), actual.Number)
	require.Equal(t, expected.Version, actual.Version)
	return actual
}

func TestStream_SendsOpenOrdersAndThenChangesInViewOfRole(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	placed, pending := readmodeltest.NewOrder(1), readmodeltest.NewOrder(2, readmodeltest.WithCardPayment("pay-1"))
	f.writeOrders(placed, pending, readmodeltest.AppendEvent(readmodeltest.NewOrder(3), order.EventCancelled))
	shopStream, customerStream := f.subscribe(shopActor, shopActor, 1), f.subscribe(customerActor, customerActor, 1, 2)
	supportStream := f.subscribe(shopActor, supportActor, 1, 2)

	f.writeOrders(readmodeltest.NewOrder(4, readmodeltest.WithOwners("c-2", "s-2")))
	unpaid := readmodeltest.NewOrder(5, readmodeltest.WithCardPayment("pay-2"))
	f.writeOrders(unpaid)
	require.Empty(t, requireNextOrder(t, customerStream, unpaid).Payments[0].PaymentKey)
	require.Equal(t, "pay-2", requireNextOrder(t, supportStream, unpaid).Payments[0].PaymentKey)

	for _, changed := range []*order.Order{
		readmodeltest.AppendEvent(pending, order.EventPlaced), readmodeltest.AppendEvent(placed, order.EventCancelled),
	} {
		f.writeOrders(changed)
		require.Empty(t, requireNextOrder(t, shopStream, changed).Payments[0].PaymentKey)
		requireNextOrder(t, customerStream, changed)
	}
}

func TestStream_EndsWhenTokenExpires(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	polltest.WaitUntil(t, "a stream to start before its token expires", func() bool {
		token, err := auth.SignToken(f.cfg.Tokens, shopActor, 2*time.Second)
		require.NoError(t, err)
		stream := f.openStream(shopActor, token)
		if _, err := stream.ReadOpenOrders(); err != nil {
			return false
		}
		_, err = stream.ReadOrder()
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, http.StatusUnauthorized, f.openStream(shopActor, token).StatusCode)
		return true
	})
}

func TestStream_AnswersHeadWithoutWaiting(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodHead, getListPath(shopActor)+"/stream", nil)
	request.Header.Set("Authorization", "Bearer "+f.signToken(shopActor))
	response := httptest.NewRecorder()
	f.server.ServeHTTP(response, request)
	require.Equal(t, "text/event-stream", response.Header().Get("Content-Type"))
}

func TestStream_IsRefusedOnStandaloneServer(t *testing.T) {
	t.Parallel()
	uri := stacktest.StartStandaloneMongod(t)
	model := readmodeltest.Open(t, uri)
	require.NoError(t, model.CreateMarker(t.Context(), readmodel.NewMarker("test", 1)))
	f := newFixtureWithModel(t, model, "ORDER_MONGO_URI="+uri)
	response := f.sendGet(shopActor, getListPath(shopActor)+"/stream")
	require.Equal(t, http.StatusNotImplemented, response.status)
	require.Contains(t, string(response.body), "streams need a replica set")
	require.Equal(t, http.StatusOK, f.sendGet(shopActor, getListPath(shopActor)).status)
}
