package readmodel

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

const (
	NumberPageSize   = numberPageSize
	UpgradeBatchSize = upgradeBatchSize
)

const (
	UnversionedSchema  = unversionedSchema
	SizedSummarySchema = sizedSummarySchema
	CurrentSchema      = currentSchema
)

var EncodeDocument = encodeDocument

func (m *Model) GetCollection() *mongo.Collection { return m.orders }

func (m *Model) CreateIndexes(ctx context.Context, shardKey bson.D) error {
	return m.createIndexes(ctx, shardKey)
}

func (q SalesQuery) BuildSalesPipeline() []bson.D { return q.buildSalesPipeline() }

func (q SalesQuery) BuildRefundsPipeline() []bson.D { return q.buildRefundsPipeline() }

func (f SearchField) GetPath() string { return f.path }

func (f SearchField) GetIndex() string { return f.index }
