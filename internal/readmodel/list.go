package readmodel

import (
	"bytes"
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
)

var newestFirst = bsonField("position", -1)

// Query selects a page of one customer's or one shop's orders, newest first.
type Query struct {
	// Owner is the customer or the shop whose list this is.
	Owner  order.Actor
	Viewer order.Actor
	// Statuses, unless empty, restricts the list to these statuses.
	Statuses []order.Status
	// From is inclusive and Until is not. A zero time sets no bound.
	From, Until time.Time
	// After, unless nil, is the last position of the previous page.
	After *Position
	// Limit is at least one.
	Limit int
}

// List writes a page to out as a JSON array of summaries, which ends early at MaxResponseBytes.
// It returns order.ErrNotFound if q.Viewer may not read the list, and
// order.ErrUnsupportedSchema if a document has a newer schema version.
func (m *Model) List(ctx context.Context, q Query, out *bytes.Buffer) (Page, error) {
	if !auth.CanList(q.Viewer, q.Owner) {
		return Page{}, order.ErrNotFound
	}
	findPage := func(find *options.FindOptionsBuilder) (*mongo.Cursor, error) { return m.findPage(ctx, q, find) }
	return writePage(ctx, findPage, q.Limit, out)
}

// ListLatest is like List for the limit highest order numbers. These are of the latest date, not in time order.
func (m *Model) ListLatest(ctx context.Context, limit int, out *bytes.Buffer) (Page, error) {
	findPage := func(find *options.FindOptionsBuilder) (*mongo.Cursor, error) {
		withoutMarker := bsonField("_id", bsonField("$lt", MarkerID))
		cursor, err := m.orders.Find(ctx, withoutMarker, find.SetSort(bsonField("_id", -1)).SetLimit(int64(limit)))
		return cursor, wrapMongoError("find latest orders", err)
	}
	return writePage(ctx, findPage, limit, out)
}

func (m *Model) findPage(ctx context.Context, q Query, find *options.FindOptionsBuilder) (*mongo.Cursor, error) {
	filter, index := q.buildFilter()
	find.SetHint(index).SetSort(newestFirst).SetLimit(int64(q.Limit) + 1) // The extra entry shows that a page follows.
	return m.runHintedQuery(ctx, "find page", func() (*mongo.Cursor, error) { return m.orders.Find(ctx, filter, find) })
}

// buildFilter returns the filter of q and the name of the index that serves it.
func (q Query) buildFilter() (filter bson.D, index string) {
	filter, index = bsonField("customer.id", q.Owner.ID), customerIndex
	if q.Owner.Role == order.RoleShop {
		filter, index = bsonField("shop.id", q.Owner.ID), shopIndex
		if len(q.Statuses) > 0 && !slices.ContainsFunc(q.Statuses, order.Status.HasEnded) {
			filter, index = append(filter, bson.E{Key: "open", Value: true}), openIndex
		}
	}
	if bounds := q.buildPositionBounds(); len(bounds) > 0 {
		filter = append(filter, bson.E{Key: "position", Value: bounds})
	}
	if len(q.Statuses) > 0 {
		filter = append(filter, bson.E{Key: "status", Value: bsonField("$in", q.Statuses)})
	}
	if q.Viewer.Role == order.RoleShop {
		filter = append(filter, bson.E{Key: "ever_placed", Value: true})
	}
	return filter, index
}

func (q Query) buildPositionBounds() (bounds bson.D) {
	if !q.From.IsZero() {
		bounds = bsonField("$gte", getFirstPosition(q.From).toBytes())
	}
	upperBound := q.After
	until := getFirstPosition(q.Until)
	if !q.Until.IsZero() && (upperBound == nil || bytes.Compare(until[:], upperBound[:]) < 0) {
		upperBound = &until
	}
	if upperBound != nil {
		bounds = append(bounds, bson.E{Key: "$lt", Value: upperBound.toBytes()})
	}
	return bounds
}
