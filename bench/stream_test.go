package bench_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/streamtest"
)

var (
	streamCount    = flag.Int("streams", 5000, "Number of shops that hold a stream in BenchmarkStreams.")
	streamLoadRate = flag.Int("stream-load", 500, "Orders a second in BenchmarkStreams.")
)

// BenchmarkStreams measures the time from an order's event until its shop receives it, and the peak memory of
// order-internal-api, while every shop holds a stream. It fails if a stream ends or an order does not arrive.
func BenchmarkStreams(b *testing.B) {
	f := startFixture(b)
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	var mutex sync.Mutex
	var latencies []time.Duration
	readers, ctx := errgroup.WithContext(ctx)
	startedAt := time.Now()
	for _, stream := range f.openShopStreams(ctx) {
		readers.Go(func() error {
			defer stream.Body.Close()
			for {
				data, err := stream.ReadData()
				if err != nil {
					return err
				}
				var change struct {
					UpdatedAt time.Time `json:"updated_at"`
				}
				if err := json.Unmarshal(data, &change); err != nil {
					return err
				}
				mutex.Lock()
				latencies = append(latencies, time.Since(change.UpdatedAt))
				mutex.Unlock()
			}
		})
	}
	recordSample("Streams opened", perSecond, float64(*streamCount)/time.Since(startedAt).Seconds())

	report := f.runLoad("--lines=3", fmt.Sprint("--duration=", 3**duration), fmt.Sprint("--rate=", *streamLoadRate),
		fmt.Sprint("--shops=", *streamCount))
	polltest.WaitUntil(b, "every order to arrive", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return len(latencies) == report.OrderCount
	})
	f.checkPeakMemory("Streams", stack.InternalAPI, maxServiceMegabytes)
	require.NoError(b, ctx.Err(), "a stream ended: %v", context.Cause(ctx))
	cancel()
	require.ErrorIs(b, readers.Wait(), context.Canceled)
	slices.Sort(latencies)
	for _, percentile := range []int{50, 99} {
		recordSample(fmt.Sprint("From an event to its stream, p", percentile), "ms",
			float64(latencies[len(latencies)*percentile/100].Milliseconds()))
	}
}

// openShopStreams opens one stream for each shop of the load tool, and reads it up to the event ready.
func (f fixture) openShopStreams(ctx context.Context) []*streamtest.Stream {
	tokens, err := config.Load[config.Tokens](f.ListSettings())
	require.NoError(f.b, err)
	streams := make([]*streamtest.Stream, *streamCount)
	var requests errgroup.Group
	requests.SetLimit(64)
	for i := range streams {
		shop := order.Actor{Role: order.RoleShop, ID: fmt.Sprint("load-s-", i)}
		token, err := auth.SignToken(tokens, shop, time.Hour)
		require.NoError(f.b, err)
		url := f.GetSetting("ORDER_INTERNAL_API_URL") + "/v1/shops/" + shop.ID + "/orders/stream"
		requests.Go(func() (err error) {
			streams[i], err = streamtest.Open(ctx, url, "Bearer "+token)
			if err == nil {
				_, err = streams[i].ReadOpenOrders()
			}
			return err
		})
	}
	require.NoError(f.b, requests.Wait())
	return streams
}
