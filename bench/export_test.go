package bench_test

import (
	"bufio"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
)

var exportOrderCount = flag.Int("export-orders", 200_000, "Number of orders in the larger export of BenchmarkExport.")

// rowsPerMemorySample is the number of rows between two samples of an export's resident memory.
const rowsPerMemorySample = 500

// BenchmarkExport measures the rate and the peak memory of `orderctl export`, for a quarter of the orders and for all.
func BenchmarkExport(b *testing.B) {
	f := startFixture(b)
	var storedCount int
	for _, targetCount := range []int{*exportOrderCount / 4, *exportOrderCount} {
		storedCount += f.seedOrders(targetCount - storedCount).OrderCount
		f.waitUntilIdle()
		for range *roundCount {
			for format, headerCount := range map[string]int{"csv": 1, "jsonl": 0} {
				rowCount, elapsed, peakMegabytes := f.measureExport(format)
				require.Equal(b, storedCount+headerCount, rowCount)
				name := fmt.Sprintf("Export of %d orders as %s", storedCount, format)
				recordSample(name, perSecond, float64(storedCount)/elapsed.Seconds())
				recordSample(name+", peak memory", "MB", peakMegabytes)
			}
		}
	}
}

// measureExport exports every order in format. It samples the resident memory, because the peak in the resource usage
// of a child process includes its parent's.
func (f fixture) measureExport(format string) (rowCount int, elapsed time.Duration, peakMegabytes float64) {
	command := f.NewOrderctlCommand(f.b.Context(), "export", "--from=2020-01-01", "--to=8000-01-01", "--format", format)
	var progress strings.Builder
	command.Stderr = &progress
	output, err := command.StdoutPipe()
	require.NoError(f.b, err)
	startedAt := time.Now()
	require.NoError(f.b, command.Start())
	exporter := process.Process{Pid: int32(command.Process.Pid)}
	rows := bufio.NewScanner(output)
	rows.Buffer(make([]byte, 1<<20), 1<<20)
	for ; rows.Scan(); rowCount++ {
		if rowCount%rowsPerMemorySample != 0 {
			continue
		}
		if memory, err := exporter.MemoryInfo(); err == nil { // It can fail once the process has exited.
			peakMegabytes = max(peakMegabytes, float64(memory.RSS)/1e6)
		}
	}
	require.NoError(f.b, rows.Err())
	require.NoError(f.b, command.Wait(), &progress)
	return rowCount, time.Since(startedAt), peakMegabytes
}
