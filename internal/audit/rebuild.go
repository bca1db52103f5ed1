package audit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding"
)

// RebuildOptions configure a rebuild.
type RebuildOptions struct {
	// Restart discards the progress of an interrupted rebuild.
	Restart bool
	Reporting
}

// RebuildReport is the result of a rebuild. Its findings are the orders that got no document,
// and the orphan documents that it removed.
type RebuildReport struct {
	Report
	// WrittenCount counts the documents that were missing or differed.
	WrittenCount int `json:"written"`
	// ResumedCount counts the orders that interrupted runs have processed. They are not in OrderCount,
	// but those that got no document are counted in UnresolvedCount.
	ResumedCount int `json:"resumed"`
}

// Rebuild rewrites every document that differs from its order, and deletes orphan documents. It works in place, so
// reads continue. After an error or an interruption, the next call resumes from the saved progress. It stops
// with order.ErrUnsupportedSchema at an order whose document only a later release can write.
func (d Deployment) Rebuild(ctx context.Context, options RebuildOptions) (RebuildReport, error) {
	if err := d.Migrate(ctx); err != nil {
		return RebuildReport{}, err
	}
	states, err := d.compareAllCheckpoints(ctx)
	if err != nil {
		return RebuildReport{}, err
	}
	progress, err := d.Documents.OpenRebuildProgress(ctx)
	if err != nil {
		return RebuildReport{}, fmt.Errorf("open the rebuild's progress: %w", err)
	}
	if options.Restart {
		if err := progress.Clear(ctx); err != nil {
			return RebuildReport{}, fmt.Errorf("clear the rebuild's progress: %w", err)
		}
	}

	builder := newReportBuilder(options.Reporting)
	runs := make([]shardRebuild, len(d.Cluster.ListShards()))
	err = d.Cluster.ForEachShardUntilError(ctx, func(ctx context.Context, shard *sharding.Shard) error {
		runs[shard.Index] = shardRebuild{Deployment: d, shard: shard, progress: progress, builder: builder}
		if err := runs[shard.Index].run(ctx); err != nil {
			return fmt.Errorf("rebuild the documents of shard %d: %w", shard.Index, err)
		}
		return nil
	})
	var documentCount int
	if err == nil {
		documentCount, err = d.findOrphanDocuments(ctx, orderstore.AllNumbers, true, builder)
	}
	result := RebuildReport{Report: builder.finish()}
	for _, run := range runs {
		result.WrittenCount += run.writtenCount
		result.ResumedCount += run.start.OrderCount
		result.UnresolvedCount += run.start.UnresolvedCount
	}
	if err == nil {
		err = progress.Finish(ctx)
	}
	missingCount := result.OrderCount + result.ResumedCount - result.UnresolvedCount - documentCount
	if err == nil && missingCount > 0 {
		err = fmt.Errorf("at least %d documents were deleted behind the rebuild: run it again", missingCount)
	}
	if err == nil {
		err = d.resolveLosses(ctx, states, runs)
	}
	return result, err
}

// resolveLosses ends the repairs and acknowledges the shard losses that states recorded before the runs began.
// A resumed run skipped some orders, so it ends neither, and the repair is run instead.
func (d Deployment) resolveLosses(ctx context.Context, states []readmodel.ShardState, runs []shardRebuild) error {
	for shardIndex, state := range states {
		run := runs[shardIndex]
		isResumed := run.start.Next > 0
		var err error
		switch {
		case state.Repair == nil:
		case isResumed:
			err = d.RepairLoss(ctx, run.shard, *state.Repair)
		default:
			err = ignoreConflict(d.Documents.FinishRepair(ctx, shardIndex, *state.Repair))
		}
		if err == nil && !isResumed {
			err = d.acknowledgeShardLoss(ctx, shardIndex, state)
		}
		if err != nil {
			return fmt.Errorf("resolve the data loss of shard %d: %w", shardIndex, err)
		}
	}
	return nil
}

type shardRebuild struct {
	Deployment
	shard    *sharding.Shard
	progress *readmodel.RebuildProgress
	builder  *reportBuilder

	start, current readmodel.RebuildCheckpoint
	writtenCount   int
}

func (r *shardRebuild) run(ctx context.Context) (err error) {
	r.start, err = r.progress.Load(ctx, r.shard.Index)
	if err != nil {
		return fmt.Errorf("load the rebuild's progress: %w", err)
	}
	r.current = r.start
	writer := pageWriter{
		Deployment: r.Deployment, shard: r.shard, writeDocuments: r.repairDocuments, recordPage: r.recordPage,
	}
	return writer.writeRanges(ctx, []orderstore.NumberRange{orderstore.AllNumbers}, r.start.Next)
}

func (r *shardRebuild) recordPage(ctx context.Context, page *pageResult) error {
	// The last range is open-ended, and later orders will fall into it.
	if page.pageRange.Last < orderstore.AllNumbers.Last {
		r.current.Next = page.pageRange.Last + 1
		r.current.SentinelNumber = cmp.Or(r.current.SentinelNumber, page.sentinelNumber)
		r.current.OrderCount += page.orderCount
		r.current.UnresolvedCount += len(page.findings)
		if err := r.progress.Save(ctx, r.current); err != nil {
			return err
		}
	}
	r.writtenCount += page.writtenCount
	r.builder.add(page.orderCount, 0, page.findings)
	return nil
}
