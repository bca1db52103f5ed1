package saga_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
)

// fixture holds one stored order that is paid by card. It is also the order's saga.Provider.
type fixture struct {
	t      *testing.T
	stores *audittest.Fixture
	number order.Number
	config saga.Config

	isUnavailable bool
	respond       func() (order.ProviderResult, error)
	requests      []order.ProviderRequest
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	stores := audittest.New(t)
	o, err := stores.Create(readmodeltest.WithCardPayment("pay-1"))
	require.NoError(t, err)
	f := &fixture{t: t, stores: stores, number: o.Number}
	f.setResponse(order.ProviderResult{}, nil)
	f.config = saga.Config{
		Store: stores.Orders, Cluster: stores.Cluster, Policy: stores.Policy,
		Provider: f, IsConfigured: true, LeaseDuration: time.Minute,
	}
	return f
}

func (f *fixture) IsUnavailable() bool { return f.isUnavailable }

func (f *fixture) Send(_ context.Context, _ *order.Order, request order.ProviderRequest) (order.ProviderResult, error) {
	f.requests = append(f.requests, request)
	return f.respond()
}

func (f *fixture) setResponse(result order.ProviderResult, err error) {
	f.respond = func() (order.ProviderResult, error) { return result, err }
}

func (f *fixture) getOrder() *order.Order {
	o, err := f.stores.Orders.Get(f.t.Context(), f.number)
	require.NoError(f.t, err)
	return o
}

// handleJob runs a new Driver on the current version of the order.
func (f *fixture) handleJob(wasParked bool) error {
	entry := outbox.Entry{EventRef: order.EventRef{Number: f.number, Version: 1}, Handler: outbox.Payments}
	job := orderstore.Job{Entry: entry, Order: f.getOrder(), WasParked: wasParked}
	return saga.NewDriver(f.config).Handle(f.t.Context(), []orderstore.Job{job})[0]
}

func TestDriver_StoresRequestBeforeSendingAndResultAfter(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var pendingRequests []order.ProviderRequest
	var concurrentErr error
	f.respond = func() (order.ProviderResult, error) {
		pendingRequests = f.getOrder().PendingRequests
		concurrentErr = f.handleJob(false)
		return order.ProviderResult{}, nil
	}
	require.NoError(t, f.handleJob(false))
	require.Len(t, pendingRequests, 1)
	require.Equal(t, f.requests[0].Key, pendingRequests[0].Key)
	require.ErrorIs(t, concurrentErr, order.ErrLeased)
	require.Equal(t, order.Placed, f.getOrder().Status)
	require.Empty(t, f.getOrder().PendingRequests)

	require.NoError(t, f.handleJob(false))
	require.Len(t, f.requests, 1, "a duplicate job sends nothing")
}

func TestDriver_RetriesUnknownOutcomeWithSameKey(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.setResponse(order.ProviderResult{}, io.EOF)
	err := f.handleJob(false)
	require.ErrorIs(t, err, io.EOF)
	require.False(t, outbox.IsEntryError(err), "a first attempt is evidence of an outage")

	f.respond = func() (order.ProviderResult, error) { panic("bug in the provider") }
	err = f.handleJob(false)
	require.ErrorIs(t, err, process.ErrPanic)
	require.True(t, outbox.IsEntryError(err))

	f.setResponse(order.ProviderResult{}, nil)
	require.NoError(t, f.handleJob(false))
	require.Len(t, f.requests, 3)
	for i, request := range f.requests {
		require.Equal(t, f.requests[0].GetIdempotencyKey(), request.GetIdempotencyKey())
		require.Equal(t, i > 0, request.IsRetry)
	}
}

func TestDriver_StoresNoRequestWhileProviderIsUnusable(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.isUnavailable = true
	require.ErrorIs(t, f.handleJob(false), provider.ErrCircuitOpen)
	f.config.IsConfigured = false
	require.EqualError(t, f.handleJob(false), "ORDER_PAYMENTS_URL is not set")
	require.Empty(t, f.requests)
	require.Empty(t, f.getOrder().PendingRequests)
}

func TestDriver_RepeatsRejectedRefundOnlyOnOperatorRetry(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	require.NoError(t, f.handleJob(false))
	_, err := f.stores.Orders.Update(t.Context(), f.number, func(o *order.Order, now time.Time) error {
		o.Expire(now.Add(time.Hour), f.stores.Policy, false) // The shop did not accept, so a refund is due.
		return nil
	})
	require.NoError(t, err)
	f.requests = nil
	f.setResponse(order.ProviderResult{RejectionCode: "DECLINED"}, nil)

	for range 2 {
		require.True(t, outbox.IsPermanent(f.handleJob(false)))
		require.Len(t, f.requests, 1)
	}
	require.True(t, outbox.IsPermanent(f.handleJob(true)))
	require.Len(t, f.requests, 2)
}
