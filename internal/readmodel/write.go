package readmodel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
)

// MongoDB's error codes.
const (
	codeBadValue          = 2
	codeTypeMismatch      = 14
	codeInvalidBSON       = 22
	codeImmutableField    = 66
	codeValidationFailure = 121
	codeObjectTooLarge    = 10334
	codeDuplicateKey      = 11000
)

// rejectionCodes are the errors that the document itself causes. codeDuplicateKey is one for a unique index that an
// operator has added.
var rejectionCodes = []int{
	codeBadValue, codeTypeMismatch, codeInvalidBSON, codeImmutableField, codeValidationFailure, codeObjectTooLarge,
	codeDuplicateKey,
}

// documentWrite holds an order, its encoded document and the result of storing it.
type documentWrite struct {
	order    *order.Order
	document bson.Raw
	err      error
}

// writePolicy selects the stored documents that writeOrders replaces.
type writePolicy struct {
	// matchReplaceable returns the filter that an order's stored document must match.
	matchReplaceable func(*order.Order) bson.D
	// isProbablyNew selects the orders for which an insert is tried first, as it costs a fraction of an upsert.
	isProbablyNew func(*order.Order) bool
	// storedDocuments holds documents that were already read. An equal one is not written again.
	storedDocuments map[order.Number]bson.Raw
}

// Write stores each order whose document is missing or is an earlier version of the same history, and returns once
// that is journaled, by a majority on a replica set. The result is nil on success, or has an entry for each order:
// nil, ErrRejected, ErrUnavailable, or order.ErrUnsupportedSchema if the stored document has a newer schema version.
func (m *Model) Write(ctx context.Context, orders []*order.Order) []error {
	return m.writeOrders(ctx, orders, writePolicy{
		matchReplaceable: matchEarlierVersion,
		isProbablyNew:    func(o *order.Order) bool { return o.Version == 1 },
	})
}

// Repair is like Write, but also replaces a document of the same version or of another history, which may be corrupt.
// A document with a later version than its order must be deleted first.
func (m *Model) Repair(ctx context.Context, orders []*order.Order) []error {
	stored, err := m.fetchDocuments(ctx, collectNumbers(orders), bson.D{})
	if err != nil {
		return slices.Repeat([]error{err}, len(orders))
	}
	return m.writeOrders(ctx, orders, writePolicy{
		matchReplaceable: matchNoLaterVersion,
		isProbablyNew:    func(o *order.Order) bool { return stored[o.Number] == nil },
		storedDocuments:  stored,
	})
}

// Delete removes an order's document, if there is one. It returns order.ErrUnsupportedSchema, and keeps the document,
// if that has a newer schema version.
func (m *Model) Delete(ctx context.Context, number order.Number) error {
	collection, err := m.getDurableCollection(ctx, CollectionName)
	if err != nil {
		return err
	}
	result, err := collection.DeleteOne(ctx, append(bsonField("_id", number.String()), hasSupportedSchema))
	if err != nil || result.DeletedCount > 0 {
		return wrapMongoError("delete document", err)
	}
	schemaErrors, err := m.findSchemaErrors(ctx, []order.Number{number})
	return errors.Join(err, schemaErrors[number])
}

// matchEarlierVersion matches a document that was written for one of the order's earlier events, or that has no
// numeric version. A document with another updated_at holds events that a restored shard has lost.
func matchEarlierVersion(o *order.Order) bson.D {
	eventTimes := make([]time.Time, len(o.History))
	for i, event := range o.History {
		eventTimes[i] = event.At
	}
	return bsonField("$or", []bson.D{
		{
			{Key: "version", Value: bsonField("$lt", o.Version)},
			{Key: "updated_at", Value: bsonField("$in", eventTimes)},
		},
		bsonField("version", bsonField("$not", bsonField("$type", "number"))),
	})
}

// matchNoLaterVersion matches a document whose version is at most the order's, is missing or is not a number.
func matchNoLaterVersion(o *order.Order) bson.D {
	return bsonField("version", bsonField("$not", bsonField("$gt", o.Version)))
}

// writeOrders stores the latest version of each of orders under policy. Its result is that of Write.
func (m *Model) writeOrders(ctx context.Context, orders []*order.Order, policy writePolicy) []error {
	writes := make(map[order.Number]*documentWrite, len(orders))
	for _, o := range orders {
		if other := writes[o.Number]; other == nil || other.order.Version < o.Version {
			writes[o.Number] = &documentWrite{order: o}
		}
	}
	var inserts, upserts []*documentWrite
	for _, o := range orders {
		write := writes[o.Number]
		if write.document != nil || write.err != nil {
			continue
		}
		write.document, write.err = encodeDocument(write.order, currentSchema)
		if write.err != nil || bytes.Equal(write.document, policy.storedDocuments[o.Number]) {
			continue
		}
		if policy.isProbablyNew(write.order) {
			inserts = append(inserts, write)
		} else {
			upserts = append(upserts, write)
		}
	}

	// A duplicate key in the first attempt may be a race between two first writes. In the second attempt the document
	// exists, so a duplicate key means that the filter did not match it.
	insertConflicts := m.sendWrites(ctx, inserts, newInsertModel)
	upsertConflicts := m.sendWrites(ctx, upserts, policy.newUpsertModel)
	skipped := m.sendWrites(ctx, slices.Concat(insertConflicts, upsertConflicts), policy.newUpsertModel)
	m.recordSchemaErrors(ctx, skipped)

	var errs []error
	for i, o := range orders {
		if err := writes[o.Number].err; err != nil {
			if errs == nil {
				errs = make([]error, len(orders))
			}
			errs[i] = err
		}
	}
	return errs
}

func newInsertModel(write *documentWrite) mongo.WriteModel {
	return mongo.NewInsertOneModel().SetDocument(write.document)
}

func (p writePolicy) newUpsertModel(write *documentWrite) mongo.WriteModel {
	filter := bson.D{{Key: "_id", Value: write.order.Number.String()}, hasSupportedSchema}
	filter = append(filter, p.matchReplaceable(write.order)...)
	return mongo.NewReplaceOneModel().SetFilter(filter).SetReplacement(write.document).SetUpsert(true)
}

// sendWrites sends writes as one unordered command and records their errors. It returns those that failed with a
// duplicate _id, for which it records no error.
func (m *Model) sendWrites(
	ctx context.Context, writes []*documentWrite, newModel func(*documentWrite) mongo.WriteModel,
) (conflicts []*documentWrite) {
	if len(writes) == 0 {
		return nil
	}
	models := make([]mongo.WriteModel, len(writes))
	for i, write := range writes {
		models[i] = newModel(write)
	}
	writeErrors, err := m.runBulkWrite(ctx, models)
	if err != nil {
		for _, write := range writes {
			write.err = err
		}
		return nil
	}
	for _, writeErr := range writeErrors {
		write := writes[writeErr.Index]
		switch {
		case writeErr.Code == codeDuplicateKey && strings.Contains(writeErr.Message, " index: _id_ "):
			conflicts = append(conflicts, write)
		case slices.Contains(rejectionCodes, writeErr.Code):
			write.err = fmt.Errorf("%w with code %d", ErrRejected, writeErr.Code) // Omit Message: it may quote data.
		default:
			write.err = wrapMongoError("write document", writeErr.WriteError)
		}
	}
	return conflicts
}

// runBulkWrite returns the errors of single writes, or an error if no write is known to be durable.
func (m *Model) runBulkWrite(ctx context.Context, models []mongo.WriteModel) ([]mongo.BulkWriteError, error) {
	collection, err := m.getDurableCollection(ctx, CollectionName)
	if err != nil {
		return nil, err
	}
	_, err = collection.BulkWrite(ctx, models, options.BulkWrite().SetOrdered(false))
	exception, isException := errors.AsType[mongo.BulkWriteException](err)
	if !isException {
		return nil, wrapMongoError("write documents", err)
	}
	if exception.WriteConcernError != nil {
		return nil, wrapMongoError("write documents", exception.WriteConcernError)
	}
	return exception.WriteErrors, nil
}

// recordSchemaErrors fails those of the skipped writes whose stored document has a newer schema version.
func (m *Model) recordSchemaErrors(ctx context.Context, skipped []*documentWrite) {
	if len(skipped) == 0 {
		return
	}
	numbers := make([]order.Number, len(skipped))
	for i, write := range skipped {
		numbers[i] = write.order.Number
	}
	schemaErrors, err := m.findSchemaErrors(ctx, numbers)
	for _, write := range skipped {
		write.err = errors.Join(err, schemaErrors[write.order.Number])
	}
}

func collectNumbers(orders []*order.Order) []order.Number {
	numbers := make([]order.Number, len(orders))
	for i, o := range orders {
		numbers[i] = o.Number
	}
	return numbers
}
