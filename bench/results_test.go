// Package bench_test benchmarks the programs in bin/ on temporary stacks, and prints a table. Run `make bench`.
package bench_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

var (
	roundCount        = flag.Int("rounds", 3, "Number of samples of each main measurement.")
	duration          = flag.Duration("duration", 10*time.Second, "Duration of each load.")
	enduranceDuration = flag.Duration("endurance", 10*time.Minute, "Duration of the endurance run.")
	steadyRate        = flag.Int("steady", 2260, "Orders a second at which latency is measured.")
	comparisonCommand = flag.String("beside", "",
		"Shell command to run for comparison in each round, with the stack's settings in its environment.")
)

type resultRow struct {
	name, unit string
	samples    []float64
}

var results []*resultRow

// recordSample appends sample to the result row called name, which it creates if needed, and prints the sample.
func recordSample(name, unit string, sample float64) {
	i := slices.IndexFunc(results, func(r *resultRow) bool { return r.name == name })
	if i < 0 {
		i = len(results)
		results = append(results, &resultRow{name: name, unit: unit})
	}
	results[i].samples = append(results[i].samples, sample)
	fmt.Fprintf(os.Stderr, "  %s: %s %s\n", name, formatNumber(sample), unit)
}

func formatNumber(value float64) string {
	if value < 20 {
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}

func TestMain(m *testing.M) {
	code := m.Run()
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for i, r := range results {
		if i == 0 {
			_, _ = fmt.Fprintln(out, "\nMEASUREMENT\tMEDIAN\tUNIT\tSAMPLES")
		}
		var formattedSamples []string
		for _, sample := range r.samples {
			formattedSamples = append(formattedSamples, formatNumber(sample))
		}
		median := slices.Sorted(slices.Values(r.samples))[(len(r.samples)-1)/2]
		samples := strings.Join(formattedSamples, " ")
		_, _ = fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", r.name, formatNumber(median), r.unit, samples)
	}
	_ = out.Flush()
	os.Exit(code)
}
