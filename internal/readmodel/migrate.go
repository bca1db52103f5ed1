package readmodel

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// The index names. Every query passes one as its hint.
const (
	customerIndex = "customer_history"
	shopIndex     = "shop_history"
	// openIndex holds only open orders, which are a small part of a shop's orders and its most frequent query.
	openIndex = "shop_open"
	// salesIndex covers the aggregation of sales, which therefore fetches no document.
	salesIndex   = "shop_sales"
	refundsIndex = "shop_later_refunds"
	// unbookedIndex holds the documents that match isUnbooked. It is empty after Migrate.
	unbookedIndex   = "shop_unbooked"
	externalIDIndex = "external_id"
	paymentKeyIndex = "payment_key"
)

// migrateTimeout is long enough to index a full collection.
const migrateTimeout = 6 * time.Hour

var defaultShardKey = bsonField("_id", "hashed")

// Migrate creates the indexes, shards the collection if MongoDB is a sharded cluster, and upgrades the large and the
// completed documents of older schema versions. It is idempotent, and must precede CreateMarker.
func (m *Model) Migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, migrateTimeout)
	defer cancel()
	if err := m.createIndexes(ctx, defaultShardKey); err != nil {
		return err
	}
	if err := m.upgradeLargeDocuments(ctx); err != nil {
		return err
	}
	return m.upgradeUnbookedDocuments(ctx)
}

// createIndexes creates the missing indexes and, on a sharded cluster, shards the collection by shardKey.
func (m *Model) createIndexes(ctx context.Context, shardKey bson.D) error {
	topologyCtx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	server, err := m.getTopology(topologyCtx)
	if err != nil {
		return err
	}

	// The filter fields come last in each index, so that a list reads only the documents that it returns.
	position, status := bson.E{Key: "position", Value: 1}, bson.E{Key: "status", Value: 1}
	customerKeys := bson.D{{Key: "customer.id", Value: 1}, position, status}
	shopKeys := bson.D{{Key: "shop.id", Value: 1}, position, status, {Key: "ever_placed", Value: 1}}
	shopID := bsonField("shop.id", 1)
	refundKeys := append(bsonField("shop.id", 1), bson.E{Key: "later_refunds.at", Value: 1})
	indexes := []mongo.IndexModel{
		{Keys: customerKeys, Options: options.Index().SetName(customerIndex)},
		{Keys: shopKeys, Options: options.Index().SetName(shopIndex)},
		newPartialIndex(openIndex, shopKeys, bsonField("open", true)),
		newPartialIndex(salesIndex, buildSalesIndexKeys(), matchExisting("sale.at")),
		newPartialIndex(refundsIndex, refundKeys, matchExisting("later_refunds")),
		newPartialIndex(unbookedIndex, shopID, isUnbooked),
		ByExternalID.buildIndex(),
		ByPaymentKey.buildIndex(),
	}
	if server.isSharded {
		indexes = append(indexes, mongo.IndexModel{Keys: shardKey}) // Required to shard a non-empty collection.
	}
	if _, err := m.orders.Indexes().CreateMany(ctx, indexes); err != nil || !server.isSharded {
		return wrapMongoError("create indexes", err)
	}
	namespace := m.orders.Database().Name() + "." + CollectionName
	command := bson.D{{Key: "shardCollection", Value: namespace}, {Key: "key", Value: shardKey}}
	return wrapMongoError("shard the collection", m.client.Database("admin").RunCommand(ctx, command).Err())
}

// newPartialIndex returns an index that has entries only for the documents that match filter.
func newPartialIndex(name string, keys, filter bson.D) mongo.IndexModel {
	return mongo.IndexModel{Keys: keys, Options: options.Index().SetName(name).SetPartialFilterExpression(filter)}
}

func matchExisting(path string) bson.D { return bsonField(path, bsonField("$exists", true)) }

// runHintedQuery runs query, which must pass an index hint, so that a missing index causes an error instead of a
// collection scan. It then restores the indexes and retries: they are lost when a write recreates a dropped database.
func (m *Model) runHintedQuery(
	ctx context.Context, operation string, query func() (*mongo.Cursor, error),
) (*mongo.Cursor, error) {
	cursor, err := query()
	commandErr, isCommandErr := errors.AsType[mongo.CommandError](err)
	if isCommandErr && commandErr.HasErrorCodeWithMessage(codeBadValue, "hint") {
		if err := m.restoreIndexes(ctx); err != nil {
			return nil, err
		}
		cursor, err = query()
	}
	return cursor, wrapMongoError(operation, err)
}

// readHintedQuery is runHintedQuery for a result of bounded size, which it returns. index names query's hint in errors.
func (m *Model) readHintedQuery(
	ctx context.Context, index string, query func() (*mongo.Cursor, error),
) (documents []bson.Raw, err error) {
	operation := "query the index " + index
	cursor, err := m.runHintedQuery(ctx, operation, query)
	if err != nil {
		return nil, err
	}
	err = cursor.All(ctx, &documents)
	return documents, wrapMongoError(operation, err)
}

// restoreIndexes runs one Migrate for all concurrent callers. It continues if ctx ends first.
func (m *Model) restoreIndexes(ctx context.Context) error {
	migrate := func() (any, error) { return nil, m.Migrate(context.WithoutCancel(ctx)) }
	select {
	case result := <-m.migrationGroup.DoChan("", migrate):
		return result.Err
	case <-ctx.Done():
		return wrapMongoError("wait for indexes", ctx.Err())
	}
}
