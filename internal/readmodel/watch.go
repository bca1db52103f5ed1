package readmodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// ErrStandalone means that MongoDB has no change streams, because it is a standalone server.
var ErrStandalone = errors.New("the MongoDB server is standalone, and streams need a replica set or a sharded cluster")

// changePipeline selects the writes of whole documents, and the event that ends the stream of a dropped collection.
var changePipeline = mongo.Pipeline{
	bsonField("$match", bsonField("operationType", bsonField("$in", []string{"insert", "replace", "invalidate"}))),
	bsonField("$unset", []string{"fullDocument.summary", "fullDocument.large_summary"}),
}

// Change is a version of an order that was stored. It is immutable, and is decoded only on demand.
type Change struct {
	Number order.Number
	raw    bson.Raw
}

// ListOwners returns the order's customer and shop.
func (c Change) ListOwners() [2]order.Actor {
	customerID, _ := c.raw.Lookup("customer", "id").StringValueOK()
	shopID, _ := c.raw.Lookup("shop", "id").StringValueOK()
	return [2]order.Actor{{Role: order.RoleCustomer, ID: customerID}, {Role: order.RoleShop, ID: shopID}}
}

// IsVisibleTo reports whether viewer may see this version of the order.
func (c Change) IsVisibleTo(viewer order.Actor) bool { return isVisible(c.raw, viewer) }

// GetSizeBytes returns the size of the encoded order.
func (c Change) GetSizeBytes() int { return len(c.raw) }

// Decode returns the order, or order.ErrUnsupportedSchema or another error if this build cannot read it.
func (c Change) Decode() (*document.Order, error) {
	stored, err := decodeDocument(c.raw)
	if err != nil {
		return nil, err
	}
	return &stored.Order, nil
}

// ChangeStream yields the orders' changes in the sequence of their commits. It is not safe for concurrent use.
type ChangeStream struct{ stream *mongo.ChangeStream }

// Watch opens a change stream, or returns ErrStandalone. Every write is either in the stream or visible to a
// ListOpenVersions that starts after Watch has returned.
func (r *Reader) Watch(ctx context.Context) (*ChangeStream, error) {
	server, err := r.model.getTopology(ctx)
	if err != nil {
		return nil, err
	}
	if server.isStandalone {
		return nil, ErrStandalone
	}
	session, err := r.model.client.StartSession()
	if err != nil {
		return nil, wrapMongoError("start session", err)
	}
	defer session.EndSession(ctx)

	// The stream starts right after a read of the marker. A second, causally consistent read returns only once all
	// writes up to the time of the first have committed.
	orders := r.model.selectPrimaryOrders()
	readMarker := func() error {
		_, err := orders.CountDocuments(mongo.NewSessionContext(ctx, session), bsonField("_id", MarkerID))
		return wrapMongoError("read operation time", err)
	}
	if err := readMarker(); err != nil {
		return nil, err
	}
	startTime := *session.OperationTime()
	startTime.I++
	if err := readMarker(); err != nil {
		return nil, err
	}
	streamOptions := options.ChangeStream().SetStartAtOperationTime(&startTime).SetMaxAwaitTime(time.Second)
	stream, err := orders.Watch(ctx, changePipeline, streamOptions)
	if err != nil {
		return nil, wrapMongoError("open change stream", err)
	}
	return &ChangeStream{stream}, nil
}

// WaitForChange returns the next change. After an error, changes may have been missed.
func (s *ChangeStream) WaitForChange(ctx context.Context) (Change, error) {
	for {
		// Unlike Next, each call has its own operationTimeout, which detects a server that does not respond.
		if !s.stream.TryNext(ctx) {
			if err := cmp.Or(s.stream.Err(), ctx.Err()); err != nil {
				return Change{}, wrapMongoError("read change stream", err)
			}
			if s.stream.ID() == 0 {
				return Change{}, fmt.Errorf("%w: it has closed the change stream", ErrUnavailable)
			}
			continue
		}
		raw, hasDocument := s.stream.Current.Lookup("fullDocument").DocumentOK()
		if !hasDocument {
			return Change{}, fmt.Errorf("%w: the collection was dropped or renamed", ErrUnavailable)
		}
		if number, isOrder := parseDocumentNumber(raw); isOrder {
			return Change{number, slices.Clone(raw)}, nil
		}
	}
}

// Close releases the server's cursor.
func (s *ChangeStream) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.stream.Close(ctx) // The server expires a cursor that is not closed.
}

// OrderVersion is the stored version of an order.
type OrderVersion struct {
	Number  order.Number
	Version int
}

// ListOpenVersions returns the versions of the open orders of owner that viewer may see, oldest order first. It reads
// from the primary, which is never behind a change stream. It does not check that viewer may list them.
func (r *Reader) ListOpenVersions(ctx context.Context, owner, viewer order.Actor) (versions []OrderVersion, err error) {
	openStatuses := slices.DeleteFunc(slices.Clone(order.Statuses), order.Status.HasEnded)
	filter, index := Query{Owner: owner, Viewer: viewer, Statuses: openStatuses}.buildFilter()
	find := options.Find().SetHint(index).SetSort(bsonField("position", 1)).SetProjection(includeFields("version"))
	err = r.runQuery(ctx, func() (bool, error) {
		cursor, err := r.model.runHintedQuery(ctx, "find open orders", func() (*mongo.Cursor, error) {
			return r.model.selectPrimaryOrders().Find(ctx, filter, find)
		})
		if err != nil {
			return false, err
		}
		defer cursor.Close(ctx)
		for cursor.Next(ctx) {
			version, _ := cursor.Current.Lookup("version").AsInt64OK()
			if number, isOrder := parseDocumentNumber(cursor.Current); isOrder {
				versions = append(versions, OrderVersion{number, int(version)})
			}
		}
		return true, wrapMongoError("read open orders", cursor.Err())
	})
	return versions, err
}

func (m *Model) selectPrimaryOrders() *mongo.Collection {
	return m.orders.Clone(options.Collection().SetReadPreference(readpref.Primary()))
}
