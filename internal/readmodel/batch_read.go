package readmodel

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/quota"
)

const (
	// maxInlineDocumentBytes is the largest document that a batch read loads before memory is reserved for it.
	maxInlineDocumentBytes = 16 << 10
	// documentMemoryFactor is a read's memory for each byte of BSON: the document, the decoded order and the response.
	documentMemoryFactor = 3
	// maxBSONPerJSONByte bounds the ratio of an order's BSON to its JSON, which is about 1.5 for the shortest options.
	maxBSONPerJSONByte = 2
)

// ErrResponseTooLarge means that the JSON of the requested orders exceeds MaxResponseBytes.
var ErrResponseTooLarge = errors.New("the orders exceed the response size limit")

var (
	documentSize = bsonField("$bsonSize", "$$ROOT")
	// inlineSummarySize is the size of the field summary, or 0 if that is not a string.
	inlineSummarySize = bsonField("$cond", bson.A{
		bsonField("$eq", bson.A{bsonField("$type", "$summary"), "string"}), bsonField("$binarySize", "$summary"), 0,
	})
	isInlineDocument = bson.E{Key: "$expr", Value: bsonField("$lte", bson.A{documentSize, maxInlineDocumentBytes})}
	sizeFields       = append(includeFields("customer.id", "shop.id", "ever_placed"),
		bson.E{Key: "document_bytes", Value: documentSize},
		bson.E{Key: "summary_bytes", Value: bsonField("$ifNull", bson.A{"$summary_bytes", inlineSummarySize})},
	)
)

// fetchVisibleDocuments returns the documents that viewer may see, without their summaries, and reserves their memory.
// Other documents affect neither the reservation nor ErrResponseTooLarge.
func (m *Model) fetchVisibleDocuments(
	ctx context.Context, viewer order.Actor, numbers []order.Number,
) (map[order.Number]bson.Raw, error) {
	var conditions []bson.E
	if len(numbers) > 1 {
		conditions = append(conditions, isInlineDocument)
	}
	stored, err := m.fetchDocuments(ctx, numbers, withoutSummary, conditions...)
	if err != nil {
		return nil, err
	}
	var large largeDocuments
	if len(numbers) > 1 {
		remaining := slices.DeleteFunc(slices.Clone(numbers), func(n order.Number) bool { return stored[n] != nil })
		large, err = m.measureDocuments(ctx, viewer, remaining)
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(stored, func(_ order.Number, raw bson.Raw) bool { return !isVisible(raw, viewer) })

	// An order's JSON contains all of its summary's values, so both sizes give a lower bound of the response.
	if large.summaryBytes > MaxResponseBytes || large.orderBytes > maxBSONPerJSONByte*MaxResponseBytes {
		return nil, ErrResponseTooLarge
	}
	totalBytes := large.orderBytes
	for _, raw := range stored {
		totalBytes += len(raw)
	}
	if err := quota.Reserve(ctx, documentMemoryFactor*totalBytes); err != nil {
		return nil, err
	}
	if len(large.numbers) == 0 {
		return stored, nil
	}
	find := options.Find().SetProjection(withoutSummary).SetBatchSize(getCursorBatchSize(large.largestOrderBytes))
	largeStored, err := findDocuments(ctx, m.orders, getNumberFilter(large.numbers), find)
	maps.Copy(stored, largeStored)
	return stored, err
}

// largeDocuments holds the sizes of documents that are not loaded yet. orderBytes is their BSON without summaries.
type largeDocuments struct {
	numbers                                     []order.Number
	summaryBytes, orderBytes, largestOrderBytes int
}

// measureDocuments returns the sizes of those documents of numbers that exist and that viewer may see.
func (m *Model) measureDocuments(
	ctx context.Context, viewer order.Actor, numbers []order.Number,
) (largeDocuments, error) {
	var large largeDocuments
	sizes, err := m.fetchDocuments(ctx, numbers, sizeFields)
	for number, raw := range sizes {
		if !isVisible(raw, viewer) {
			continue
		}
		summaryBytes, _ := raw.Lookup("summary_bytes").AsInt64OK()
		documentBytes, _ := raw.Lookup("document_bytes").AsInt64OK()
		orderBytes := int(documentBytes - summaryBytes)
		large.numbers = append(large.numbers, number)
		large.summaryBytes += int(summaryBytes)
		large.orderBytes += orderBytes
		large.largestOrderBytes = max(large.largestOrderBytes, orderBytes)
	}
	return large, err
}

// isVisible applies auth.CanView to a document without decoding it.
func isVisible(raw bson.Raw, viewer order.Actor) bool {
	customerID, _ := raw.Lookup("customer", "id").StringValueOK()
	shopID, _ := raw.Lookup("shop", "id").StringValueOK()
	everPlaced, _ := raw.Lookup("ever_placed").BooleanOK()
	return auth.CanView(viewer, customerID, shopID, everPlaced)
}
