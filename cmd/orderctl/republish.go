package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/sharding"
)

type republishCommand struct {
	Numbers []order.Number `arg:"" optional:"" name:"number" help:"Orders whose events are all republished."`
	periodFlags
	Handlers []handlerName `placeholder:"NAME" help:"Any of ${handlers}. Default: readmodel and topic."`
}

func (republishCommand) Help() string {
	return `The events become owed again, and the processors send them. Nobody is notified again unless
--handlers names notifications, and no payment or refund is repeated.

Examples:

	orderctl republish 20270104-000012345 20270104-000012346
	orderctl republish --from 2027-01-04 --to 2027-01-04
	orderctl republish --from "2027-01-04 12:00" --to "2027-01-04 12:30" --handlers topic`
}

func (c republishCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	isByNumber := len(c.Numbers) > 0
	if isByNumber == c.hasPeriod() || c.hasPeriod() && c.From == "" {
		return usageErrorf("give either order numbers, or a period with --from and optionally --to (see --help)")
	}
	settings, err := config.Load[config.Store](environ)
	if err != nil {
		return err
	}
	from, until, err := c.parseBounds(settings.Zone)
	if err != nil {
		return err
	}
	handlers := toHandlers(c.Handlers)
	if len(handlers) == 0 {
		handlers = orderstore.DefaultRepublishHandlers
	} else if slices.Contains(handlers, outbox.Topic) && settings.TopicARN == "" {
		return usageErrorf("--handlers names topic, and ORDER_TOPIC_ARN is not set")
	}
	stores, err := storage.Open(ctx, settings)
	if err != nil {
		return err
	}
	defer stores.Close()

	job := republishJob{stores: stores, handlers: handlers}
	if isByNumber {
		err = job.republishOrders(ctx, c.Numbers)
	} else {
		err = job.republishPeriod(ctx, from, until)
	}
	out.PrintLinef("Scheduled for republishing: %s of %s.",
		formatCount(job.entryCount, "event"), formatCount(job.orderCount, "order"))
	if job.failureCount > 0 {
		err = errors.Join(err, fmt.Errorf("%s could not be republished", formatCount(job.failureCount, "order")))
	}
	return err
}

// republishJob inserts outbox entries for stored events, and accumulates the counts for the summary.
type republishJob struct {
	stores   *storage.Storage
	handlers []outbox.Handler
	// entryCount counts an event once for each handler that receives it.
	entryCount   int
	orderCount   int
	failureCount int
}

// republishOrders republishes every event of the given orders. It records the failure of an order and continues,
// so it returns only the error of ctx.
func (j *republishJob) republishOrders(ctx context.Context, numbers []order.Number) error {
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		entryCount, err := j.stores.Orders.Republish(ctx, number, j.handlers)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			j.recordFailure(number, err)
		case entryCount > 0:
			j.orderCount++
			j.entryCount += entryCount
		}
	}
	return nil
}

// republishPeriod republishes the events in [from, until) on every shard. It records a corrupt order as a failure.
func (j *republishJob) republishPeriod(ctx context.Context, from, until time.Time) error {
	progress := startProgressBar("Republishing")
	defer progress.stop()
	var mutex sync.Mutex
	recordPage := func(page orderstore.RepublishProgress) {
		mutex.Lock()
		defer mutex.Unlock()
		j.orderCount += page.OrderCount
		j.entryCount += page.EntryCount
		for _, number := range page.CorruptNumbers {
			j.recordFailure(number, order.ErrCorrupt)
		}
		progress.addOrders(page.ExaminedCount)
	}
	return j.stores.Cluster.ForEachShard(func(shard *sharding.Shard) error {
		return j.stores.Orders.RepublishPeriod(ctx, shard, from, until, j.handlers, recordPage)
	})
}

func (j *republishJob) recordFailure(number order.Number, err error) {
	j.failureCount++
	fmt.Fprintf(os.Stderr, "%s: %v\n", number, err)
}
