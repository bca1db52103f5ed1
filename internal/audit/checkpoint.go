package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding"
)

// CompareCheckpoints compares a shard's checkpoint with MongoDB's, records in the marker whichever side has lost data,
// and returns the shard's state after that. It returns readmodel.ErrOtherDeployment for another deployment's MongoDB.
func (d Deployment) CompareCheckpoints(ctx context.Context, shard *sharding.Shard) (readmodel.ShardState, error) {
	// A value is compared only with one that was read after it, so concurrent advances never look like a loss.
	var shardCheckpoint int64
	for {
		state, err := d.readShardState(ctx, shard)
		if err != nil {
			return state, err
		}
		if state.Checkpoint < shardCheckpoint {
			slog.Warn("MongoDB has lost data", "shard", shard.Index,
				"mongodb_checkpoint", state.Checkpoint, "shard_checkpoint", shardCheckpoint)
			// The loss affects every shard's documents, also those of a shard that is down and cannot be compared.
			shardCount := len(d.Cluster.ListShardsInUse())
			if err := d.Documents.BeginRepairOfOtherShards(ctx, shard.Index, shardCount); err != nil {
				return state, err
			}
			if err := ignoreConflict(d.Documents.BeginRepair(ctx, shard.Index, state, shardCheckpoint)); err != nil {
				return state, err
			}
			continue
		}
		shardCheckpoint, err = readShardCheckpoint(ctx, shard)
		if err != nil {
			return state, err
		}
		if shardCheckpoint < state.Confirmed {
			slog.Error("a shard has lost data: see docs/operations.md", "shard", shard.Index,
				"confirmed_checkpoint", state.Confirmed, "shard_checkpoint", shardCheckpoint)
			if err := d.Documents.RecordShardLoss(ctx, shard.Index, state.Confirmed, shardCheckpoint); err != nil {
				return state, err
			}
			continue
		}
		if state.Checkpoint >= shardCheckpoint {
			return state, nil
		}
	}
}

// AdvanceCheckpoint is an outbox.CheckpointFunc. It advances the checkpoint in MongoDB and then on the shard,
// so every copy of MongoDB that lacks one of the documents is below the shard's checkpoint.
func (d Deployment) AdvanceCheckpoint(ctx context.Context, shard *sharding.Shard, numbers []order.Number) error {
	state, err := d.CompareCheckpoints(ctx, shard)
	if err != nil {
		return err
	}
	checkpoint, err := d.Documents.AdvanceCheckpoint(ctx, shard.Index, state.Checkpoint)
	if err != nil {
		return err
	}
	if err := writeShardCheckpoint(ctx, shard, checkpoint, numbers); err != nil {
		return err
	}
	return d.Documents.ConfirmCheckpoint(ctx, shard.Index, checkpoint)
}

// readShardState returns the shard's part of the marker, which it creates if it is missing.
func (d Deployment) readShardState(ctx context.Context, shard *sharding.Shard) (readmodel.ShardState, error) {
	deployment, err := d.Cluster.GetDeploymentID()
	if err != nil {
		return readmodel.ShardState{}, err
	}
	for {
		marker, err := d.Documents.ReadMarker(ctx)
		if err != nil {
			return readmodel.ShardState{}, err
		}
		if marker != nil && marker.Deployment != deployment {
			return readmodel.ShardState{}, readmodel.ErrOtherDeployment
		}
		if marker != nil {
			return marker.Shards[shard.Index], nil
		}
		if err := d.initializeReadModel(ctx, deployment); err != nil {
			return readmodel.ShardState{}, fmt.Errorf("initialize the read model: %w", err)
		}
	}
}

// initializeReadModel creates the claim, the indexes and a marker that requires a full repair for each shard
// that has orders or cannot be read.
func (d Deployment) initializeReadModel(ctx context.Context, deployment string) error {
	if err := d.Documents.Claim(ctx, deployment); err != nil {
		return err
	}
	if err := d.Documents.Migrate(ctx); err != nil {
		return err
	}
	shards := d.Cluster.ListShardsInUse()
	marker := readmodel.NewMarker(deployment, len(shards))
	for _, shard := range shards {
		if hasOrders, err := d.Orders.HasOrders(ctx, shard); hasOrders || err != nil {
			state := marker.Shards[shard.Index]
			state.Repair = &readmodel.RepairState{ID: marker.Epoch}
			marker.Shards[shard.Index] = state
		}
	}
	return d.Documents.CreateMarker(ctx, marker)
}

// adoptReadModel gives every shard its first checkpoint. If no shard has one and MongoDB has documents, they are
// from a release without checkpoints and count as complete.
func (d Deployment) adoptReadModel(ctx context.Context) error {
	deployment, err := d.Cluster.GetDeploymentID()
	if err != nil {
		return err
	}
	shards := d.Cluster.ListShardsInUse()
	var newShards []*sharding.Shard
	for _, shard := range shards {
		checkpoint, err := readShardCheckpoint(ctx, shard)
		if err != nil {
			return err
		}
		if checkpoint == 0 {
			newShards = append(newShards, shard)
		}
	}
	documentCount, err := d.Documents.Count(ctx)
	if err != nil {
		return err
	}
	if len(newShards) == len(shards) && documentCount > 0 {
		if err := d.Documents.CreateMarker(ctx, readmodel.NewMarker(deployment, len(shards))); err != nil {
			return err
		}
	}
	for _, shard := range newShards {
		if err := d.AdvanceCheckpoint(ctx, shard, []order.Number{0}); err != nil {
			return err
		}
	}
	return nil
}

// compareAllCheckpoints calls CompareCheckpoints for the shards in use, and returns their states by shard index.
func (d Deployment) compareAllCheckpoints(ctx context.Context) ([]readmodel.ShardState, error) {
	var states []readmodel.ShardState
	for _, shard := range d.Cluster.ListShardsInUse() {
		state, err := d.CompareCheckpoints(ctx, shard)
		if err != nil {
			return nil, fmt.Errorf("compare the checkpoints of shard %d: %w", shard.Index, err)
		}
		states = append(states, state)
	}
	return states, nil
}

// acknowledgeShardLoss clears the loss that observed records, if any. One that was detected later stays.
func (d Deployment) acknowledgeShardLoss(ctx context.Context, shardIndex int, observed readmodel.ShardState) error {
	if observed.LostCheckpoint == 0 {
		return nil
	}
	return ignoreConflict(d.Documents.AcknowledgeShardLoss(ctx, shardIndex, observed.LostCheckpoint))
}

// ignoreConflict returns nil for readmodel.ErrMarkerChanged, and err otherwise.
func ignoreConflict(err error) error {
	if errors.Is(err, readmodel.ErrMarkerChanged) {
		return nil
	}
	return err
}
