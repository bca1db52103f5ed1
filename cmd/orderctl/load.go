package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/load"
)

const (
	defaultLoadDuration = 30 * time.Second
	maxLoadConnections  = 10_000
	maxLoadRate         = 10_000_000
)

type loadCommand struct {
	Scenario load.Scenario `default:"create" enum:"create,lifecycle,basic-lifecycle,history" help:"One of ${enum}."`

	Rate     float64        `placeholder:"N" help:"Start N orders or reads per second (open loop). Default: unlimited."`
	Duration *time.Duration `placeholder:"D" help:"Run time, such as 90s or 5m. Default: 30s unless --orders is set."`
	Count    *int64         `name:"orders" placeholder:"N" help:"Stop after N orders, or N reads."`

	ConnectionCount int  `name:"connections" default:"128" help:"Maximum number of concurrent requests."`
	LineCount       *int `name:"lines" placeholder:"N" help:"N lines per order, each with one option. Default: 1 to 5."`
	ShopCount       int  `name:"shops" default:"2000" help:"Number of shops that receive the orders."`

	Reads []load.Operation `default:"shop,customer" enum:"shop,customer,order,batch" help:"Reads of history: ${enum}."`

	Seed        uint64        `default:"1" help:"Random seed of the orders. Idempotency keys are new in every run."`
	WaitTimeout time.Duration `name:"wait" default:"1m" help:"Time out if the backlog does not shrink for this long."`
	ReportPath  string        `name:"report" placeholder:"FILE.html" type:"path" help:"Also write an HTML report."`
	jsonFlag
}

func (loadCommand) Help() string {
	return `Places real orders at ORDER_API_URL, waits until they are handled, and then looks up every one.
It exits with 3 if one is missing or incorrect. Ctrl-C reports what was measured so far.

Examples:

	orderctl load
	orderctl load --rate 500 --duration 1m --report load.html
	orderctl load --scenario lifecycle --orders 10000
	orderctl load --scenario history --reads shop --json`
}

// Validate returns an error if a flag is out of range. kong calls it after parsing.
func (c loadCommand) Validate() error {
	switch {
	case c.Rate != 0 && !(c.Rate >= 0.001 && c.Rate <= maxLoadRate):
		return fmt.Errorf("--rate must be from 0.001 to %d", maxLoadRate)
	case c.Duration != nil && *c.Duration <= 0, c.WaitTimeout <= 0:
		return errors.New("--duration and --wait must be above zero")
	case c.Count != nil && *c.Count < 1, c.ShopCount < 1:
		return errors.New("--orders and --shops must be at least 1")
	case c.ConnectionCount < 1 || c.ConnectionCount > maxLoadConnections:
		return fmt.Errorf("--connections must be from 1 to %d", maxLoadConnections)
	case c.LineCount != nil && (*c.LineCount < 1 || *c.LineCount > load.MaxLines):
		return fmt.Errorf("--lines must be from 1 to %d", load.MaxLines)
	case len(c.Reads) == 0:
		return errors.New("--reads must name at least one kind of read")
	}
	return nil
}

func (c loadCommand) buildOptions() load.Options {
	options := load.Options{
		Scenario: c.Scenario, Rate: c.Rate, ConnectionCount: c.ConnectionCount, Seed: c.Seed,
		WaitTimeout: c.WaitTimeout, Shape: load.Shape{ShopCount: c.ShopCount},
	}
	if c.Scenario == load.History {
		options.Reads = c.Reads
	}
	if c.LineCount != nil {
		options.LineCount = *c.LineCount
	}
	if c.Count != nil {
		options.Count = *c.Count
	} else {
		options.Duration = defaultLoadDuration
	}
	if c.Duration != nil {
		options.Duration = *c.Duration
	}
	return options
}

func (c loadCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	target, err := config.Load[load.Target](environ)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(c.ReportPath)); err != nil {
		return usageErrorf("--report: %w", err)
	}
	debug.SetGCPercent(400) // The heap is small, and garbage collection competes with the services for CPU.
	report, err := load.Run(ctx, target, c.buildOptions(), os.Stderr)
	if err != nil {
		return err
	}

	if c.JSON {
		err = out.PrintJSON(report)
	} else {
		err = printLoadReport(out, report)
	}
	if c.ReportPath != "" {
		err = errors.Join(err, report.WriteHTML(c.ReportPath))
	}
	failedChecks := report.ListFailedChecks()
	switch {
	case err != nil:
		return err
	case len(failedChecks) > 0:
		return checkErrorf("these checks failed: %s", strings.Join(failedChecks, ", "))
	case report.Interrupted:
		return errors.New("interrupted")
	}
	return nil
}

func printLoadReport(out Printer, report *load.Report) error {
	out.PrintLinef("\n%s\n%s\n%s", report.FormatHeadline(), report.FormatSetup(), report.FormatTotals())
	if len(report.CountByShard) > 0 {
		out.PrintLinef("orders by shard: %s", strings.Trim(fmt.Sprint(report.CountByShard), "[]"))
	}
	checkTable := load.Table{Header: []string{"CHECK", "GUARANTEE"}}
	for _, check := range report.Checks {
		result := "ok"
		if check.FailureCount > 0 {
			result = fmt.Sprint(check.FailureCount, " FAILED")
		}
		checkTable.Rows = append(checkTable.Rows, []string{result, check.Description})
		for _, example := range check.Examples {
			checkTable.Rows = append(checkTable.Rows, []string{"", "  " + example})
		}
	}
	for _, table := range []load.Table{report.BuildLatencyTable(), report.BuildErrorTable(), checkTable} {
		if len(table.Rows) == 0 {
			continue
		}
		out.PrintLinef("")
		if err := out.PrintTable(table.Header, table.Rows); err != nil {
			return err
		}
	}
	if len(report.Notes) > 0 {
		out.PrintLinef("\n%s", strings.Join(report.Notes, "\n"))
	}
	return nil
}
