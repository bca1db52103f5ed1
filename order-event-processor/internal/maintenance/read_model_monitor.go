package maintenance

import (
	"context"
	"errors"
	"time"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding"
)

// ownerCheckTimeout bounds how long an unreachable MongoDB delays the start of a processor.
const ownerCheckTimeout = time.Second

// ReadModelMonitorConfig configures a ReadModelMonitor.
type ReadModelMonitorConfig struct {
	Deployment audit.Deployment
	// Interval is the time between two checks of a shard.
	Interval time.Duration
}

// ReadModelMonitor compares the checkpoints of MongoDB and the shards, and repairs what MongoDB has lost.
// Any number of processes may run one.
type ReadModelMonitor struct {
	config ReadModelMonitorConfig
	// highestCheckpoints holds, by shard index, the highest checkpoint seen in MongoDB, or 0 before the first check.
	highestCheckpoints []int64
}

// NewReadModelMonitor returns readmodel.ErrOtherDeployment if MongoDB belongs to other shards. If a server is
// unreachable it succeeds, and leaves that check to Run.
func NewReadModelMonitor(ctx context.Context, config ReadModelMonitorConfig) (*ReadModelMonitor, error) {
	ctx, cancel := context.WithTimeout(ctx, ownerCheckTimeout)
	defer cancel()
	if err := config.Deployment.VerifyOwner(ctx); errors.Is(err, readmodel.ErrOtherDeployment) {
		return nil, err
	}
	shardCount := len(config.Deployment.Cluster.ListShards())
	return &ReadModelMonitor{config: config, highestCheckpoints: make([]int64, shardCount)}, nil
}

// Run checks the shards in use until ctx ends, and then returns nil. It returns readmodel.ErrOtherDeployment
// as soon as MongoDB turns out to belong to other shards.
func (m *ReadModelMonitor) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	checkShard := func(ctx context.Context, shard *sharding.Shard) (bool, error) {
		err := m.runOnce(ctx, shard)
		if errors.Is(err, readmodel.ErrOtherDeployment) {
			stop(err)
		}
		return false, err
	}
	repeatOnShards(ctx, m.config.Deployment.Cluster, "checking the read model", m.config.Interval, checkShard)
	if err := context.Cause(ctx); errors.Is(err, readmodel.ErrOtherDeployment) {
		return err
	}
	return nil
}

// runOnce compares the checkpoints of shard, and repairs any loss that they show.
func (m *ReadModelMonitor) runOnce(ctx context.Context, shard *sharding.Shard) error {
	deployment := m.config.Deployment
	state, err := deployment.CompareCheckpoints(ctx, shard)
	if err != nil {
		return err
	}
	// A reader waits for the highest checkpoint that it has seen. If MongoDB and the shard were restored together,
	// no repair would raise the checkpoint to that value.
	highest := &m.highestCheckpoints[shard.Index]
	if *highest == 0 || state.Checkpoint < *highest {
		state.Checkpoint, err = deployment.Documents.AdvanceCheckpoint(ctx, shard.Index, state.Checkpoint)
		if err != nil {
			return err
		}
	}
	*highest = max(*highest, state.Checkpoint)
	if state.Repair == nil {
		return nil
	}
	return deployment.RepairLoss(ctx, shard, *state.Repair)
}
