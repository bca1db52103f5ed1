package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/jumun/jumun/internal/export"
	"github.com/jumun/jumun/internal/order"
)

// exportCommand has pointers for its filters, so that an empty value is an error and never widens the selection.
type exportCommand struct {
	periodFlags
	By       export.Basis  `enum:"creation,booking" default:"creation" help:"Time to select by: creation or booking."`
	Shop     *string       `placeholder:"ID" help:"Export only this shop's orders."`
	Customer *string       `placeholder:"ID" help:"Export only this customer's orders."`
	Format   export.Format `enum:"csv,jsonl" default:"csv" help:"Output format: csv or jsonl."`

	IncludePersonalData bool `help:"Add customer ids, contact data, notes and metadata, and log the access."`
}

func (exportCommand) Help() string {
	return `Writes one row for each order that was created in the period to standard output, by ascending number.
With --by booking it selects the sales and later refunds of the period instead, as a shop's daily sales do.

Exits with 0 if the export is complete, 3 if it lists corrupt orders that it omitted, and 1 if it stopped early.

Examples:

	orderctl export --from 2027-01-04 --to 2027-01-04 --format csv > orders.csv
	orderctl export --from 2027-01-01 --to 2027-01-31 --shop s-42 --by booking > sales.csv
	orderctl export --from 2022-01-01 --to 2027-01-31 --customer c-1042 --format jsonl --include-personal-data`
}

func (c exportCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	config, err := c.parseConfig()
	if err != nil {
		return err
	}
	config.Output = out
	config.Storage, err = openStorage(ctx, environ)
	if err != nil {
		return err
	}
	defer config.Close()
	config.Selection.From, config.Selection.Until, err = c.parseBounds(config.Clock.Zone)
	if err != nil {
		return err
	}
	debug.SetGCPercent(400)        // The live heap is only a few pages of orders.
	signal.Ignore(syscall.SIGPIPE) // A closed pipe then fails the write, instead of ending the process silently.
	totals, err := c.writeOrders(ctx, config)
	if err != nil {
		return fmt.Errorf("the export is incomplete: it stopped after %s: %w",
			formatCount(totals.WrittenCount, "order"), cmp.Or(context.Cause(ctx), err))
	}
	fmt.Fprintf(os.Stderr, "Exported %s.\n", formatCount(totals.WrittenCount, "order"))
	if totals.CorruptCount > 0 {
		return checkErrorf("the export is incomplete: it omits %s: see docs/operations.md",
			formatCount(totals.CorruptCount, "corrupt order"))
	}
	return nil
}

// parseConfig returns the part of the configuration that needs no settings, or a usage error.
func (c exportCommand) parseConfig() (config export.Config, err error) {
	config.Basis, config.Format = c.By, c.Format
	config.Selection.ShopID, err = parseIDFlag("--shop", c.Shop)
	if err != nil {
		return config, err
	}
	config.Selection.CustomerID, err = parseIDFlag("--customer", c.Customer)
	return config, cmp.Or(err, c.requireBounds())
}

// writeOrders runs the export. Standard error gets the corrupt orders, and either the access log or a progress bar,
// which would corrupt the log's lines.
func (c exportCommand) writeOrders(ctx context.Context, config export.Config) (export.Totals, error) {
	config.OnCorrupt = func(number order.Number, cause error) { fmt.Fprintf(os.Stderr, "\n%s  %v\n", number, cause) }
	if c.IncludePersonalData {
		config.AccessLog, config.OnProgress = export.NewAccessLog(os.Stderr), func(int) {}
	} else {
		progress := startProgressBar("Exporting")
		defer progress.stop()
		config.OnProgress = progress.addOrders
	}
	return export.WriteOrders(ctx, config)
}
