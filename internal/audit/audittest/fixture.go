// Package audittest gives tests shards and a read model with no processor, and helpers that corrupt them.
package audittest

import (
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/sharding"
)

// Fixture is a deployment of two shards that lasts as long as its test.
type Fixture struct {
	audit.Deployment
	// Environ holds the NAME=value pairs that locate it.
	Environ []string
	// Collection holds the documents.
	Collection *mongo.Collection

	t        testing.TB
	keyCount atomic.Int64
}

// New creates an empty deployment, with any further NAME=value settings.
func New(t testing.TB, environ ...string) *Fixture {
	t.Helper()
	uri := stacktest.CreateMongoDatabase(t)
	f := &Fixture{t: t}
	f.Environ = slices.Concat(environ,
		[]string{"ORDER_SHARDS=" + strings.Join(stacktest.CreateShards(t, 2), ","), "ORDER_MONGO_URI=" + uri})
	cfg, err := config.Load[config.Store](f.Environ)
	require.NoError(t, err)
	require.NoError(t, sharding.Migrate(t.Context(), cfg.Shards, cfg.Zone))
	f.Storage, err = storage.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	f.Documents = readmodeltest.Open(t, uri)

	client, err := mongo.Connect(options.Client().ApplyURI(uri))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Disconnect(t.Context()) }) // The context has ended, so it waits for nothing.
	parsed, err := url.Parse(uri)
	require.NoError(t, err)
	f.Collection = client.Database(parsed.Path[1:]).Collection(readmodel.CollectionName)
	return f
}

// Create stores one order, and leaves its outbox entries pending.
func (f *Fixture) Create(orderOptions ...readmodeltest.OrderOption) (*order.Order, error) {
	return f.createWithKey(f.generateKey(), orderOptions...)
}

// generateKey returns the next idempotency key. The key selects the shard, so a fixed sequence of keys gives every
// run of a test the same placement.
func (f *Fixture) generateKey() string { return "key-" + strconv.FormatInt(f.keyCount.Add(1), 10) }

func (f *Fixture) createWithKey(key string, orderOptions ...readmodeltest.OrderOption) (*order.Order, error) {
	request := orderstore.CreateRequest{
		Details: readmodeltest.NewOrder(0, orderOptions...).Details, Actor: readmodeltest.Support, Key: key,
	}
	created, _, err := f.Orders.Create(f.t.Context(), request)
	return created, err
}

// Place stores orders that are paid on delivery, and calls CompleteEntries for them.
func (f *Fixture) Place(count int) []*order.Order {
	f.t.Helper()
	orders := make([]*order.Order, count)
	var creations errgroup.Group
	creations.SetLimit(256)
	for i := range orders {
		key := f.generateKey()
		creations.Go(func() (err error) {
			orders[i], err = f.createWithKey(key)
			return err
		})
	}
	require.NoError(f.t, creations.Wait())
	f.CompleteEntries(orders...)
	return orders
}

// Accept accepts an order at the time at, and leaves its outbox entries pending.
func (f *Fixture) Accept(number order.Number, at time.Time) (*order.Order, error) {
	return f.Orders.Update(f.t.Context(), number, func(o *order.Order, _ time.Time) error {
		return o.Accept(order.CommandContext{Actor: readmodeltest.Support, At: at}, 0)
	})
}

// CompleteEntries writes the orders' documents and empties the whole outbox.
func (f *Fixture) CompleteEntries(orders ...*order.Order) {
	f.t.Helper()
	require.NoError(f.t, errors.Join(f.Documents.Write(f.t.Context(), orders)...))
	for _, shard := range f.Cluster.ListShards() {
		_, err := shard.MaintenanceDB.ExecContext(f.t.Context(), "DELETE FROM outbox")
		require.NoError(f.t, err)
	}
}

// Shard returns the shard of number.
func (f *Fixture) Shard(number order.Number) *sharding.Shard {
	f.t.Helper()
	shard, err := f.Cluster.LocateShard(number)
	require.NoError(f.t, err)
	return shard
}

// Exec runs a statement on an order's shard, with the number as its one argument. It must affect a row.
func (f *Fixture) Exec(number order.Number, statement string) {
	f.t.Helper()
	result, err := f.Shard(number).MaintenanceDB.ExecContext(f.t.Context(), statement, int64(number))
	require.NoError(f.t, err)
	changed, err := result.RowsAffected()
	require.NoError(f.t, err)
	require.Positive(f.t, changed)
}

// Park parks an order's first event for a handler, as a processor would.
func (f *Fixture) Park(number order.Number, handler outbox.Handler) {
	f.t.Helper()
	f.Exec(number, "INSERT INTO outbox (number, version, handler, type, sent, attempts, was_parked, last_error) "+
		"VALUES (?, 1, '"+string(handler)+"', 'order.placed', FALSE, 3, TRUE, 'refused with NO_SUCH_SHOP')")
}

// ListOutboxRecords returns the outbox rows of every shard.
func (f *Fixture) ListOutboxRecords() (records []outbox.Record) {
	f.t.Helper()
	for _, shard := range f.Cluster.ListShards() {
		var reads shardsql.StatementBatch
		outbox.AddSelect(&reads, &records, "TRUE")
		require.NoError(f.t, shardsql.Query(f.t.Context(), shard, &reads))
	}
	return records
}

// Project writes an order's document and advances the checkpoint, as a processor does, and empties the outbox.
func (f *Fixture) Project(o *order.Order) {
	f.t.Helper()
	f.CompleteEntries(o)
	require.NoError(f.t, f.AdvanceCheckpoint(f.t.Context(), f.Shard(o.Number), []order.Number{o.Number}))
}

// BackUpDocuments copies the collection, and returns a function that restores the copy.
func (f *Fixture) BackUpDocuments() (restore func()) {
	f.t.Helper()
	copyCollection := func(source, target string) {
		cursor, err := f.Collection.Database().Collection(source).Aggregate(f.t.Context(), []bson.M{{"$out": target}})
		require.NoError(f.t, err)
		require.NoError(f.t, cursor.Close(f.t.Context()))
	}
	backup := "backup_" + rand.Text()
	copyCollection(readmodel.CollectionName, backup)
	return func() { copyCollection(backup, readmodel.CollectionName) }
}
