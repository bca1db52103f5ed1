package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/erasure"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/sharding/ordernum"
)

// eraseCommand has pointers for its filters, so that an empty value is an error and never widens the selection.
type eraseCommand struct {
	Numbers       []order.Number `arg:"" optional:"" name:"number" help:"Orders to erase."`
	Customer      *string        `placeholder:"ID" help:"Erase this customer's orders."`
	Before        *string        `placeholder:"DATE" help:"Erase the orders numbered before this business date."`
	DryRun        bool           `help:"Report what would be erased, and change nothing."`
	ActivePercent int            `default:"25" placeholder:"PERCENT" help:"Active share of the time, 1 to 100 (25)."`
}

func (eraseCommand) Help() string {
	return `Erases the customer's id, phone, address, notes and receipt identity from ended orders, on the shards and in
MongoDB. It cannot be undone. Amounts, lines and history stay. With both --customer and --before, an order must match
both. It is safe under load, and can be interrupted and run again.

Exits with 0 if every selected order is erased, 3 if it lists orders that are open or unsettled, and 1 if a server
could not be reached.

Examples:

	orderctl erase --customer c-1042 --dry-run
	orderctl erase --before 2022-01-01
	orderctl erase 20270104-000012345`
}

func (c eraseCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	if err := c.validateFlags(); err != nil {
		return err
	}
	return runWithDeployment(ctx, environ, func(deployment audit.Deployment) error {
		numberRange, err := c.parseNumberRange(ordernum.GetDate(deployment.Clock.Now(), deployment.Clock.Zone))
		if err != nil {
			return err
		}
		totals, err := c.eraseOrders(ctx, deployment, numberRange, out)
		if err != nil {
			return fmt.Errorf("the erasure is incomplete after %s, and continues when run again: %w",
				formatCount(totals.ErasedCount, "order"), cmp.Or(context.Cause(ctx), err))
		}
		verb := "Erased"
		if c.DryRun {
			verb = "Would erase"
		}
		out.PrintLinef("%s %s.", verb, formatCount(totals.ErasedCount, "order"))
		if totals.SkippedCount > 0 {
			return checkErrorf("skipped %s: resolve each listed cause, and run the command again",
				formatCount(totals.SkippedCount, "order"))
		}
		return nil
	})
}

// validateFlags returns a usage error for an invalid selection or percentage. No error contains the customer's id.
func (c eraseCommand) validateFlags() error {
	hasFilter := c.Customer != nil || c.Before != nil
	if hasFilter == (len(c.Numbers) > 0) {
		return usageErrorf("give either order numbers, or --customer, --before or both (see --help)")
	}
	if c.ActivePercent < 1 || c.ActivePercent > 100 {
		return usageErrorf("--active-percent must be from 1 to 100, not %d", c.ActivePercent)
	}
	_, err := parseIDFlag("--customer", c.Customer)
	return err
}

// parseNumberRange returns the numbers that --before selects, which are all without it, or a usage error.
// It rejects a date after the day that follows today, because a mistyped year would select every order.
func (c eraseCommand) parseNumberRange(today ordernum.Date) (orderstore.NumberRange, error) {
	if c.Before == nil {
		return orderstore.AllNumbers, nil
	}
	// The date is compared with that of a number, so the zone has no effect.
	start, end, err := parsePeriod(*c.Before, time.UTC)
	if err != nil || end.Sub(start) != 24*time.Hour {
		return orderstore.NumberRange{}, usageErrorf("--before must be a date such as 2027-01-04, not %q", *c.Before)
	}
	lastDate := ordernum.GetDate(start, time.UTC).AddDays(-1)
	if lastDate > today {
		return orderstore.NumberRange{}, usageErrorf("--before must not be later than tomorrow (%s), but is %q",
			today.AddDays(1), *c.Before)
	}
	return orderstore.NewDateRange(0, lastDate), nil
}

// eraseOrders erases the selected orders, and prints each one that it skips.
func (c eraseCommand) eraseOrders(
	ctx context.Context, deployment audit.Deployment, numberRange orderstore.NumberRange, out Printer,
) (erasure.Totals, error) {
	progress := startProgressBar("Examining")
	defer progress.stop()
	eraser, err := erasure.New(ctx, erasure.Config{
		Deployment: deployment, Actor: operatorActor, IsDryRun: c.DryRun, ActivePercent: c.ActivePercent,
		OnProgress: progress.addOrders,
		OnSkip: func(number order.Number, cause error) {
			progress.clearLine()
			out.PrintLinef("%s  %v", number, cause)
		},
	})
	if err != nil {
		return erasure.Totals{}, err
	}
	switch {
	case len(c.Numbers) > 0:
		err = eraser.EraseNumbers(ctx, c.Numbers)
	case c.Customer != nil:
		err = eraser.EraseRange(ctx, numberRange, *c.Customer)
	default:
		err = eraser.EraseRange(ctx, numberRange, "")
	}
	return eraser.GetTotals(), err
}
