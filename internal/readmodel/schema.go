package readmodel

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
)

// The schema versions of a document. A later version must keep the indexed fields, so that the queries of an older
// process still find its documents and fail, instead of omitting them.
const (
	// unversionedSchema is the format of release 2d678cb: no schema_version, and a summary of any size.
	unversionedSchema = 0
	// sizedSummarySchema adds schema_version, summary_bytes and large_summary.
	sizedSummarySchema = 1
	// bookingSchema adds sale and later_refunds.
	bookingSchema = 2
	currentSchema = bookingSchema
)

var (
	hasNewerSchema     = bson.E{Key: "schema_version", Value: bsonField("$gt", currentSchema)}
	hasSupportedSchema = bson.E{Key: "schema_version", Value: bsonField("$not", hasNewerSchema.Value)}
)

// getSchemaVersion returns unversionedSchema if raw has no numeric schema_version.
func getSchemaVersion(raw bson.Raw) int {
	version, _ := raw.Lookup("schema_version").AsInt64OK()
	return int(version)
}

// checkSchema returns order.ErrUnsupportedSchema if raw is newer than currentSchema. The error is retryable, because
// a process of a later release can handle the document.
func checkSchema(raw bson.Raw) error {
	if getSchemaVersion(raw) <= currentSchema {
		return nil
	}
	return newSchemaError(raw)
}

func newSchemaError(raw bson.Raw) error {
	return fmt.Errorf("%w: document %s has schema version %d, and this build supports up to %d",
		order.ErrUnsupportedSchema, raw.Lookup("_id"), getSchemaVersion(raw), currentSchema)
}

// findSchemaErrors returns an order.ErrUnsupportedSchema for each of numbers whose document is newer than
// currentSchema. It reads from the primary, so that it explains a write that hasSupportedSchema has just prevented.
func (m *Model) findSchemaErrors(ctx context.Context, numbers []order.Number) (map[order.Number]error, error) {
	filter := append(getNumberFilter(numbers), hasNewerSchema)
	find := options.Find().SetProjection(bsonField("schema_version", 1))
	documents, err := findDocuments(ctx, m.primaryOrders, filter, find)
	if err != nil {
		return nil, err
	}
	schemaErrors := make(map[order.Number]error, len(documents))
	for number, raw := range documents {
		schemaErrors[number] = newSchemaError(raw)
	}
	return schemaErrors, nil
}

// upgradeLargeDocuments converts the unversioned documents whose summary exceeds maxInlineSummaryBytes to
// sizedSummarySchema, so that a page's first query does not fetch their summaries. It scans the collection, and so runs
// only while there is no Marker: release 2d678cb wrote none, and a Reader serves nothing without one.
func (m *Model) upgradeLargeDocuments(ctx context.Context) error {
	marker, err := m.ReadMarker(ctx)
	if err != nil || marker != nil {
		return err
	}
	collection, err := m.getDurableCollection(ctx, CollectionName)
	if err != nil {
		return err
	}
	filter := bson.D{
		{Key: "schema_version", Value: bsonField("$exists", false)},
		{Key: "$expr", Value: bsonField("$gt", bson.A{inlineSummarySize, maxInlineSummaryBytes})},
	}
	// Compare requires the field order of storedDocument.
	leadingFields := bson.D{
		{Key: "_id", Value: "$_id"},
		{Key: "schema_version", Value: sizedSummarySchema},
		{Key: "position", Value: "$position"},
		{Key: "summary_bytes", Value: inlineSummarySize},
		{Key: "large_summary", Value: "$summary"},
	}
	_, err = collection.UpdateMany(ctx, filter, []bson.D{
		bsonField("$replaceWith", bsonField("$mergeObjects", bson.A{leadingFields, "$$ROOT"})),
		bsonField("$unset", "summary"),
	})
	return wrapMongoError("upgrade large documents", err)
}
