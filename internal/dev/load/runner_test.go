package load

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/sharding/ordernum"
)

// fakeDeployment serves the routes of every service that the load tool calls, with injectable defects.
type fakeDeployment struct {
	missingNumber, unnotifiedNumber string
	pendingCount                    int
	rejectEvery                     int64
	shardDown                       bool
	onPlace                         func(count int64)

	placedCount atomic.Int64
}

func (d *fakeDeployment) start(t *testing.T) Target {
	t.Helper()
	mux := http.NewServeMux()
	handleJSON := func(pattern string, respond func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { _ = json.MarshalWrite(w, respond(r)) })
	}
	mux.HandleFunc("POST /v1/orders", d.placeOrder)
	handleJSON("POST /v1/idempotency-keys", func(*http.Request) any { return struct{}{} })
	handleJSON("GET /v1/shops/{id}/orders", func(*http.Request) any { return client.Page{} })
	handleJSON("GET /v1/orders", d.readBatch)
	handleJSON("POST /ledgers", d.getLedgers)
	handleJSON("GET /v1/overview", func(*http.Request) any {
		return api.Overview{
			Shards:  []api.ShardOverview{{Index: 0, Up: true}, {Index: 1, Up: !d.shardDown}},
			Layouts: []api.Layout{{Shards: 2}, {From: "2999-01-01", Shards: 3}},
			Handlers: []api.HandlerOverview{
				{Name: string(outbox.ReadModel), Owed: new(d.pendingCount)},
				{Name: string(outbox.Topic), Owed: new(7)},
			},
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	url := config.URL(server.URL)
	tokens := config.Tokens{JWTSecret: "secret"}
	return Target{
		Config:     client.Config{APIURL: url, InternalAPIURL: url, ProcessorURL: url, Tokens: tokens},
		SandboxURL: url,
	}
}

func (d *fakeDeployment) placeOrder(w http.ResponseWriter, _ *http.Request) {
	count := d.placedCount.Add(1)
	if d.onPlace != nil {
		d.onPlace(count)
	}
	if d.rejectEvery > 0 && count%d.rejectEvery == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
		_ = json.MarshalWrite(w, api.Problem{Code: "overloaded", Detail: "<script>busy</script>"})
		return
	}
	w.Header().Set("Location", "/v1/orders/"+ordernum.New(20270104, count).String())
	w.Header().Set("ETag", `"1"`)
	w.WriteHeader(http.StatusCreated)
}

func (d *fakeDeployment) readBatch(r *http.Request) any {
	var page client.Page
	for number := range strings.SplitSeq(r.URL.Query().Get("numbers"), ",") {
		if number != d.missingNumber {
			page.Orders = append(page.Orders, api.Order{Number: number, Status: api.StatusPlaced, Version: 1})
		}
	}
	return page
}

func (d *fakeDeployment) getLedgers(r *http.Request) any {
	var request struct {
		Numbers []string `json:"numbers"`
	}
	_ = json.UnmarshalRead(r.Body, &request)
	ledgers := make([]sandbox.Ledger, len(request.Numbers))
	for i, number := range request.Numbers {
		if number != d.unnotifiedNumber {
			ledgers[i].Notifications = []sandbox.Notification{{To: "shop", Template: "order.placed"}}
		}
	}
	return map[string][]sandbox.Ledger{"ledgers": ledgers}
}

// runCreateLoad sends 250 orders to d and returns the report.
func runCreateLoad(ctx context.Context, t *testing.T, d *fakeDeployment) *Report {
	t.Helper()
	options := Options{Scenario: Create, Count: 250, ConnectionCount: 8, WaitTimeout: 100 * time.Millisecond}
	report, err := Run(ctx, d.start(t), options, io.Discard)
	require.NoError(t, err)
	return report
}

func TestRun_CreateCountsOrdersErrorsAndShards(t *testing.T) {
	t.Parallel()
	report := runCreateLoad(t.Context(), t, &fakeDeployment{rejectEvery: 50})
	require.Empty(t, report.ListFailedChecks())
	require.Equal(t, 245, report.OrderCount)
	require.InEpsilon(t, 245/report.Seconds, report.PerSecond, 1e-9)
	require.Equal(t, []int{120, 125}, report.CountByShard)
	require.Equal(t, []Failure{{Place, "overloaded", 503, 5, "<script>busy</script>"}}, report.Failures)
	require.Equal(t, 7, report.TopicPendingCount)

	report.Timeline = []Point{{Second: 2, SuccessRate: 200}, {Second: 4, SuccessRate: 400}}
	path := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, report.WriteHTML(path))
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(page), `d="M500 500h0L1000 0"`)
	require.Contains(t, string(page), "&lt;script&gt;busy")
	require.NotContains(t, string(page), "<script")
}

func TestRun_CreateReportsEachFailedCheck(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		check      string
		deployment *fakeDeployment
	}{
		{"readable", &fakeDeployment{missingNumber: "20270104-000000250"}},
		{"notified", &fakeDeployment{unnotifiedNumber: "20270104-000000101"}},
		{"settled", &fakeDeployment{pendingCount: 1}},
		{"settled", &fakeDeployment{shardDown: true}},
		{"served", &fakeDeployment{rejectEvery: 1}},
	} {
		t.Run(c.check, func(t *testing.T) {
			t.Parallel()
			report := runCreateLoad(t.Context(), t, c.deployment)
			require.Equal(t, []string{c.check}, report.ListFailedChecks())
			require.Zero(t, report.PerSecond)
		})
	}
}

func TestRun_ReportsAcknowledgedOrdersWhenInterrupted(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	d := &fakeDeployment{onPlace: func(count int64) {
		if count >= 20 {
			interrupt()
		}
	}}
	report := runCreateLoad(ctx, t, d)
	require.True(t, report.Interrupted)
	require.EqualValues(t, d.placedCount.Load(), report.OrderCount)
	require.Less(t, report.OrderCount, 250)
	require.Empty(t, report.Checks)
	require.Zero(t, report.ErrorCount)
}

func TestRun_HistoryFailsWithoutOrders(t *testing.T) {
	t.Parallel()
	options := Options{
		Scenario: History, Count: 1, ConnectionCount: 1, Shape: Shape{ShopCount: 3}, Reads: []Operation{ShopPage},
	}
	_, err := Run(t.Context(), new(fakeDeployment).start(t), options, io.Discard)
	require.ErrorContains(t, err, "there are no orders to read")
}
