package audit

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding"
)

// RepairLoss continues a repair that CompareCheckpoints returned, and ends it. It deletes no document, and replaces
// only earlier versions of an order's own history.
//
// Progress is saved by compare-and-set after each page. If another process is ahead, or MongoDB loses data again,
// RepairLoss returns nil early and the marker records the remainder. So a repair needs no leader and survives a crash.
func (d Deployment) RepairLoss(ctx context.Context, shard *sharding.Shard, repair readmodel.RepairState) error {
	if err := d.Documents.Migrate(ctx); err != nil {
		return fmt.Errorf("migrate the read model: %w", err)
	}
	ranges, err := listRangesAfterCheckpoint(ctx, shard, repair.After)
	if err != nil {
		return err
	}
	recordPage := func(ctx context.Context, page *pageResult) error {
		for _, finding := range page.findings {
			slog.Error("the repair skipped an order: run `orderctl audit`",
				"order", finding.Number.String(), "finding", finding.Kind)
		}
		err := d.Documents.AdvanceRepair(ctx, shard.Index, repair, page.pageRange.Last+1)
		repair.Next = page.pageRange.Last + 1
		return err
	}
	writer := pageWriter{Deployment: d, shard: shard, writeDocuments: d.writeLostDocuments, recordPage: recordPage}
	if err := writer.writeRanges(ctx, ranges, repair.Next); err != nil {
		return ignoreConflict(fmt.Errorf("repair the documents of shard %d: %w", shard.Index, err))
	}
	if err := d.Documents.FinishRepair(ctx, shard.Index, repair); err != nil {
		return ignoreConflict(fmt.Errorf("finish the repair of shard %d: %w", shard.Index, err))
	}
	slog.Info("the read model is repaired", "shard", shard.Index, "after_checkpoint", repair.After)
	return nil
}

// writeLostDocuments writes the orders whose document is missing or has a lower version.
func (d Deployment) writeLostDocuments(
	ctx context.Context, _ *sharding.Shard, orders []*order.Order,
) (writtenCount int, rejected []Finding, err error) {
	versions, err := d.Documents.GetVersions(ctx, orders)
	if err != nil {
		return 0, nil, err
	}
	lost := slices.DeleteFunc(slices.Clone(orders), func(o *order.Order) bool {
		return versions[o.Number] >= o.Version
	})
	return countWrites(lost, d.Documents.Write(ctx, lost))
}
