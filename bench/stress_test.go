package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/stack"
)

// BenchmarkOverload offers three times the peak rate. Sending a request costs the load tool as much CPU as rejecting it
// costs the API, so the second run pins the tool and the stack to separate cores, which requires Linux.
func BenchmarkOverload(b *testing.B) {
	b.Run("shared", func(b *testing.B) { measureOverload(startFixture(b), "Overload on shared cores") })
	b.Run("apart", func(b *testing.B) {
		if runtime.GOOS != "linux" {
			b.Skip("taskset requires Linux")
		}
		setCPUAffinity := func(cores string) {
			command := exec.CommandContext(b.Context(), "taskset", "-apc", cores, strconv.Itoa(os.Getpid()))
			require.NoError(b, command.Run())
		}
		defer setCPUAffinity(fmt.Sprint("0-", runtime.NumCPU()-1))
		setCPUAffinity("0") // Child processes inherit it.
		f := startFixture(b)
		setCPUAffinity("1")
		measureOverload(f, "Overload on separate cores")
	})
}

// measureOverload records throughput, latency and memory at three times the peak rate. It measures the peak rate again
// in each round, because a machine's speed drifts.
func measureOverload(f fixture, label string) {
	f.seedOrders(20_000)
	loadDuration := 3 * *duration
	for range *roundCount {
		var peakRate float64
		for _, connections := range []string{"128", "512"} {
			peakRate = max(peakRate, f.runCreateLoad("--connections=" + connections).Operations[0].PerSecond)
		}
		var report load.Report
		memory := f.samplePeakMemory(loadDuration/2, func() {
			report = f.runLoadAllowingErrors("--lines=3", fmt.Sprint("--rate=", int(3*peakRate)),
				"--connections=8000", "--duration="+loadDuration.String())
		})
		recordSample(label+": peak rate", perSecond, peakRate)
		sentRate := float64(report.SuccessCount+report.ErrorCount) / loadDuration.Seconds()
		recordSample(label+": requests sent", "% of the peak rate", 100*sentRate/peakRate)
		recordSample(label+": orders accepted", "% of the peak rate", 100*report.Operations[0].PerSecond/peakRate)
		recordSample(label+": latency of accepted orders, p50", "ms", report.Operations[0].Latency.P50)
		memory.recordSamples(label, 2)
	}
}

// BenchmarkRecovery kills SQS while it holds a backlog, and measures how fast the re-publisher recovers the events.
func BenchmarkRecovery(b *testing.B) {
	const lostCount = 100_000
	f := startFixture(b)
	normalRate := f.runCreateLoad().PerSecond
	require.NoError(b, f.Stop(b.Context(), stack.Processor))
	f.placeOrdersWithoutWaiting(lostCount, (*load.Generator).GenerateOnDeliveryOrder)
	require.NoError(b, f.Kill(b.Context(), stack.LocalStack))
	require.NoError(b, f.Start(b.Context(), stack.LocalStack))

	startedAt := time.Now()
	require.NoError(b, f.Start(b.Context(), stack.Processor))
	f.waitUntilIdle()
	recoveryRate := lostCount / time.Since(startedAt).Seconds()
	recordSample("Recovery of 100,000 lost events", "% of the normal rate", 100*recoveryRate/normalRate)
	f.runOrderctl("audit")
}

// placeOrdersWithoutWaiting places count orders. Unlike `orderctl load`, it does not wait for the handlers.
func (f fixture) placeOrdersWithoutWaiting(count int, generateOrder func(*load.Generator) orderapi.CreateOrderRequest) {
	generator, checkout := load.NewGenerator(2, load.Shape{LineCount: 3}), f.checkout.HeadersOnly()
	var requests errgroup.Group
	requests.SetLimit(128)
	for range count {
		key, details := generator.GenerateKey(), generateOrder(generator)
		requests.Go(func() error {
			_, err := checkout.PlaceOrder(f.b.Context(), key, details)
			return err
		})
	}
	require.NoError(f.b, requests.Wait())
}

// BenchmarkEndurance compares the rates at 100,000 orders with those after a long run at full load.
func BenchmarkEndurance(b *testing.B) {
	f := startFixture(b)
	storedCount := f.seedOrders(2100, "--shops=1").OrderCount + f.seedOrders(97_900).OrderCount
	measureRates := func() {
		suffix := fmt.Sprintf(" at %d stored", storedCount)
		recordSample("First page"+suffix, perSecond, f.measurePageRate(1))
		recordSample("100th page"+suffix, perSecond, f.measurePageRate(100))
		report := f.runCreateLoad()
		recordSample("Orders"+suffix, perSecond, report.PerSecond)
		storedCount += report.OrderCount
	}
	measureRates()
	storedCount += f.seedOrders(1_000_000 - storedCount).OrderCount
	measureRates()

	var report load.Report
	memory := f.samplePeakMemory(*enduranceDuration/3, func() {
		report = f.runLoad("--lines=3", "--duration="+enduranceDuration.String())
	})
	recordSample("Orders over "+enduranceDuration.String(), perSecond, report.PerSecond)
	memory.recordSamples("Endurance", 3)
	storedCount += report.OrderCount
	measureRates()
}

// measurePageRate returns how many times per second the busiest shop's page pageNumber, counted from 1, can be read.
func (f fixture) measurePageRate(pageNumber int) float64 {
	const shopID = "load-s-0"
	var filter client.Filter
	for range pageNumber - 1 {
		page, err := f.reader.ListShopOrders(f.b.Context(), shopID, filter)
		require.NoError(f.b, err)
		require.NotEmpty(f.b, page.NextCursor)
		filter.Cursor = page.NextCursor
	}
	var pageCount atomic.Int64
	var readers errgroup.Group
	startedAt := time.Now()
	for range 16 {
		readers.Go(func() (err error) {
			for ; err == nil && time.Since(startedAt) < *duration/2; pageCount.Add(1) {
				_, err = f.reader.HeadersOnly().ListShopOrders(f.b.Context(), shopID, filter)
			}
			return err
		})
	}
	require.NoError(f.b, readers.Wait())
	return float64(pageCount.Load()) / time.Since(startedAt).Seconds()
}

// memoryPeaks holds peak resident megabytes, indexed by service and then by time window.
type memoryPeaks [][]float64

// samplePeakMemory runs callback, samples each service's memory every second, and returns the peak of each window.
func (f fixture) samplePeakMemory(window time.Duration, callback func()) memoryPeaks {
	peaks, done, startedAt := make(memoryPeaks, len(services)), make(chan struct{}), time.Now()
	var sampler errgroup.Group
	sampler.Go(func() error {
		for {
			for i, name := range services {
				if int(time.Since(startedAt)/window) >= len(peaks[i]) {
					peaks[i] = append(peaks[i], 0)
				}
				last := &peaks[i][len(peaks[i])-1]
				*last = max(*last, f.getResidentMegabytes(name))
			}
			select {
			case <-done:
				return nil
			case <-time.After(time.Second):
			}
		}
	})
	callback()
	close(done)
	require.NoError(f.b, sampler.Wait())
	return peaks
}

func (p memoryPeaks) recordSamples(label string, windowCount int) {
	for i, name := range services {
		for _, peak := range p[i][:min(windowCount, len(p[i]))] {
			recordSample(fmt.Sprintf("%s: peak memory of %s per window", label, name), "MB", peak)
		}
	}
}
