package readmodel

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
)

// upgradeBatchSize is the number of documents in one write of upgradeUnbookedDocuments.
const upgradeBatchSize = 500

// isUnbooked matches the document of a completed order that has no sale, as in the versions before bookingSchema.
var isUnbooked = bson.D{
	{Key: "open", Value: false}, {Key: "sale", Value: nil}, {Key: "timeline.type", Value: order.EventCompleted},
}

// requireBookings returns an order.CodeReadModelIncomplete error if a document of the shop matches isUnbooked.
func (m *Model) requireBookings(ctx context.Context, shopID string) error {
	filter := append(bsonField("shop.id", shopID), isUnbooked...)
	find := options.Find().SetHint(unbookedIndex).SetProjection(includeFields("schema_version")).SetLimit(1)
	unbooked, err := m.readHintedQuery(ctx, unbookedIndex, func() (*mongo.Cursor, error) {
		return m.orders.Find(ctx, filter, find)
	})
	if err != nil || len(unbooked) == 0 {
		return err
	}
	if err := checkSchema(unbooked[0]); err != nil {
		return err
	}
	return order.Errorf(order.CodeReadModelIncomplete, "a completed order of this shop has no stored sale: "+
		"an operator must run `orderctl migrate` or, if that has finished, `orderctl audit --repair`")
}

// upgradeUnbookedDocuments converts the documents that match isUnbooked to bookingSchema, from their own content. It
// skips one that is corrupt, has a newer schema version, is rejected by MongoDB or changes meanwhile.
func (m *Model) upgradeUnbookedDocuments(ctx context.Context) error {
	find := options.Find().SetHint(unbookedIndex).SetBatchSize(upgradeBatchSize)
	cursor, err := m.primaryOrders.Find(ctx, isUnbooked, find)
	if err != nil {
		return wrapMongoError("find unbooked documents", err)
	}
	defer cursor.Close(ctx)
	var replacements []mongo.WriteModel
	for cursor.Next(ctx) {
		if replacement, err := newBookedReplacement(cursor.Current); err == nil {
			replacements = append(replacements, replacement)
		}
		if cursor.RemainingBatchLength() > 0 || len(replacements) == 0 {
			continue
		}
		writeErrors, err := m.runBulkWrite(ctx, replacements)
		if err != nil {
			return err
		}
		for _, writeErr := range writeErrors {
			if !slices.Contains(rejectionCodes, writeErr.Code) {
				return wrapMongoError("upgrade unbooked document", writeErr.WriteError)
			}
		}
		replacements = nil
	}
	return wrapMongoError("read unbooked documents", cursor.Err())
}

// newBookedReplacement returns the write that converts raw to bookingSchema, unless its order has changed by then.
func newBookedReplacement(raw bson.Raw) (mongo.WriteModel, error) {
	stored, err := decodeDocument(raw)
	if err != nil {
		return nil, err
	}
	summary := stored.Summary + stored.LargeSummary
	stored.SchemaVersion, stored.Summary, stored.LargeSummary = bookingSchema, "", ""
	stored.setSummary(summary)
	stored.setBookings(stored.Order.ListBookings())
	upgraded, err := stored.encodeBSON()
	if err != nil {
		return nil, err
	}
	filter := bson.D{{Key: "_id", Value: stored.ID}, {Key: "version", Value: stored.Order.Version}, hasSupportedSchema}
	return mongo.NewReplaceOneModel().SetFilter(append(filter, isUnbooked...)).SetReplacement(upgraded), nil
}
