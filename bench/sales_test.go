package bench_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

var salesOrderCount = flag.Int("sales-orders", 50_000, "Number of completed orders in the month of BenchmarkSales.")

// BenchmarkSales measures the latency of one shop's sales for a month.
func BenchmarkSales(b *testing.B) {
	f := startFixture(b)
	f.seedCompletedDocuments(*salesOrderCount)
	token, _ := f.runOrderctl("token", "shop", "s-1")
	url := f.GetSetting("ORDER_INTERNAL_API_URL") + "/v1/shops/s-1/sales?from=2027-01-04&to=2027-02-03"
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
	require.NoError(b, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))

	for range *roundCount {
		startedAt := time.Now()
		body := f.sendRequest(request)
		name := fmt.Sprintf("A month's sales of %d orders", *salesOrderCount)
		recordSample(name, "ms", 1000*time.Since(startedAt).Seconds())
		var sales internalapi.Sales
		require.NoError(b, json.Unmarshal(body, &sales))
		orderCount := lo.SumBy(sales.Days, func(day internalapi.SalesDay) int { return day.OrderCount })
		require.Equal(b, *salesOrderCount, orderCount)
	}
}

// seedCompletedDocuments writes orderCount orders of the shop s-1 to MongoDB alone, since the APIs cannot spread them
// over 30 days. Half are paid by card, and one in 20 has a later refund.
func (f fixture) seedCompletedDocuments(orderCount int) {
	const batchSize, period = 1000, 30 * 24 * time.Hour
	model := readmodeltest.Open(f.b, f.GetSetting("ORDER_MONGO_URI"))
	var orders []*order.Order
	for i := range orderCount {
		var options []readmodeltest.OrderOption
		if i%2 == 0 {
			options = append(options, readmodeltest.WithCardPayment(fmt.Sprint("key-", i)))
		}
		completedAt := readmodeltest.Noon.Add(period / time.Duration(orderCount) * time.Duration(i))
		o := readmodeltest.NewCompletedOrder(i, completedAt, options...)
		if i%20 == 0 {
			readmodeltest.RefundOrder(f.b, o, 1000, completedAt.Add(time.Hour))
		}
		orders = append(orders, o)
		if len(orders) == batchSize || i == orderCount-1 {
			readmodeltest.Write(f.b, model, orders...)
			orders = nil
		}
	}
}
