package readmodel

import (
	"context"
	"errors"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// MaxSearchMatches is the largest result of Search.
const MaxSearchMatches = 100

// ErrTooManyMatches means that more than MaxSearchMatches orders have the value of a search.
var ErrTooManyMatches = errors.New("too many orders match the search")

// SearchField is an optional document field with an index. Its values need not be unique.
type SearchField struct{ path, index string }

// The fields that Search accepts.
var (
	ByExternalID = SearchField{"external_id", externalIDIndex}
	ByPaymentKey = SearchField{"payments.payment_key", paymentKeyIndex}
)

func (f SearchField) buildIndex() mongo.IndexModel {
	return newPartialIndex(f.index, bsonField(f.path, 1), matchExisting(f.path))
}

// Search returns the orders whose field equals value and that viewer may see, by descending number. It returns
// ErrTooManyMatches instead of a truncated result, and the errors of Get.
func (m *Model) Search(
	ctx context.Context, viewer order.Actor, field SearchField, value string,
) ([]document.Order, error) {
	find := options.Find().SetHint(field.index).SetProjection(includeFields("_id")).SetLimit(MaxSearchMatches + 1)
	matches, err := m.readHintedQuery(ctx, field.index, func() (*mongo.Cursor, error) {
		return m.orders.Find(ctx, bsonField(field.path, value), find)
	})
	if err != nil {
		return nil, err
	}
	if len(matches) > MaxSearchMatches {
		return nil, ErrTooManyMatches
	}
	var numbers []order.Number
	for _, raw := range matches {
		if number, ok := parseDocumentNumber(raw); ok {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return m.Get(ctx, viewer, numbers...)
}
