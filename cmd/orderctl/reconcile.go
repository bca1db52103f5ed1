package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/reconcile"
)

type reconcileCommand struct {
	periodFlags
	Rate *float64 `placeholder:"N" help:"Maximum gateway requests a second (20, or 0.83 with a Toss test key)."`
	limitFlag
	jsonFlag
}

func (reconcileCommand) Help() string {
	return `Looks up the gateway payment of each order that was created in the period, and compares its charge and its
refunds with the order's. It changes nothing, and is safe under load.

Exits with 0 if everything matches or is in flight, 3 if it lists differences, and 1 if any order was not checked.

Examples:

	orderctl reconcile --from 2027-01-04 --to 2027-01-04
	orderctl reconcile --from 2027-01-01 --to 2027-01-31 --rate 50 --json`
}

func (c reconcileCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	config, err := c.parseConfig()
	if err != nil {
		return err
	}
	config.Storage, err = openStorage(ctx, environ)
	if err != nil {
		return err
	}
	defer config.Close()
	from, until, err := c.parseBounds(config.Clock.Zone)
	if err != nil {
		return err
	}
	config.Selection = orderstore.Selection{From: from, Until: until}
	config.Payments, err = openPayments(environ)
	if err != nil {
		return err
	}
	progress := startProgressBar("Reconciling")
	config.OnProgress = progress.addOrders
	report, err := reconcile.CheckOrders(ctx, config)
	progress.stop()
	if err != nil {
		_ = printDifferences(report, Printer{os.Stderr}) // The error below is the one to report.
		return fmt.Errorf("the reconciliation is incomplete: it stopped after %s, with %s: %w",
			formatCount(report.OrderCount, "order"), formatCount(report.DifferenceCount, "difference"),
			cmp.Or(context.Cause(ctx), err))
	}
	if err := c.printReport(report, out); err != nil {
		return err
	}
	if report.UncheckedCount > 0 {
		return fmt.Errorf("the reconciliation is incomplete: %s could not be checked",
			formatCount(report.UncheckedCount, "order"))
	}
	if report.DifferenceCount > 0 {
		return checkErrorf("%s to resolve: see docs/export.md", formatCount(report.DifferenceCount, "difference"))
	}
	return nil
}

// parseConfig returns the part of the configuration that needs no settings, or a usage error.
func (c reconcileCommand) parseConfig() (reconcile.Config, error) {
	config := reconcile.Config{FindingLimit: int(c.Limit)}
	if c.Rate != nil {
		config.RequestsPerSecond = *c.Rate
		if isPositive := *c.Rate > 0; !isPositive { // NaN is not positive either.
			return config, usageErrorf("--rate must be greater than 0, not %v", *c.Rate)
		}
	}
	return config, c.requireBounds()
}

func (c reconcileCommand) printReport(report reconcile.Report, out Printer) error {
	if c.JSON {
		return out.PrintJSON(report)
	}
	if err := printDifferences(report, out); err != nil {
		return err
	}
	out.PrintLinef("Reconciled %s: %d matched, %d in flight, %d different, %d unchecked.",
		formatCount(report.OrderCount, "order"), report.MatchedCount, report.InFlightCount, report.DifferenceCount,
		report.UncheckedCount)
	out.PrintLinef("Orders:  %d won charged, %d refunded, and %d refunded outside the gateway.",
		report.Recorded.Charged, report.Recorded.Refunded, report.RefundedOutsideGateway)
	out.PrintLinef("Gateway: %d won charged, %d refunded.", report.Gateway.Charged, report.Gateway.Refunded)
	return nil
}

func printDifferences(report reconcile.Report, out Printer) error {
	var rows [][]string
	for _, finding := range report.Findings {
		rows = append(rows, []string{finding.Number.String(), string(finding.Kind), finding.Detail})
	}
	return out.PrintSection([]string{"ORDER", "FINDING", "DETAIL"}, rows)
}
