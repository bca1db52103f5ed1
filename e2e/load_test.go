package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

var lifecycleCount = flag.Int("lifecycles", 150, "number of order lifecycles to run under provider faults")

func parseLoadReport(t *testing.T, output string) (report load.Report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(output), &report))
	require.Empty(t, report.ListFailedChecks())
	require.Positive(t, report.PerSecond)
	return report
}

func TestLoad_RunsCreateHistoryAndBasicLifecycle(t *testing.T) {
	t.Parallel()
	d, page := harness.Start(t, harness.Options{}), filepath.Join(t.TempDir(), "report.html")
	created := parseLoadReport(t, d.MustRunOrderctl(t, "load", "--json", "--orders=100", "--rate=30", "--shops=2",
		"--connections=8", "--report", page))
	require.Equal(t, 100, created.OrderCount)
	require.Equal(t, 100, d.CountRows(t, "SELECT COUNT(*) FROM orders"))
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Contains(t, string(html), "<svg")

	read := parseLoadReport(t, d.MustRunOrderctl(t, "load", "--json", "--scenario=history", "--reads=shop,order,batch",
		"--orders=30", "--shops=2", "--connections=4"))
	require.EqualValues(t, 30, read.SuccessCount)

	basic := parseLoadReport(t, d.MustRunOrderctl(t, "load", "--json", "--scenario=basic-lifecycle", "--orders=30"))
	require.Equal(t, 30, basic.OrderCount)
}

func TestLoad_LifecyclesMatchLedgerDuringProviderFaults(t *testing.T) {
	t.Parallel()
	d := harness.Start(t, harness.Options{Processors: 2, Settings: []string{"ORDER_CLOCK_OFFSET=48h"}})
	var output, progress bytes.Buffer
	command := d.OrderctlCommand(t, "load", "--json", "--scenario=lifecycle", fmt.Sprint("--orders=", *lifecycleCount),
		"--wait=3m")
	command.Stdout, command.Stderr = &output, &progress
	require.NoError(t, command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()

	random := rand.New(rand.NewPCG(3, 4))
	mode := func() sandbox.Mode {
		return []sandbox.Mode{sandbox.OK, sandbox.OK, sandbox.OK, sandbox.Slow, sandbox.Down}[random.IntN(5)]
	}
	for len(ended) == 0 && d.CountRows(t, "SELECT COUNT(*) FROM orders") < *lifecycleCount {
		d.SetFaults(t, sandbox.Faults{Payments: mode(), Benefits: mode(), Receipts: mode(), Notifications: mode()})
		time.Sleep(time.Second) // The duration of each fault.
	}
	d.SetFaults(t, sandbox.NewHealthyFaults())
	require.NoError(t, <-ended, "%s%s", &progress, &output)

	report := parseLoadReport(t, output.String())
	t.Log(report.FormatTotals())
	require.Equal(t, *lifecycleCount, report.OrderCount)
	require.True(t, slices.ContainsFunc(report.Checks, func(c load.Check) bool { return c.Name == "money" }))
	require.Positive(t, d.CountRows(t, "SELECT COUNT(*) FROM order_deliveries WHERE release_at IS NOT NULL"))
	require.Zero(t, d.CountRows(t, "SELECT COUNT(*) FROM outbox"))
}
