package stream

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

var (
	shopActor     = order.Actor{Role: order.RoleShop, ID: "s-1"}
	customerActor = order.Actor{Role: order.RoleCustomer, ID: "c-1"}
)

type fixture struct {
	*Hub
	t     *testing.T
	uri   string
	model *readmodel.Model
}

func newFixture(t *testing.T, limits Limits) fixture {
	t.Parallel()
	uri := stacktest.CreateMongoDatabase(t)
	model := readmodeltest.Open(t, uri)
	return fixture{NewHub(t.Context(), readmodel.NewReader(model), limits), t, uri, model}
}

func (f fixture) mustSubscribe(owner order.Actor) *subscriber {
	s, err := f.subscribe(f.t.Context(), owner, owner)
	require.NoError(f.t, err)
	return s
}

func (f fixture) waitForChange(s *subscriber) (change readmodel.Change) {
	polltest.WaitUntil(f.t, "a change", func() (found bool) {
		change, found = f.takeChange(s)
		return found
	})
	return change
}

func TestHub_LimitsSubscribersAndClosesUnusedChangeStream(t *testing.T) {
	f := newFixture(t, Limits{SubscriberCount: 2, CallerSubscriberCount: 1})
	shop := f.mustSubscribe(shopActor)
	_, err := f.subscribe(t.Context(), shopActor, shopActor)
	require.Equal(t, httpserver.CodeRateLimited, order.GetErrorCode(err))
	customer := f.mustSubscribe(customerActor)
	_, err = f.subscribe(t.Context(), shopActor, readmodeltest.Support)
	require.Equal(t, order.CodeOverloaded, order.GetErrorCode(err))

	require.Same(t, shop.watcher, customer.watcher)
	f.unsubscribe(shop)
	require.NoError(t, customer.watcher.ctx.Err())
	f.unsubscribe(customer)
	require.Error(t, customer.watcher.ctx.Err())
	require.Empty(t, f.countsByCaller)

	shop = f.mustSubscribe(shopActor)
	readmodeltest.Write(t, f.model, readmodeltest.NewOrder(1))
	require.Equal(t, readmodeltest.NewNumber(1), f.waitForChange(shop).Number)
}

func TestHub_EndsOnlySlowSubscriber(t *testing.T) {
	for name, queueLimits := range map[string]Limits{
		"SubscriberBytes": {SubscriberBytes: 2000, TotalBytes: 1 << 20},
		"TotalBytes":      {SubscriberBytes: 1 << 20, TotalBytes: 2000},
	} {
		t.Run(name, func(t *testing.T) {
			queueLimits.SubscriberCount, queueLimits.CallerSubscriberCount = 2, 2
			f := newFixture(t, queueLimits)
			slow, fast := f.mustSubscribe(shopActor), f.mustSubscribe(shopActor)
			for sequence := range 5 {
				readmodeltest.Write(t, f.model, readmodeltest.NewOrder(sequence))
				require.Equal(t, readmodeltest.NewNumber(sequence), f.waitForChange(fast).Number)
			}
			require.ErrorIs(t, context.Cause(slow.ctx), errQueueFull)
			require.NoError(t, fast.ctx.Err())
			require.Zero(t, f.totalQueuedBytes)
		})
	}
}

func TestHub_EndsSubscribersWhenDatabaseIsDropped(t *testing.T) {
	f := newFixture(t, DefaultLimits)
	shop := f.mustSubscribe(shopActor)
	client, err := mongo.Connect(options.Client().ApplyURI(f.uri))
	require.NoError(t, err)
	defer func() { require.NoError(t, client.Disconnect(t.Context())) }()
	parsed, err := connstring.Parse(f.uri)
	require.NoError(t, err)
	require.NoError(t, client.Database(parsed.Database).Drop(t.Context()))
	polltest.WaitUntil(t, "the subscription to end", func() bool { return shop.ctx.Err() != nil })
	require.ErrorIs(t, context.Cause(shop.ctx), readmodel.ErrUnavailable)
}
