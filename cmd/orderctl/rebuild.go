package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/jumun/jumun/internal/audit"
)

type rebuildCommand struct {
	Restart bool `help:"Start from the first order, even if an earlier rebuild was interrupted."`
	limitFlag
	jsonFlag
}

func (rebuildCommand) Help() string {
	return `Creates MongoDB's indexes, writes every document that is missing or differs from its order, and deletes
those that have no order. Writes and reads continue meanwhile. An interrupted rebuild resumes from its
checkpoint if it is run again within a day.

Examples:

	orderctl rebuild
	orderctl rebuild --restart`
}

func (c rebuildCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	debug.SetGCPercent(400) // The live heap is only a few pages of orders, so the default would collect constantly.
	return runWithDeployment(ctx, environ, func(deployment audit.Deployment) error {
		startTime := time.Now()
		progress := startProgressBar("Rebuilding")
		reporting := audit.Reporting{FindingLimit: int(c.Limit), OnProgress: progress.addOrders}
		report, err := deployment.Rebuild(ctx, audit.RebuildOptions{Restart: c.Restart, Reporting: reporting})
		progress.stop()
		if err != nil {
			return fmt.Errorf("the rebuild stopped after %s, and resumes when run again: %w",
				formatCount(report.ResumedCount+report.OrderCount, "order"), cmp.Or(context.Cause(ctx), err))
		}
		if err := c.printReport(report, time.Since(startTime), out); err != nil || report.UnresolvedCount == 0 {
			return err
		}
		return checkErrorf("no document was written for %s: run `orderctl audit` for the cause",
			formatCount(report.UnresolvedCount, "order"))
	})
}

func (c rebuildCommand) printReport(report audit.RebuildReport, elapsed time.Duration, out Printer) error {
	if c.JSON {
		return out.PrintJSON(report)
	}
	if err := printFindings(report.Report, out); err != nil {
		return err
	}
	if report.ResumedCount > 0 {
		out.PrintLinef("Resumed after the %s of an interrupted rebuild. --restart processes those too.",
			formatCount(report.ResumedCount, "order"))
	}
	out.PrintLinef("Processed %s in %s (%.0f per second), and wrote %s.",
		formatCount(report.OrderCount, "order"), elapsed.Round(time.Millisecond),
		float64(report.OrderCount)/elapsed.Seconds(), formatCount(report.WrittenCount, "document"))
	return nil
}
