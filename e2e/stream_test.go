package e2e

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/streamtest"
)

// streamFollower keeps the open orders of one customer or shop, as an app would: it reconnects until the test ends.
type streamFollower struct {
	owner order.Actor

	mutex sync.Mutex
	// openVersions maps the number of each open order to its version. It is nil between a connection's start and its
	// event ready.
	openVersions    map[string]int
	connectionCount int
}

func (f fixture) followStream(owner order.Actor) *streamFollower {
	follower := &streamFollower{owner: owner}
	url := f.InternalAPI.URL + "/v1/" + string(owner.Role) + "s/" + owner.ID + "/orders/stream"
	token := f.newBearerToken(owner, time.Hour)
	var running sync.WaitGroup
	f.t.Cleanup(running.Wait)
	running.Go(func() {
		for process.Sleep(f.t.Context(), 50*time.Millisecond) {
			if stream, err := streamtest.Open(f.t.Context(), url, token); err == nil {
				follower.readStream(f.t, stream)
				_ = stream.Body.Close()
			}
		}
	})
	return follower
}

// readStream applies the events of one connection, and fails the test for an order that the owner may not see.
func (s *streamFollower) readStream(t *testing.T, stream *streamtest.Stream) {
	openVersions, sentVersions := map[string]int{}, map[string]int{}
	for {
		o, err := stream.ReadOrder()
		s.mutex.Lock()
		switch {
		case err != nil:
			s.openVersions = nil
		case o == nil:
			s.openVersions = openVersions
			s.connectionCount++
		default:
			assert.Equal(t, s.owner, getActor(s.owner.Role, *o))
			assert.True(t, s.owner.Role == order.RoleCustomer || hasEvent(*o, "order.placed"), o.Status)
			assert.Empty(t, o.Payments[0].PaymentKey)
			assert.GreaterOrEqual(t, o.Version, sentVersions[o.Number])
			openVersions[o.Number], sentVersions[o.Number] = o.Version, o.Version
			if order.Status(o.Status).HasEnded() {
				delete(openVersions, o.Number)
			}
		}
		s.mutex.Unlock()
		if err != nil {
			return
		}
	}
}

func (s *streamFollower) getState() (openVersions map[string]int, connectionCount int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.openVersions), s.connectionCount
}

// streamLoad places and advances orders of two customers at two shops.
type streamLoad struct {
	fixture
	random *rand.Rand
	orders []api.Order
}

func (l *streamLoad) runStep() {
	var cart orderapi.CreateOrderRequest
	switch l.random.IntN(5) {
	case 0:
		cart = newCashCart()
	case 1:
		cart = newCart(newCardPayment(sandbox.PrefixDeclined, 10_000))
	case 2:
		cart = newCashCart()
		cart.Fulfillment.ScheduledFor = new(time.Now().Add(48 * time.Hour))
	default:
		cart = newCart(newCardPayment("", 10_000))
	}
	cart.Customer.ID = lo.Ternary(l.random.IntN(3) > 0, "c-1", "c-2")
	cart.Shop.ID = lo.Ternary(l.random.IntN(3) > 0, "s-1", "s-2")
	l.orders = append(l.orders, l.placeOrder(cart))
	for _, transition := range []string{"accept", "complete"} {
		// The order may be in a status that refuses it.
		l.sendRequest(newTransitionRequest(supportActor, l.orders[l.random.IntN(len(l.orders))], transition))
	}
}

// runDuring runs steps before, during and after action, which runs concurrently.
func (l *streamLoad) runDuring(action func()) {
	runSteps := func() {
		for range 10 {
			l.runStep()
		}
	}
	runSteps()
	actionCtx, finishAction := context.WithCancel(l.t.Context())
	go func() {
		defer finishAction()
		action()
	}()
	for process.Sleep(actionCtx, 100*time.Millisecond) {
		l.runStep()
	}
	runSteps()
}

// requireCurrent waits until each follower has exactly its open orders, at the versions that the shards have.
func (l *streamLoad) requireCurrent(followers ...*streamFollower) {
	l.t.Helper()
	for _, follower := range followers {
		var expected, actual map[string]int
		polltest.PollUntil(func() bool {
			expected = map[string]int{}
			for _, o := range l.orders {
				response := l.sendRequest(newGetRequest(follower.owner, o, ""))
				if response.status == http.StatusOK && !order.Status(response.order.Status).HasEnded() {
					expected[o.Number] = response.order.Version
				}
			}
			actual, _ = follower.getState()
			return maps.Equal(expected, actual)
		})
		require.NotEmpty(l.t, expected)
		require.Equal(l.t, expected, actual, follower.owner)
	}
}

func TestStream_HasEveryOpenOrderAfterEachFault(t *testing.T) {
	t.Parallel()
	mongoURI, mongoServers := stacktest.StartMongoReplicaSet(t)
	d := harness.New(t, harness.Options{Shards: 1, Settings: []string{"ORDER_MONGO_URI=" + mongoURI}})
	f := fixture{d, t, d.API}
	// Confirmations wait while this is locked, so that older orders are placed after newer ones.
	var paymentDelay sync.RWMutex
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		paymentDelay.RLock()
		defer paymentDelay.RUnlock()
		gateway.ServeHTTP(w, r)
	})
	f.StartAll(t)
	shop := f.followStream(order.Actor{Role: order.RoleShop, ID: "s-1"})
	customer := f.followStream(order.Actor{Role: order.RoleCustomer, ID: "c-1"})
	load := &streamLoad{fixture: f, random: rand.New(rand.NewPCG(1, 2))}

	func() {
		paymentDelay.Lock()
		defer paymentDelay.Unlock()
		load.runDuring(func() {})
		load.requireCurrent(shop, customer)
	}()
	load.requireCurrent(shop, customer)

	_, connectionCount := shop.getState()
	f.InternalAPI.Kill(t)
	load.runDuring(func() { f.InternalAPI.Start(t) })
	load.requireCurrent(shop, customer)
	_, newConnectionCount := shop.getState()
	require.Greater(t, newConnectionCount, connectionCount)

	load.runDuring(func() { assert.NoError(t, mongoServers.Kill(t.Context(), "mongo-0")) })
	load.requireCurrent(shop, customer)
}
