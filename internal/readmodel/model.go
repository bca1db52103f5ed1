// Package readmodel stores one MongoDB document for each order, and serves queries from those documents.
package readmodel

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"
	"golang.org/x/sync/singleflight"

	"github.com/jumun/jumun/internal/config"
)

// CollectionName is the name of the collection that holds the documents.
const CollectionName = "orders"

const (
	selectionTimeout = 2 * time.Second
	// operationTimeout applies where the caller's context has no deadline.
	operationTimeout = 10 * time.Second
)

// errInvalidURI omits the driver's message, which can quote a part of the password.
var errInvalidURI = errors.New("ORDER_MONGO_URI must look like mongodb://user:password@host:27017/database, " +
	"with valid options, files and SRV records, and with any of : / ? # [ ] @ % in the password percent-encoded")

// Model is the read model. It is safe for concurrent use.
type Model struct {
	client *mongo.Client
	orders *mongo.Collection
	// primaryOrders is orders with a preference for the primary, regardless of the URI.
	primaryOrders  *mongo.Collection
	migrationGroup singleflight.Group

	// reconnectedAt invalidates what was read from the server before it. It is never nil.
	reconnectedAt atomic.Pointer[time.Time]
	topology      atomic.Pointer[topology]
	claimedAt     atomic.Pointer[time.Time]
}

// Open returns a Model for cfg, and succeeds while MongoDB is down. The URI may change the timeouts, but not the write
// concern.
func Open(cfg config.ReadModel) (*Model, error) {
	uri := strings.TrimSpace(string(cfg.MongoURI))
	parsed, err := connstring.ParseAndValidate(uri)
	if err != nil {
		return nil, errInvalidURI
	}
	if parsed.Database == "" {
		return nil, errors.New("ORDER_MONGO_URI must name a database, as in mongodb://host:27017/jumun")
	}
	m := new(Model)
	m.reconnectedAt.Store(new(time.Now()))
	m.client, err = mongo.Connect(options.Client().
		SetAppName("jumun").
		SetServerSelectionTimeout(selectionTimeout).
		SetConnectTimeout(selectionTimeout).
		SetTimeout(operationTimeout).
		ApplyURI(uri).
		SetPoolMonitor(&event.PoolMonitor{Event: m.recordPoolEvent}).
		SetWriteConcern(majorityJournaled))
	if err != nil {
		return nil, errInvalidURI
	}
	m.orders = m.client.Database(parsed.Database).Collection(CollectionName)
	m.primaryOrders = m.orders.Clone(options.Collection().SetReadPreference(readpref.PrimaryPreferred()))
	return m, nil
}

// Close closes the connections.
func (m *Model) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = m.client.Disconnect(ctx) // Every write was acknowledged or reported by now.
}

// bsonField returns a BSON document with one field.
func bsonField(name string, value any) bson.D { return bson.D{{Key: name, Value: value}} }

// includeFields returns a projection that includes _id and the named fields.
func includeFields(names ...string) bson.D {
	projection := make(bson.D, len(names))
	for i, name := range names {
		projection[i] = bson.E{Key: name, Value: 1}
	}
	return projection
}
