package load

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/order"
)

// FormatHeadline returns the throughput with its unit, or the reason why there is none.
func (r *Report) FormatHeadline() string {
	if r.PerSecond == 0 {
		return "No rate: the run was interrupted or failed a check"
	}
	return formatNumber(r.PerSecond) + " " + r.Unit
}

// FormatSetup returns one line with the run's scenario, rate, connection count and duration.
func (r *Report) FormatSetup() string {
	o := r.Options
	speed := "at full speed"
	if o.Rate > 0 {
		speed = "at " + formatNumber(o.Rate) + " a second"
	}
	setup := fmt.Sprintf("%s %s on %s connections for %.1f s",
		o.Scenario, speed, formatInteger(o.ConnectionCount), r.SendSeconds)
	if r.Seconds > r.SendSeconds {
		setup += fmt.Sprintf(", then %.2f s to drain the backlog", r.Seconds-r.SendSeconds)
	}
	return setup
}

// FormatTotals returns one line with the run's response, error, order and event counts.
func (r *Report) FormatTotals() string {
	totals := fmt.Sprintf("%s successful responses, %s errors",
		formatInteger(r.SuccessCount), formatInteger(r.ErrorCount))
	if r.OrderCount > 0 {
		totals += ", " + formatInteger(r.OrderCount) + " orders"
	}
	if r.EventCount > r.OrderCount {
		var statusCounts []string
		for _, status := range order.Statuses {
			if count := r.CountByStatus[api.Status(status)]; count > 0 {
				statusCounts = append(statusCounts, formatInteger(count)+" "+string(status))
			}
		}
		totals += fmt.Sprintf(" (%s), %s events (%s excluding provider results)",
			strings.Join(statusCounts, ", "), formatInteger(r.EventCount), formatInteger(r.BusinessEventCount))
	}
	return totals
}

// Table holds a header and rows of formatted cells.
type Table struct {
	Header []string
	Rows   [][]string
}

// BuildLatencyTable returns a row for each operation, and one for the time until readable.
func (r *Report) BuildLatencyTable() Table {
	table := Table{Header: []string{"OPERATION", "COUNT", "A SECOND", "P50", "P90", "P99", "P99.9", "MAX"}}
	addRow := func(name, perSecond string, p Percentiles) {
		table.Rows = append(table.Rows, []string{
			name, formatInteger(p.Count), perSecond,
			formatMilliseconds(p.P50), formatMilliseconds(p.P90), formatMilliseconds(p.P99),
			formatMilliseconds(p.P999), formatMilliseconds(p.Max),
		})
	}
	for _, operation := range r.Operations {
		addRow(string(operation.Operation), formatNumber(operation.PerSecond), operation.Latency)
	}
	if r.ReadableLatency.Count > 0 {
		addRow("until readable", "sample", r.ReadableLatency)
	}
	return table
}

// BuildErrorTable returns a row for each operation and error code, most frequent first.
func (r *Report) BuildErrorTable() Table {
	table := Table{Header: []string{"ERROR", "OPERATION", "COUNT", "EXAMPLE"}}
	for _, f := range r.Failures {
		label := f.Code
		if f.Status != 0 {
			label = fmt.Sprint(f.Status, " ", f.Code)
		}
		table.Rows = append(table.Rows, []string{label, string(f.Operation), formatInteger(f.Count), f.Example})
	}
	return table
}

var englishPrinter = message.NewPrinter(language.English)

// formatInteger rounds n and formats it with thousands separators.
func formatInteger[N int | int64 | float64](n N) string {
	return englishPrinter.Sprintf("%d", int64(math.Round(float64(n))))
}

// formatNumber formats n with one decimal place if it is a fraction below 100, and otherwise as an integer.
func formatNumber(n float64) string {
	if n < 100 && n != math.Round(n) {
		return fmt.Sprintf("%.1f", n)
	}
	return formatInteger(n)
}

func formatMilliseconds(ms float64) string {
	if ms == 0 {
		return "-"
	}
	return formatNumber(ms) + " ms"
}
