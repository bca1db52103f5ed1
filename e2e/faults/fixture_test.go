package faults

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
	"github.com/jumun/jumun/internal/polltest"
)

// fixture is a deployment on the shared servers. A test simulates a server's outage by impairing the links to it.
type fixture struct {
	*harness.Deployment
	*network
	generator *load.Generator
}

// keyedOrder is an order request with its idempotency key and the resulting order number.
type keyedOrder struct {
	key, number string
	details     orderapi.CreateOrderRequest
}

// newFixture creates a deployment and its links without starting a process.
func newFixture(t *testing.T, options harness.Options) *fixture {
	t.Helper()
	options.Settings = append(options.Settings, "ORDER_REPUBLISH_AFTER=1s")
	d := harness.New(t, options)
	return &fixture{d, newNetwork(t, d), load.NewGenerator(1, load.Shape{})}
}

// requireSuccessWithRetry retries call on retryable errors and returns its result. It fails the test on any other
// error, or after polltest.WaitTimeout.
func requireSuccessWithRetry[T any](t *testing.T, call func(context.Context) (T, error)) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), polltest.WaitTimeout)
	defer cancel()
	result, err := client.Retry(ctx, func() (T, error) { return call(ctx) })
	require.NoError(t, err)
	return result
}

func (f *fixture) newCheckoutSession() client.Session { return f.As(order.RoleCheckout, "test") }

// placeCashOrder places a generated order that is paid on delivery.
func (f *fixture) placeCashOrder(t *testing.T) keyedOrder {
	t.Helper()
	return f.placeOrder(t, f.generator.GenerateOnDeliveryOrder())
}

func (f *fixture) placeOrder(t *testing.T, details orderapi.CreateOrderRequest) keyedOrder {
	t.Helper()
	key := requireSuccessWithRetry(t, func(ctx context.Context) (string, error) {
		return f.newCheckoutSession().GenerateIdempotencyKey(ctx, details.Customer.ID)
	})
	response := requireSuccessWithRetry(t, func(ctx context.Context) (client.Response, error) {
		return f.newCheckoutSession().PlaceOrder(ctx, key, details)
	})
	return keyedOrder{key, response.Number, details}
}

// requireDelivered waits until the outbox is empty, and checks that each order has a document and one notification.
func (f *fixture) requireDelivered(t *testing.T, keyedOrders ...keyedOrder) {
	t.Helper()
	f.WaitUntilProcessed(t)
	for _, keyed := range keyedOrders {
		require.Equal(t, api.Won(orderrequest.ToDetails(keyed.details).GetTotal()), f.getDocument(t, keyed).Total)
		require.Len(t, f.GetLedger(t, keyed.number).Notifications, 1)
	}
}

func (f *fixture) getDocument(t *testing.T, keyed keyedOrder) api.Order {
	t.Helper()
	return requireSuccessWithRetry(t, func(ctx context.Context) (api.Order, error) {
		return f.As(order.RoleReader, "test").ReadDocument(ctx, keyed.number, 0)
	})
}

// impairLinks applies impairment to links until restore is called or the test ends.
func impairLinks(t *testing.T, impairment func(*link) func() error, links ...*link) (restore func()) {
	var restores []func() error
	for _, l := range links {
		restores = append(restores, impairment(l))
	}
	restore = sync.OnceFunc(func() {
		for _, restore := range restores {
			require.NoError(t, restore())
		}
	})
	t.Cleanup(restore)
	return restore
}

func requireUnavailable(t *testing.T, err error) {
	t.Helper()
	problem := client.GetProblem(err)
	require.Equal(t, http.StatusServiceUnavailable, problem.Status, "%v", err)
	require.Positive(t, problem.RetryAfter)
}
