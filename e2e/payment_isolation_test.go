package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider/toss"
)

func TestPayment_WithUnknownOutcomeDelaysNoOtherOrder(t *testing.T) {
	t.Parallel()
	const keyPrefix = "doubt_"
	failRequest := func(w http.ResponseWriter, _ *http.Request, _ []byte, _ http.Handler) {
		writeTossError(w, http.StatusInternalServerError, "COMMON_ERROR")
	}
	for _, testCase := range []struct {
		name        string
		orderCount  int
		interceptor harness.Interceptor
	}{
		{"OneFails", 1, failRequest},
		{"ManyFail", 80, failRequest}, // Exceeds the worker count and the outage detector's threshold.
		{"ManyHang", 80, holdRequest},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			f := newFixture(t, harness.Options{Shards: 1, Settings: []string{"ORDER_PAYMENTS_TIMEOUT=1h"}})
			var isFailing atomic.Bool
			var failureCount atomic.Int64
			f.interceptPayments(func(w http.ResponseWriter, r *http.Request, body []byte, gateway http.Handler) {
				switch {
				case !strings.Contains(r.URL.Path, keyPrefix) && !bytes.Contains(body, []byte(keyPrefix)):
					gateway.ServeHTTP(w, r)
				case isFailing.Load():
					failureCount.Add(1)
					testCase.interceptor(w, r, body, gateway)
				default:
					writeTossError(w, http.StatusConflict, toss.CodeRequestProcessing)
				}
			})
			f.startAllExceptInternalAPI()
			f.placeOrders(testCase.orderCount, func() orderapi.CreateOrderRequest {
				return newBaseCart(newCardPayment(keyPrefix, 10_000))
			})
			f.WaitUntilOutboxEmpty(t, "handler = 'payments' AND attempts = 0")

			isFailing.Store(true)
			polltest.WaitUntil(t, "the retries to fail", func() bool {
				f.Exec(t, "UPDATE outbox SET due_at = '2000-01-01' WHERE handler = 'payments' AND NOT sent")
				return failureCount.Load() >= int64(max(10, testCase.orderCount))
			})
			overview, err := f.As(order.RoleReader, "test").GetOverview(t.Context())
			require.NoError(t, err)
			for _, handler := range overview.Handlers {
				require.True(t, handler.Up, "an outage of %s was detected", handler.Name)
			}
			for range 3 {
				f.placeCardOrder("")
			}
			skipped := fmt.Sprintf(`outcome="skipped",provider=%q`, outbox.Payments)
			require.NotContains(t, f.scrapeProcessor(), skipped)
			require.NotContains(t, f.Processor.ReadLog(t), "provider is down")
		})
	}
}
