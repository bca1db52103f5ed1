package readmodel

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

const claimCollection = "deployment"

// ErrOtherDeployment means that the database is claimed by another deployment id.
var ErrOtherDeployment = errors.New(
	"the database in ORDER_MONGO_URI belongs to other shards than those in ORDER_SHARDS: " +
		"correct the setting, or drop that database if its shards no longer exist")

// Claim records deployment as the owner of an unclaimed database. It returns ErrOtherDeployment if the claim or the
// marker names another one.
func (m *Model) Claim(ctx context.Context, deployment string) error {
	startedAt := time.Now()
	marker, err := m.ReadMarker(ctx)
	if err != nil {
		return err
	}
	if marker != nil && marker.Deployment != deployment {
		return ErrOtherDeployment
	}
	claims, err := m.getDurableCollection(ctx, claimCollection)
	if err != nil {
		return err
	}
	var claim struct{ Deployment string }
	update := bsonField("$setOnInsert", bsonField("deployment", deployment))
	err = claims.FindOneAndUpdate(ctx, bsonField("_id", "shards"), update,
		options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Decode(&claim)
	if err != nil {
		return wrapMongoError("claim database", err)
	}
	if claim.Deployment != deployment {
		return ErrOtherDeployment
	}
	m.claimedAt.Store(&startedAt)
	return nil
}

// EnsureClaimed calls Claim unless that has succeeded since the last reconnect. Every call must pass
// the same deployment.
func (m *Model) EnsureClaimed(ctx context.Context, deployment string) error {
	if claimedAt := m.claimedAt.Load(); claimedAt != nil && claimedAt.After(*m.reconnectedAt.Load()) {
		return nil
	}
	return m.Claim(ctx, deployment)
}
