package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/sharding/ordernum"
)

type auditCommand struct {
	periodFlags
	Repair bool `help:"Repair the read model: rewrite incorrect documents, and delete those that have no order."`

	Overdue config.PositiveDuration `default:"5m" placeholder:"DURATION" help:"Maximum event or timer delay (5m)."`
	limitFlag
	jsonFlag
}

func (auditCommand) Help() string {
	return `Checks that each order is on the correct shard, that replaying its history yields its state, that its
document matches it, that every document has an order, and that nothing is parked or overdue. It is safe under load.
A period selects the orders of every business date that it overlaps.

Exits with 0 if everything is consistent or was repaired, 3 if findings remain, and 1 if a server could not be read.

Examples:

	orderctl audit
	orderctl audit --from 2027-01-04 --to 2027-01-04 --json
	orderctl audit --repair`
}

func (c auditCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	return runWithDeployment(ctx, environ, func(deployment audit.Deployment) error {
		zone := deployment.Clock.Zone
		from, until, err := c.parseBounds(zone)
		if err != nil {
			return err
		}
		options := audit.Options{OverdueAfter: c.Overdue.Duration, Repair: c.Repair}
		if c.hasPeriod() {
			firstDate, lastDate := ordernum.GetDate(from, zone), ordernum.GetDate(until.Add(-time.Nanosecond), zone)
			options.NumberRange = orderstore.NewDateRange(firstDate, lastDate)
		}
		progress := startProgressBar("Auditing")
		options.Reporting = audit.Reporting{FindingLimit: int(c.Limit), OnProgress: progress.addOrders}
		report, err := deployment.Audit(ctx, options)
		progress.stop()
		if err != nil {
			return fmt.Errorf("the audit is incomplete: it stopped after %s: %w",
				formatCount(report.OrderCount, "order"), cmp.Or(context.Cause(ctx), err))
		}
		if err := c.printReport(report, out); err != nil || report.UnresolvedCount == 0 {
			return err
		}
		return checkErrorf("%s to resolve: see docs/operations.md", formatCount(report.UnresolvedCount, "finding"))
	})
}

func (c auditCommand) printReport(report audit.Report, out Printer) error {
	if c.JSON {
		return out.PrintJSON(report)
	}
	if err := printFindings(report, out); err != nil {
		return err
	}
	summary := "no findings"
	if len(report.CountsByKind) > 0 {
		findingCount := report.RepairedCount + report.UnresolvedCount
		summary = fmt.Sprintf("%s, %d repaired", formatCount(findingCount, "finding"), report.RepairedCount)
	}
	out.PrintLinef("Audited %s: %s.", formatCount(report.OrderCount, "order"), summary)
	if report.LaggingCount > 0 {
		out.PrintLinef("Not compared, because their events are pending: %s.",
			formatCount(report.LaggingCount, "document"))
	}
	return nil
}

// printFindings prints a table of the findings and a table of their counts by kind, or nothing if there are none.
func printFindings(report audit.Report, out Printer) error {
	var findingRows, countRows [][]string
	for _, finding := range report.Findings {
		repaired := "no"
		if finding.Repaired {
			repaired = "yes"
		}
		findingRows = append(findingRows, []string{
			finding.Number.String(), string(finding.Kind), string(finding.Handler), repaired, finding.Detail,
		})
	}
	for _, kind := range slices.Sorted(maps.Keys(report.CountsByKind)) {
		countRows = append(countRows, []string{string(kind), strconv.Itoa(report.CountsByKind[kind])})
	}
	if err := out.PrintSection([]string{"ORDER", "FINDING", "HANDLER", "REPAIRED", "DETAIL"}, findingRows); err != nil {
		return err
	}
	return out.PrintSection([]string{"FINDING", "TOTAL"}, countRows)
}
