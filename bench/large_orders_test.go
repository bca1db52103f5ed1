package bench_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/ordertest"
)

const (
	largeCustomerID, largeShopID = "large-c", "large-s"
	maxServiceMegabytes          = 300
	maxBatchReadMegabytes        = 200
)

// BenchmarkLargeOrders fails if the largest valid orders make a small order fail, mark a shard down,
// or make a service exceed its memory target.
func BenchmarkLargeOrders(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("peak memory is read from /proc")
	}
	f := startFixture(b)
	require.NoError(b, f.Stop(b.Context(), stack.Processor))
	numbers := f.placeLargestOrders(720)
	require.NoError(b, f.Start(b.Context(), stack.Processor))
	startedAt := time.Now()
	f.runWithSmallOrders("Backlog of 720 largest orders", func() {
		for _, number := range numbers {
			require.NoError(b, f.waitUntilReadable(number))
		}
	})
	f.waitUntilIdle()
	recordSample("Backlog of 720 largest orders: drained", "s", time.Since(startedAt).Seconds())
	f.checkPeakMemory("Backlog of 720 largest orders", stack.Processor, maxServiceMegabytes)

	f.readLargestBatches(numbers[:client.MaxBatch])
	f.checkPeakMemory("Ten batch reads of 100 largest orders", stack.InternalAPI, maxBatchReadMegabytes)

	f.runWithSmallOrders("100 senders and 30 readers", f.sendAndReadLargestOrders)
	f.waitUntilIdle()
	for _, name := range services {
		f.checkPeakMemory("100 senders and 30 readers", name, maxServiceMegabytes)
		log, err := os.ReadFile(f.GetLogPath(name))
		require.NoError(b, err)
		for line := range strings.Lines(string(log)) {
			assert.NotContains(b, line, "shard is down")
			if strings.Contains(line, "request failed") {
				b.Log(line)
			}
		}
	}
	f.runOrderctl("audit")
}

// placeLargestOrders returns the numbers of count new orders of both shapes.
func (f fixture) placeLargestOrders(count int) []string {
	numbers := make([]string, count)
	var requests errgroup.Group
	requests.SetLimit(8)
	for i := range numbers {
		requests.Go(func() error {
			details := ordertest.ToCreateRequest(ordertest.BuildLargest(i, largeCustomerID, largeShopID))
			response, err := f.checkout.HeadersOnly().PlaceOrder(f.b.Context(), "backlog-"+strconv.Itoa(i), details)
			numbers[i] = response.Number
			return err
		})
	}
	require.NoError(f.b, requests.Wait())
	return numbers
}

// runWithSmallOrders runs callback while one connection places small orders and waits until each is readable.
// It fails if a small order is not accepted at its first attempt.
func (f fixture) runWithSmallOrders(phase string, callback func()) {
	ctx, stop := context.WithCancel(f.b.Context())
	defer stop()
	generator := load.NewGenerator(1, load.Shape{LineCount: 3})
	var placedCount int
	var maxDelay time.Duration
	var sender errgroup.Group
	sender.Go(func() error {
		for ; ctx.Err() == nil; placedCount++ {
			startedAt := time.Now()
			response, err := f.checkout.PlaceOrder(f.b.Context(),
				generator.GenerateKey(), generator.GenerateOnDeliveryOrder())
			if err != nil {
				return fmt.Errorf("place a small order: %w", err)
			}
			if err := f.waitUntilReadable(response.Number); err != nil {
				return fmt.Errorf("read a small order: %w", err)
			}
			maxDelay = max(maxDelay, time.Since(startedAt))
		}
		return nil
	})
	callback()
	stop()
	assert.NoError(f.b, sender.Wait(), phase)
	recordSample(phase+": small orders placed", "orders", float64(placedCount))
	recordSample(phase+": slowest small order, until readable", "ms", float64(maxDelay.Milliseconds()))
}

func (f fixture) waitUntilReadable(number string) error {
	ctx, cancel := context.WithTimeout(f.b.Context(), time.Minute)
	defer cancel()
	_, err := client.Retry(
		ctx,
		func() (api.Order, error) { return f.reader.HeadersOnly().ReadDocument(ctx, number, 1) },
	)
	return err
}

// readLargestBatches reads numbers ten times at once with the customer's token. The client splits each batch.
func (f fixture) readLargestBatches(numbers []string) {
	customer := f.client.As(order.RoleCustomer, largeCustomerID).HeadersOnly()
	var readers errgroup.Group
	for range 10 {
		readers.Go(func() error {
			_, err := client.Retry(f.b.Context(), func() ([]api.Order, error) {
				return customer.ReadBatch(f.b.Context(), numbers)
			})
			return err
		})
	}
	require.NoError(f.b, readers.Wait())
}

// sendAndReadLargestOrders runs 100 senders and 30 readers of pages, which ignore Retry-After. Each has its own
// token, so that together they can use the whole memory budget.
func (f fixture) sendAndReadLargestOrders() {
	deadline := time.Now().Add(2 * *duration)
	var placedCount, pageCount, rejectedCount, unavailableCount atomic.Int64
	var connections errgroup.Group
	repeatRequest := func(successCount *atomic.Int64, send func(attempt int) error) {
		connections.Go(func() error {
			for attempt := 0; time.Now().Before(deadline); attempt++ {
				err := send(attempt)
				switch {
				case err == nil:
					successCount.Add(1)
				case client.GetProblem(err).Code == "overloaded":
					rejectedCount.Add(1)
				case client.GetProblem(err).Code == "unavailable":
					unavailableCount.Add(1) // An admitted request can reach its deadline on a slow machine.
				default:
					return err
				}
			}
			return nil
		})
	}
	for i := range 100 {
		checkout := f.client.As(order.RoleCheckout, "sender-"+strconv.Itoa(i)).HeadersOnly()
		details := ordertest.ToCreateRequest(ordertest.BuildLargest(i, largeCustomerID, largeShopID))
		repeatRequest(&placedCount, func(attempt int) error {
			_, err := checkout.PlaceOrder(f.b.Context(), fmt.Sprintf("%d-%d", i, attempt), details)
			return err
		})
	}
	for i := range 30 {
		reader := f.client.As(order.RoleReader, "reader-"+strconv.Itoa(i)).HeadersOnly()
		repeatRequest(&pageCount, func(int) error {
			_, err := reader.ListShopOrders(f.b.Context(), largeShopID, client.Filter{Limit: 100})
			return err
		})
	}
	assert.NoError(f.b, connections.Wait())
	assert.Positive(f.b, placedCount.Load())
	assert.Positive(f.b, pageCount.Load())
	recordSample("100 senders and 30 readers: largest orders placed", "orders", float64(placedCount.Load()))
	recordSample("100 senders and 30 readers: pages read", "pages", float64(pageCount.Load()))
	recordSample("100 senders and 30 readers: 503 overloaded", "responses", float64(rejectedCount.Load()))
	recordSample("100 senders and 30 readers: 503 unavailable", "responses", float64(unavailableCount.Load()))
}

// checkPeakMemory records a service's peak resident set size since its start, and fails if it is maxMegabytes or more.
// It reads the kernel's VmHWM, which, unlike sampling, cannot miss a spike.
func (f fixture) checkPeakMemory(phase, name string, maxMegabytes float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.GetPID(name)))
	require.NoError(f.b, err)
	_, value, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(value, &kibibytes)
	require.NoError(f.b, err)
	megabytes := kibibytes * 1024 / 1e6
	recordSample(phase+": peak memory of "+name, "MB", megabytes)
	assert.Less(f.b, megabytes, maxMegabytes, "%s: peak memory of %s", phase, name)
}
