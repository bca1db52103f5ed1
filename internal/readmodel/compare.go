package readmodel

import (
	"bytes"
	"context"
	"iter"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
)

// numberPageSize is the limit of one query of ListNumbers.
const numberPageSize = 5000

// Difference describes a document that does not match its order.
type Difference struct {
	Number order.Number
	Kind   DifferenceKind
	// StoredVersion is zero if the document is missing or has no version.
	StoredVersion int
}

// DifferenceKind is how a document differs from its order.
type DifferenceKind string

// The kinds. Under load, a document is Missing or Older until its event is handled,
// and Newer if the order changed after it was loaded.
const (
	Missing DifferenceKind = "missing"
	Older   DifferenceKind = "older"
	Newer   DifferenceKind = "newer"
	Unequal DifferenceKind = "unequal"
)

// Compare returns the differences between orders and their documents, in the sequence of orders. An older schema
// version is no difference. For a newer one it returns order.ErrUnsupportedSchema.
func (m *Model) Compare(ctx context.Context, orders []*order.Order) ([]Difference, error) {
	stored, err := m.fetchDocuments(ctx, collectNumbers(orders), bson.D{})
	if err != nil {
		return nil, err
	}
	var differences []Difference
	for _, o := range orders {
		raw, found := stored[o.Number]
		if err := checkSchema(raw); err != nil {
			return nil, err
		}
		version, hasVersion := raw.Lookup("version").AsInt64OK()
		difference := Difference{Number: o.Number, Kind: Unequal, StoredVersion: int(version)}
		switch {
		case !found:
			difference.Kind = Missing
		case hasVersion && difference.StoredVersion < o.Version:
			difference.Kind = Older
		case hasVersion && difference.StoredVersion > o.Version:
			difference.Kind = Newer
		case isDocumentOf(raw, o):
			continue
		}
		differences = append(differences, difference)
	}
	return differences, nil
}

// isDocumentOf reports whether raw is the encoding of o in the schema version of raw.
func isDocumentOf(raw bson.Raw, o *order.Order) bool {
	expected, err := encodeDocument(o, max(getSchemaVersion(raw), unversionedSchema))
	return err == nil && bytes.Equal(raw, expected)
}

// GetVersions returns the stored version of each order that has a document with a numeric version. It returns
// order.ErrUnsupportedSchema if a document has a newer schema version.
func (m *Model) GetVersions(ctx context.Context, orders []*order.Order) (map[order.Number]int, error) {
	stored, err := m.fetchDocuments(ctx, collectNumbers(orders), includeFields("schema_version", "version"))
	versions := make(map[order.Number]int, len(stored))
	for number, raw := range stored {
		if err := checkSchema(raw); err != nil {
			return nil, err
		}
		if version, ok := raw.Lookup("version").AsInt64OK(); ok {
			versions[number] = int(version)
		}
	}
	return versions, err
}

// ListNumbers streams the stored numbers from first to last, inclusive and ascending, and ends after an error.
// It holds no cursor open between iterations, so the caller may take any time.
func (m *Model) ListNumbers(ctx context.Context, first, last order.Number) iter.Seq2[order.Number, error] {
	return func(yield func(order.Number, error) bool) {
		lowerBound := bson.E{Key: "$gte", Value: first.String()}
		find := options.Find().SetProjection(includeFields("_id")).SetSort(bsonField("_id", 1)).SetLimit(numberPageSize)
		for {
			var page []bson.Raw
			filter := bsonField("_id", bson.D{lowerBound, {Key: "$lte", Value: last.String()}})
			cursor, err := m.orders.Find(ctx, filter, find)
			if err == nil {
				err = cursor.All(ctx, &page)
			}
			if err != nil {
				yield(0, wrapMongoError("list order numbers", err))
				return
			}
			for _, raw := range page {
				if number, ok := parseDocumentNumber(raw); ok && !yield(number, nil) {
					return
				}
			}
			if len(page) < numberPageSize {
				return
			}
			lowerBound = bson.E{Key: "$gt", Value: page[len(page)-1].Lookup("_id")}
		}
	}
}
