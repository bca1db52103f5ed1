package audit

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/sharding"
)

// prefetchPageCount is how many of a shard's pages are processed concurrently with the oldest, so that no
// server waits for another.
const prefetchPageCount = 2

// pageWriter writes the documents of one shard's orders, several pages at once.
type pageWriter struct {
	Deployment
	shard *sharding.Shard
	// writeDocuments receives the valid orders of a page, in ascending order.
	writeDocuments func(context.Context, *sharding.Shard, []*order.Order) (int, []Finding, error)
	// recordPage receives the finished pages one at a time, in ascending order.
	recordPage func(context.Context, *pageResult) error
}

// pageResult is one page's result, which may be read once done is closed.
type pageResult struct {
	done chan struct{}
	err  error

	pageRange                orderstore.NumberRange
	orderCount, writtenCount int
	// sentinelNumber is an order that now has a document, or zero.
	sentinelNumber order.Number
	findings       []Finding
}

// writeRanges processes the orders in ranges, which are ascending, from the number first on. It stops at the
// first error.
func (w pageWriter) writeRanges(ctx context.Context, ranges []orderstore.NumberRange, first order.Number) error {
	tasks, ctx := errgroup.WithContext(ctx)
	pages := make(chan *pageResult, prefetchPageCount)
	tasks.Go(func() error {
		defer close(pages)
		for _, numberRange := range ranges {
			numberRange.First = max(numberRange.First, first)
			if err := w.startPages(ctx, numberRange, tasks, pages); err != nil {
				return err
			}
		}
		return nil
	})
	tasks.Go(func() error {
		for page := range pages {
			<-page.done
			if page.err != nil {
				return page.err
			}
			if err := w.recordPage(ctx, page); err != nil {
				return fmt.Errorf("save the progress: %w", err)
			}
		}
		return nil
	})
	return tasks.Wait()
}

func (w pageWriter) startPages(
	ctx context.Context, numberRange orderstore.NumberRange, tasks *errgroup.Group, pages chan<- *pageResult,
) error {
	for pageRange, err := range w.Orders.SplitRange(ctx, w.shard, numberRange) {
		if err != nil {
			return err
		}
		page := &pageResult{pageRange: pageRange, done: make(chan struct{})}
		select {
		case pages <- page:
		case <-ctx.Done():
			return ctx.Err()
		}
		tasks.Go(func() error {
			defer close(page.done)
			page.err = w.writePage(ctx, page)
			return page.err
		})
	}
	return nil
}

func (w pageWriter) writePage(ctx context.Context, result *pageResult) error {
	page, err := w.Orders.ReadRange(ctx, w.shard, result.pageRange)
	if err != nil {
		return err
	}
	valid, invalid, err := w.partitionOrders(w.shard, page)
	if err != nil {
		return err
	}
	writtenCount, rejected, err := w.writeDocuments(ctx, w.shard, valid)
	if err != nil {
		return fmt.Errorf("write documents: %w", err)
	}
	result.orderCount, result.writtenCount = page.CountOrders(), writtenCount
	result.findings = slices.Concat(invalid, rejected)
	if len(valid) > 0 && len(rejected) == 0 {
		result.sentinelNumber = valid[0].Number
	}
	return nil
}
