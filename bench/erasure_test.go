package bench_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding/ordernum"
)

var erasureOrderCount = flag.Int("erasure-orders", 100_000, "Number of orders that BenchmarkErasure erases.")

// loadsPerErasureRun is the number of loads beside the erasure that follow each load without it.
const loadsPerErasureRun = 5

// BenchmarkErasure compares the creation rate with and without a concurrent `orderctl erase --before`. The two kinds
// of load alternate until every order is erased, and the command is interrupted between them.
func BenchmarkErasure(b *testing.B) {
	f := startFixture(b)
	nextDate := f.seedCancelledOrders(*erasureOrderCount).AddDays(1)
	// The loads run on a later business date, so that --before does not select their orders.
	f.restartWithClockOffset(24 * time.Hour)
	f.runCreateLoad() // Warm-up.

	var erasureDuration time.Duration
	for isFinished := false; !isFinished; {
		f.waitUntilIdle()
		normalRate := f.runCreateLoad().PerSecond
		rates, runDuration, hasFinished := f.measureRatesDuringErasure(nextDate)
		erasureDuration += runDuration
		isFinished = hasFinished
		for _, rate := range rates {
			recordSample("Orders during an erasure", "% of the normal rate", 100*rate/normalRate)
		}
	}
	recordSample("Orders erased under full load", perSecond, float64(*erasureOrderCount)/erasureDuration.Seconds())
	erasedCount, err := f.connectMongo().Collection("orders").CountDocuments(b.Context(), bson.M{"customer.id": ""})
	require.NoError(b, err)
	require.EqualValues(b, *erasureOrderCount, erasedCount)
}

// seedCancelledOrders places and cancels orderCount three-line orders, and returns the business date of the last.
func (f fixture) seedCancelledOrders(orderCount int) ordernum.Date {
	support := f.client.As(order.RoleSupport, "bench")
	var lastNumber order.Number
	f.seedGeneratedOrders(orderCount, func(index int, key string, details orderapi.CreateOrderRequest) error {
		placed, err := f.checkout.PlaceOrder(f.b.Context(), key, details)
		if err != nil {
			return err
		}
		_, err = support.CancelOrder(f.b.Context(), placed.Number, orderapi.CancelRequest{Reason: "other"})
		if err == nil && index == orderCount-1 {
			lastNumber, err = ordernum.Parse(placed.Number)
		}
		return err
	})
	return lastNumber.Date()
}

// measureRatesDuringErasure runs create loads beside an erasure of the orders dated earlier than before, and then
// interrupts the erasure. It returns the rates of the loads that ran entirely during the erasure, how long the erasure
// ran, and whether it finished.
func (f fixture) measureRatesDuringErasure(before ordernum.Date) ([]float64, time.Duration, bool) {
	const interruptedExitCode = 130
	command, startedAt := f.NewOrderctlCommand(f.b.Context(), "erase", "--before", before.String()), time.Now()
	require.NoError(f.b, command.Start())
	runDurations := make(chan time.Duration, 1)
	go func() {
		_ = command.Wait() // The result is read from ProcessState.
		runDurations <- time.Since(startedAt)
	}()
	var rates []float64
	for range loadsPerErasureRun {
		rate := f.runCreateLoad().PerSecond
		if len(runDurations) > 0 {
			break
		}
		rates = append(rates, rate)
	}
	_ = command.Process.Signal(os.Interrupt) // It fails if the erasure has finished.
	runDuration := <-runDurations
	exitCode := command.ProcessState.ExitCode()
	require.Contains(f.b, []int{0, interruptedExitCode}, exitCode)
	return rates, runDuration, exitCode == 0
}
