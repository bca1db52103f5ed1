package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/storage"
)

// operatorActor is the actor of the events that orderctl records.
var operatorActor = order.Actor{Role: order.RoleSupport, ID: "orderctl"}

type parkedResolveCommand struct {
	Number   order.Number  `arg:"" help:"The order whose parked work was completed manually."`
	Note     string        `required:"" placeholder:"TEXT" help:"What was done, in up to 500 characters."`
	Handlers []handlerName `placeholder:"NAME" aliases:"handler" help:"The handler, if several have parked work."`
}

func (parkedResolveCommand) Help() string {
	return `It resolves one request, such as the refund that the gateway rejected. That request is never sent again,
and the order's later requests proceed.

Run it after a refund on the gateway's dashboard, and before any other manual work. For a refund it prints
the amount that the gateway has not returned, which you must then pay by other means.`
}

func (c parkedResolveCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	stores, err := openStorage(ctx, environ)
	if err != nil {
		return err
	}
	defer stores.Close()

	handler, err := c.findParkedHandler(ctx, stores)
	if err != nil {
		return err
	}
	before, err := stores.Orders.Get(ctx, c.Number)
	if err != nil {
		return err
	}
	resolution := order.Resolution{
		Provider: handler.GetProvider(), IsNotification: handler == outbox.Notifications,
		Note: c.Note, WallClock: time.Now(),
	}
	if before.NeedsGatewayTotal(resolution.Provider, stores.Policy) {
		resolution.GatewayReturned, err = fetchReturnedAmount(ctx, environ, before)
		if err != nil {
			return err
		}
	}
	after, err := stores.Orders.ResolveParked(ctx, c.Number, handler, operatorActor, resolution)
	if orderErr, ok := errors.AsType[*order.Error](err); ok && orderErr.Code == order.CodeInvalid {
		return usageErrorf("--note %s", orderErr.Fields[0].Detail)
	}
	if err != nil {
		return err
	}
	version := after.EventNotes[len(after.EventNotes)-1].Version
	out.PrintLinef("Resolved: the %s work of %s, as version %d.", handler, c.Number, version)
	if outstanding := after.Saga.ReturnedOutsideGateway - before.Saga.ReturnedOutsideGateway; outstanding > 0 {
		out.PrintLinef("The gateway has not returned %d won of this refund. Unless that is paid already, pay it "+
			"by other means than the gateway's dashboard.", outstanding)
	}
	return nil
}

// findParkedHandler returns the only selected handler that has parked work for the order. It returns errNotParked
// if there is none, and a usage error if there are several.
func (c parkedResolveCommand) findParkedHandler(ctx context.Context, stores *storage.Storage) (outbox.Handler, error) {
	shard, err := stores.Cluster.LocateShard(c.Number)
	if err != nil {
		return "", err
	}
	filter := parkedFilterFlags{Numbers: []order.Number{c.Number}, Handlers: c.Handlers}.toFilter()
	entries, _, err := stores.Outbox.ListParked(ctx, shard, filter, orderstore.PageSize)
	if err != nil {
		return "", err
	}
	var handlers []outbox.Handler
	for _, entry := range entries {
		if !slices.Contains(handlers, entry.Handler) {
			handlers = append(handlers, entry.Handler)
		}
	}
	switch len(handlers) {
	case 0:
		return "", errNotParked
	case 1:
		return handlers[0], nil
	default:
		return "", usageErrorf("the handlers %v have parked work for %s: name one with --handlers", handlers, c.Number)
	}
}

// fetchReturnedAmount returns the total that the gateway has returned of the order's payment. It distinguishes
// a refund that was made on the gateway's dashboard from one that was paid by other means.
func fetchReturnedAmount(ctx context.Context, environ Environ, o *order.Order) (order.Won, error) {
	gateway, err := openPayments(environ)
	if err != nil {
		return 0, err
	}
	payment, err := gateway.Lookup(ctx, o.GetGatewayPayment().Key)
	// Unless the processor got the same error, a payment that is not found means that the settings are wrong.
	if err != nil && !provider.IsRejection(err, o.GetRejectionCode(order.ProviderPayments)) {
		return 0, fmt.Errorf("look up the payment at ORDER_PAYMENTS_URL: %w", err)
	}
	return order.Won(payment.GetReturnedAmount()), nil
}
