package main

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jumun/jumun/sharding"
)

type parkedRetryCommand struct {
	parkedFilterFlags
	DeadLetters bool `help:"Send the dead letters back to the queue."`
	All         bool `help:"Retry every parked event and dead letter. First resolve any work that was done manually."`
}

func (c parkedRetryCommand) Run(ctx context.Context, environ Environ, out Printer) (err error) {
	hasNumbers := len(c.Numbers) > 0
	switch {
	case c.All && hasNumbers:
		return usageErrorf("give order numbers or --all, not both")
	case !c.All && !hasNumbers && (!c.DeadLetters || len(c.Handlers) > 0):
		return usageErrorf("give order numbers, --dead-letters or --all: a retry repeats a refund that was paid " +
			"manually, unless `orderctl parked resolve` has recorded it")
	}
	if c.All || hasNumbers {
		err = c.retryEvents(ctx, environ, out)
	}
	if c.DeadLetters || c.All && c.isUnfiltered() {
		err = errors.Join(err, retryDeadLetters(ctx, environ, out))
	}
	return err
}

// retryEvents makes the selected parked events due, and prints their count. If a shard fails, it still retries the
// events of the others. It returns errNotParked if order numbers were given and no event matched.
func (c parkedRetryCommand) retryEvents(ctx context.Context, environ Environ, out Printer) error {
	stores, err := openStorage(ctx, environ)
	if err != nil {
		return err
	}
	defer stores.Close()
	var retriedCount atomic.Int64
	err = stores.Cluster.ForEachShard(func(shard *sharding.Shard) error {
		entryCount, err := stores.Outbox.RetryParked(ctx, shard, c.toFilter())
		retriedCount.Add(int64(entryCount))
		return err
	})
	if err == nil && retriedCount.Load() == 0 && len(c.Numbers) > 0 {
		return errNotParked
	}
	out.PrintLinef("Scheduled for retry: %s.", formatCount(int(retriedCount.Load()), "parked event"))
	return err
}

// retryDeadLetters moves the dead letters back to the queue, and prints their count.
func retryDeadLetters(ctx context.Context, environ Environ, out Printer) error {
	deadLetters, err := openDeadLetters(ctx, environ)
	if err != nil {
		return err
	}
	requeuedCount, err := deadLetters.Retry(ctx)
	out.PrintLinef("Requeued: %d of %s.", requeuedCount, formatCount(deadLetters.Count, "dead letter"))
	return err
}
