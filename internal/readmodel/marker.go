package readmodel

import (
	"context"
	"errors"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
)

// MarkerID is the _id of the Marker.
const MarkerID = "marker"

// ErrMarkerChanged reports a conditional update that did not apply, because another process changed the marker
// or MongoDB lost data after the marker was read.
var ErrMarkerChanged = errors.New("the marker in MongoDB (ORDER_MONGO_URI) changed after it was read")

// Marker records how current the documents are. It is stored among them, so that whatever drops, empties or
// restores the collection does the same to the marker.
type Marker struct {
	Deployment string `bson:"deployment"`
	// Epoch changes whenever a loss is detected.
	Epoch bson.ObjectID `bson:"epoch"`
	// Shards is keyed by shard index. A shard that joined later has no entry until its first checkpoint.
	Shards map[int]ShardState `bson:"shards"`
}

// ShardState is the part of the Marker that concerns the orders of one MySQL shard.
type ShardState struct {
	// Checkpoint increases after documents are written, and before the shard records the same value.
	Checkpoint int64 `bson:"checkpoint"`
	// Confirmed is a checkpoint that the shard has recorded. A shard that is below it has lost commits.
	Confirmed int64 `bson:"confirmed"`
	// LostCheckpoint is the confirmed checkpoint that the shard has lost, or 0 if there is no unacknowledged loss.
	LostCheckpoint int64 `bson:"lost_by_shard"`
	// Repair is nil unless documents are missing or outdated.
	Repair *RepairState `bson:"repair,omitempty"`
}

// RepairState is the progress of an automatic repair. Any process may continue it.
type RepairState struct {
	ID bson.ObjectID `bson:"id"`
	// After is the last checkpoint that MongoDB still had, or 0 if every order must be checked.
	After int64 `bson:"after"`
	// Next is the lowest order number that has not been checked.
	Next order.Number `bson:"next"`
}

// NewMarker returns a marker without a repair for shards 0 to shardCount-1.
func NewMarker(deployment string, shardCount int) *Marker {
	marker := &Marker{Deployment: deployment, Epoch: bson.NewObjectID(), Shards: map[int]ShardState{}}
	for shardIndex := range shardCount {
		marker.Shards[shardIndex] = ShardState{Checkpoint: getNextCheckpoint(0)}
	}
	return marker
}

// getNextCheckpoint returns a value above previous. It is derived from the clock, so that a checkpoint after a restore
// exceeds those that were lost.
func getNextCheckpoint(previous int64) int64 { return max(previous+1, time.Now().UnixMicro()) }

// ReadMarker returns the marker, or nil if there is none. It prefers the primary regardless of the URI,
// because successive reads from different secondaries could look like a restore.
func (m *Model) ReadMarker(ctx context.Context) (*Marker, error) {
	marker := new(Marker)
	err := m.primaryOrders.FindOne(ctx, bsonField("_id", MarkerID)).Decode(marker)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, nil
	}
	if err != nil {
		return nil, wrapMongoError("read marker", err)
	}
	return marker, nil
}

// CreateMarker stores marker unless one exists.
func (m *Model) CreateMarker(ctx context.Context, marker *Marker) error {
	_, err := m.writeMarker(ctx, nil, bsonField("$setOnInsert", marker), options.UpdateOne().SetUpsert(true))
	return err
}

// AdvanceCheckpoint raises a shard's checkpoint above observed and returns the new value. The caller must have read
// observed after writing the documents that the new value covers. It returns ErrMarkerChanged if the stored
// checkpoint is below observed.
func (m *Model) AdvanceCheckpoint(ctx context.Context, shardIndex int, observed int64) (int64, error) {
	field, next := getShardField(shardIndex, "checkpoint"), getNextCheckpoint(observed)
	var condition bson.D
	if observed > 0 {
		condition = bsonField(field, bsonField("$gte", observed))
	}
	return next, m.updateMarker(ctx, condition, bsonField("$max", bsonField(field, next)))
}

// ConfirmCheckpoint stores that the shard has recorded checkpoint.
func (m *Model) ConfirmCheckpoint(ctx context.Context, shardIndex int, checkpoint int64) error {
	field := getShardField(shardIndex, "confirmed")
	return m.updateMarker(ctx, nil, bsonField("$max", bsonField(field, checkpoint)))
}

// BeginRepair starts a repair from the observed state, which is behind shardCheckpoint, in place of any earlier one.
// It returns ErrMarkerChanged if the stored checkpoint is no longer the observed one.
func (m *Model) BeginRepair(ctx context.Context, shardIndex int, observed ShardState, shardCheckpoint int64) error {
	repair := RepairState{ID: bson.NewObjectID(), After: observed.Checkpoint}
	if observed.Repair != nil {
		repair.After = observed.Repair.After
	}
	field := getShardField(shardIndex, "checkpoint")
	condition := bsonField(field, bsonField("$in", bson.A{observed.Checkpoint, nil}))
	return m.updateMarker(ctx, condition, bsonField("$set", bson.D{
		{Key: field, Value: getNextCheckpoint(shardCheckpoint)},
		{Key: getShardField(shardIndex, "repair"), Value: repair},
		{Key: "epoch", Value: repair.ID},
	}))
}

// BeginRepairOfOtherShards starts a repair from the stored checkpoint for each of the first shardCount shards,
// except shardIndex and those that have one. It skips a shard whose checkpoint advances meanwhile,
// since a processor has then compared it.
func (m *Model) BeginRepairOfOtherShards(ctx context.Context, shardIndex, shardCount int) error {
	marker, err := m.ReadMarker(ctx)
	if err != nil || marker == nil {
		return err
	}
	for otherIndex, state := range marker.Shards {
		if otherIndex == shardIndex || otherIndex >= shardCount {
			continue
		}
		field := getShardField(otherIndex, "repair")
		condition := bson.D{{Key: field}, {Key: getShardField(otherIndex, "checkpoint"), Value: state.Checkpoint}}
		update := bsonField("$set", bsonField(field, RepairState{ID: bson.NewObjectID(), After: state.Checkpoint}))
		if _, err := m.writeMarker(ctx, condition, update, options.UpdateOne()); err != nil {
			return err
		}
	}
	return nil
}

// AdvanceRepair sets the Next of a repair. It returns ErrMarkerChanged unless observed is the stored state.
func (m *Model) AdvanceRepair(ctx context.Context, shardIndex int, observed RepairState, next order.Number) error {
	field := getShardField(shardIndex, "repair")
	return m.updateMarker(ctx, bsonField(field, observed), bsonField("$set", bsonField(field+".next", next)))
}

// FinishRepair ends a repair. It returns ErrMarkerChanged if the stored one is another, or is behind observed.
func (m *Model) FinishRepair(ctx context.Context, shardIndex int, observed RepairState) error {
	field := getShardField(shardIndex, "repair")
	condition := bson.D{
		{Key: field + ".id", Value: observed.ID},
		{Key: field + ".next", Value: bsonField("$gte", observed.Next)},
	}
	return m.updateMarker(ctx, condition, bsonField("$unset", bsonField(field, "")))
}

// RecordShardLoss stores that a shard is at shardCheckpoint although it had recorded the higher value confirmed.
func (m *Model) RecordShardLoss(ctx context.Context, shardIndex int, confirmed, shardCheckpoint int64) error {
	return m.updateMarker(ctx, nil, bson.D{
		{Key: "$max", Value: bsonField(getShardField(shardIndex, "lost_by_shard"), confirmed)},
		{Key: "$min", Value: bsonField(getShardField(shardIndex, "confirmed"), shardCheckpoint)},
	})
}

// AcknowledgeShardLoss resets LostCheckpoint. It returns ErrMarkerChanged unless observed is the stored value.
func (m *Model) AcknowledgeShardLoss(ctx context.Context, shardIndex int, observed int64) error {
	field := getShardField(shardIndex, "lost_by_shard")
	return m.updateMarker(ctx, bsonField(field, observed), bsonField("$unset", bsonField(field, "")))
}

// updateMarker returns ErrMarkerChanged if the marker is missing or does not meet condition.
func (m *Model) updateMarker(ctx context.Context, condition, update bson.D) error {
	result, err := m.writeMarker(ctx, condition, update, options.UpdateOne())
	if err == nil && result.MatchedCount == 0 {
		return ErrMarkerChanged
	}
	return err
}

// writeMarker bypasses a validator that an operator has added for orders. That needs a privilege beyond
// the role readWrite, so it is requested only after a rejection.
func (m *Model) writeMarker(
	ctx context.Context, condition, update bson.D, updateOptions *options.UpdateOneOptionsBuilder,
) (*mongo.UpdateResult, error) {
	collection, err := m.getDurableCollection(ctx, CollectionName)
	if err != nil {
		return nil, err
	}
	filter := append(bsonField("_id", MarkerID), condition...)
	result, err := collection.UpdateOne(ctx, filter, update, updateOptions)
	exception, isException := errors.AsType[mongo.WriteException](err)
	if isException && exception.HasErrorCode(codeValidationFailure) {
		result, err = collection.UpdateOne(ctx, filter, update, updateOptions.SetBypassDocumentValidation(true))
	}
	return result, wrapMongoError("write marker", err)
}

func getShardField(shardIndex int, name string) string {
	return "shards." + strconv.Itoa(shardIndex) + "." + name
}
