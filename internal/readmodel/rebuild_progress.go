package readmodel

import (
	"bytes"
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/order"
)

const (
	progressCollection = "rebuild"
	// checkpointLifetime keeps an unrelated later rebuild from resuming an abandoned one.
	checkpointLifetime = 24 * time.Hour
)

var errCollectionDropped = errors.New("the collection of orders was dropped during the rebuild: run it again")

// RebuildCheckpoint is the progress of a rebuild on one shard.
type RebuildCheckpoint struct {
	Shard           int          `bson:"_id"`
	Next            order.Number `bson:"next"`
	OrderCount      int          `bson:"orders"`
	UnresolvedCount int          `bson:"unresolved"`

	// The checkpoint is valid only while the collection has this UUID and the document of SentinelNumber.
	CollectionUUID []byte       `bson:"collection"`
	SentinelNumber order.Number `bson:"witness"`
	SavedAt        time.Time    `bson:"saved_at"`
}

// RebuildProgress stores the checkpoints of a rebuild in the documents' database, so a restore rolls both back.
type RebuildProgress struct {
	orders      *mongo.Collection
	checkpoints *mongo.Collection
	// collectionUUID identifies the documents' collection. It changes if the collection is dropped and recreated.
	collectionUUID []byte
}

// OpenRebuildProgress returns an error if the documents' collection does not exist.
func (m *Model) OpenRebuildProgress(ctx context.Context) (*RebuildProgress, error) {
	p := &RebuildProgress{orders: m.orders, checkpoints: m.orders.Database().Collection(progressCollection)}
	var err error
	p.collectionUUID, err = p.readCollectionUUID(ctx)
	return p, err
}

func (p *RebuildProgress) readCollectionUUID(ctx context.Context) ([]byte, error) {
	specifications, err := p.orders.Database().ListCollectionSpecifications(ctx, bson.M{"name": CollectionName})
	if err != nil {
		return nil, wrapMongoError("list collections", err)
	}
	if len(specifications) == 0 || specifications[0].UUID == nil {
		return nil, errCollectionDropped
	}
	return specifications[0].UUID.Data, nil
}

// Load returns the shard's checkpoint, or an initial one if it has no valid checkpoint.
func (p *RebuildProgress) Load(ctx context.Context, shardIndex int) (RebuildCheckpoint, error) {
	var saved RebuildCheckpoint
	filter := bson.M{
		"_id": shardIndex, "collection": p.collectionUUID,
		"saved_at": bson.M{"$gt": time.Now().Add(-checkpointLifetime)},
	}
	err := p.checkpoints.FindOne(ctx, filter).Decode(&saved)
	if err == nil {
		err = p.orders.FindOne(ctx, bson.M{"_id": saved.SentinelNumber.String()}).Err()
	}
	if errors.Is(err, mongo.ErrNoDocuments) {
		return RebuildCheckpoint{Shard: shardIndex}, nil
	}
	return saved, wrapMongoError("load rebuild checkpoint", err)
}

// Save replaces the checkpoint of checkpoint.Shard.
func (p *RebuildProgress) Save(ctx context.Context, checkpoint RebuildCheckpoint) error {
	checkpoint.CollectionUUID, checkpoint.SavedAt = p.collectionUUID, time.Now()
	upsert := options.Replace().SetUpsert(true)
	_, err := p.checkpoints.ReplaceOne(ctx, bson.M{"_id": checkpoint.Shard}, checkpoint, upsert)
	return wrapMongoError("save rebuild checkpoint", err)
}

// Clear deletes all checkpoints.
func (p *RebuildProgress) Clear(ctx context.Context) error {
	return wrapMongoError("clear rebuild checkpoints", p.checkpoints.Drop(ctx))
}

// Finish deletes all checkpoints. It returns an error if the documents' collection was dropped since
// OpenRebuildProgress.
func (p *RebuildProgress) Finish(ctx context.Context) error {
	currentUUID, err := p.readCollectionUUID(ctx)
	if err == nil && !bytes.Equal(currentUUID, p.collectionUUID) {
		err = errCollectionDropped
	}
	return errors.Join(err, p.Clear(ctx))
}
