package readmodel

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
	"github.com/jumun/jumun/sharding/ordernum"
)

var withoutSummary = bson.D{{Key: "summary", Value: 0}, {Key: "large_summary", Value: 0}}

// Get returns the orders of numbers that exist and that viewer may see, once each, in the sequence of numbers. It
// returns ErrResponseTooLarge without loading them if their sizes exceed MaxResponseBytes, and
// order.ErrUnsupportedSchema if one has a newer schema version.
func (m *Model) Get(ctx context.Context, viewer order.Actor, numbers ...order.Number) ([]document.Order, error) {
	stored, err := m.fetchVisibleDocuments(ctx, viewer, numbers)
	if err != nil {
		return nil, err
	}
	orders := make([]document.Order, 0, len(stored))
	for _, number := range numbers {
		raw, found := stored[number]
		if !found {
			continue
		}
		delete(stored, number)
		doc, err := decodeDocument(raw)
		if err != nil {
			return nil, err
		}
		orders = append(orders, doc.Order)
	}
	return orders, nil
}

// Count returns MongoDB's estimate of the number of orders. It reads no order.
func (m *Model) Count(ctx context.Context) (int64, error) {
	count, err := m.orders.EstimatedDocumentCount(ctx)
	if err != nil {
		return 0, wrapMongoError("count documents", err)
	}
	marker, err := m.ReadMarker(ctx)
	if marker != nil {
		count = max(0, count-1)
	}
	return count, err
}

// fetchDocuments returns the documents of numbers that meet conditions. An empty projection includes all fields.
func (m *Model) fetchDocuments(
	ctx context.Context, numbers []order.Number, projection bson.D, conditions ...bson.E,
) (map[order.Number]bson.Raw, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	// With a limit that one batch can reach, the cursor ends in the first reply.
	find := options.Find().SetProjection(projection)
	find.SetLimit(int64(len(numbers))).SetBatchSize(int32(len(numbers) + 1))
	return findDocuments(ctx, m.orders, append(getNumberFilter(numbers), conditions...), find)
}

func getNumberFilter(numbers []order.Number) bson.D {
	if len(numbers) == 1 {
		return bsonField("_id", numbers[0].String()) // The server skips query planning for this filter.
	}
	ids := make([]string, len(numbers))
	for i, number := range numbers {
		ids[i] = number.String()
	}
	return bsonField("_id", bsonField("$in", ids))
}

// findDocuments returns the order documents of collection that match filter, by number.
func findDocuments(
	ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder,
) (map[order.Number]bson.Raw, error) {
	cursor, err := collection.Find(ctx, filter, find)
	if err != nil {
		return nil, wrapMongoError("find documents", err)
	}
	defer cursor.Close(ctx)
	stored := make(map[order.Number]bson.Raw, cursor.RemainingBatchLength())
	for cursor.Next(ctx) {
		if number, ok := parseDocumentNumber(cursor.Current); ok {
			stored[number] = slices.Clone(cursor.Current)
		}
	}
	return stored, wrapMongoError("read documents", cursor.Err())
}

// parseDocumentNumber returns the _id of raw, and whether it is an order number in canonical form.
func parseDocumentNumber(raw bson.Raw) (order.Number, bool) {
	id, _ := raw.Lookup("_id").StringValueOK()
	number, err := ordernum.Parse(id)
	return number, err == nil && number.String() == id
}
