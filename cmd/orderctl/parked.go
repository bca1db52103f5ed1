package main

import (
	"context"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
)

var errNotParked = fmt.Errorf("%w: see `orderctl parked list`", orderstore.ErrNotParked)

type parkedCommand struct {
	List    parkedListCommand    `cmd:"" help:"List parked events and dead letters, with the cause of each."`
	Retry   parkedRetryCommand   `cmd:"" help:"Retry parked events and dead letters."`
	Resolve parkedResolveCommand `cmd:"" help:"Record that an order's parked work was completed manually."`
	Discard parkedDiscardCommand `cmd:"" help:"Delete the dead letters that cannot be decoded. Parked events remain."`
}

func (parkedCommand) Help() string {
	return `An event is parked after a non-retryable failure, such as a provider's rejection. A dead letter is
a message that no processor could decode. Filtering by order or handler excludes the dead letters.

Examples:

	orderctl parked list
	orderctl parked retry 20270104-000012345
	orderctl parked retry --all --handlers receipts
	orderctl parked retry --dead-letters
	orderctl parked resolve 20270104-000012345 --note "paid by bank transfer"
	orderctl parked discard`
}

// parkedFilterFlags select parked events. An empty field matches every event.
type parkedFilterFlags struct {
	Numbers  []order.Number `arg:"" optional:"" name:"number" help:"Only these orders' events."`
	Handlers []handlerName  `placeholder:"NAME" aliases:"handler" help:"Only these handlers' events: ${handlers}."`
}

func (f parkedFilterFlags) isUnfiltered() bool { return len(f.Numbers) == 0 && len(f.Handlers) == 0 }

func (f parkedFilterFlags) toFilter() outbox.ParkedFilter {
	return outbox.ParkedFilter{Numbers: f.Numbers, Handlers: toHandlers(f.Handlers)}
}

type parkedDiscardCommand struct{}

func (parkedDiscardCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	deadLetters, err := openDeadLetters(ctx, environ)
	if err != nil {
		return err
	}
	deletedCount, err := deadLetters.DiscardUnreadable(ctx)
	out.PrintLinef("Deleted as unreadable: %d of %s.", deletedCount, formatCount(deadLetters.Count, "dead letter"))
	return err
}
