package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding"
)

// orphanBatchSize is how many document numbers are looked up on the shards at once.
const orphanBatchSize = 2000

// ReplaceDocuments makes the documents of orders current, whatever they hold, and covers them with a checkpoint,
// so that their read model entries may be deleted. orders must be on shard, in ascending order. It returns an error
// if MongoDB rejects a document.
func (d Deployment) ReplaceDocuments(ctx context.Context, shard *sharding.Shard, orders []*order.Order) error {
	if len(orders) == 0 {
		return nil
	}
	_, rejected, err := d.repairDocuments(ctx, shard, orders)
	if err != nil {
		return err
	}
	if len(rejected) > 0 {
		return fmt.Errorf("order %s: %s", rejected[0].Number, rejected[0].Detail)
	}
	numbers := lo.Map(orders, func(o *order.Order, _ int) order.Number { return o.Number })
	return d.AdvanceCheckpoint(ctx, shard, numbers)
}

// repairDocuments rewrites the documents that differ from orders, which must be in ascending order. It returns the
// count of written documents, and a finding for each that MongoDB rejected.
func (d Deployment) repairDocuments(
	ctx context.Context, shard *sharding.Shard, orders []*order.Order,
) (writtenCount int, rejected []Finding, err error) {
	differences, err := d.Documents.Compare(ctx, orders)
	if err != nil {
		return 0, nil, err
	}
	var outdated []*order.Order
	documentVersions := map[order.Number]int{}
	for _, difference := range differences {
		if difference.Kind == readmodel.Newer {
			documentVersions[difference.Number] = difference.StoredVersion
			continue
		}
		i, _ := slices.BinarySearchFunc(orders, difference.Number, func(o *order.Order, n order.Number) int {
			return cmp.Compare(o.Number, n)
		})
		outdated = append(outdated, orders[i])
	}
	deleted, err := d.deleteNewerDocuments(ctx, shard, documentVersions)
	if err != nil {
		return 0, nil, fmt.Errorf("delete documents that are newer than their orders: %w", err)
	}
	outdated = append(outdated, deleted...)
	return countWrites(outdated, d.Documents.Repair(ctx, outdated))
}

// countWrites turns the rejections among errs, the results of writing orders, into findings.
// It returns the first error of another kind.
func countWrites(orders []*order.Order, errs []error) (writtenCount int, rejected []Finding, err error) {
	for i, err := range errs {
		if errors.Is(err, readmodel.ErrRejected) {
			finding := Finding{Number: orders[i].Number, Kind: RejectedDocument, Detail: err.Error()}
			rejected = append(rejected, finding)
		} else if err != nil {
			return 0, nil, err
		}
	}
	return len(orders) - len(rejected), rejected, nil
}

// deleteNewerDocuments deletes the documents whose version in documentVersions exceeds that of their order, since no
// write would replace them. It returns those orders reloaded, because a write of a later version may have been skipped
// before the deletion.
func (d Deployment) deleteNewerDocuments(
	ctx context.Context, shard *sharding.Shard, documentVersions map[order.Number]int,
) ([]*order.Order, error) {
	page, err := d.Orders.ReadNumbers(ctx, shard, slices.Collect(maps.Keys(documentVersions)))
	if err != nil {
		return nil, err
	}
	var deleted []order.Number
	for _, o := range page.Orders {
		if o.Version < documentVersions[o.Number] {
			if err := d.Documents.Delete(ctx, o.Number); err != nil {
				return nil, err
			}
			deleted = append(deleted, o.Number)
		}
	}
	page, err = d.Orders.ReadNumbers(ctx, shard, deleted)
	return page.Orders, err
}

// findOrphanDocuments adds a finding to builder for each document in numberRange without an order, and returns the
// count of the other documents. An order is committed before its document is written and is never deleted, so these
// findings need no confirmation.
func (d Deployment) findOrphanDocuments(
	ctx context.Context, numberRange orderstore.NumberRange, shouldDelete bool, builder *reportBuilder,
) (validCount int, err error) {
	checkBatch := func(numbers []order.Number) error {
		absent, err := d.Orders.FilterAbsent(ctx, numbers)
		if err != nil {
			return fmt.Errorf("find orphan documents: %w", err)
		}
		validCount += len(numbers) - len(absent)
		for _, number := range absent {
			if shouldDelete {
				if err := d.Documents.Delete(ctx, number); err != nil {
					return fmt.Errorf("delete orphan document %s: %w", number, err)
				}
			}
			builder.add(0, 0, []Finding{{
				Number: number, Kind: OrphanDocument, Repaired: shouldDelete,
				Detail: "it has a document, and no shard holds it",
			}})
		}
		return nil
	}
	numbers := make([]order.Number, 0, orphanBatchSize)
	for number, err := range d.Documents.ListNumbers(ctx, numberRange.First, numberRange.Last) {
		if err != nil {
			return 0, fmt.Errorf("list document numbers: %w", err)
		}
		numbers = append(numbers, number)
		if len(numbers) == orphanBatchSize {
			if err := checkBatch(numbers); err != nil {
				return 0, err
			}
			numbers = numbers[:0]
		}
	}
	err = checkBatch(numbers)
	return validCount, err
}
