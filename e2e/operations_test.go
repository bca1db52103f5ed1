package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/polltest"
)

func TestService_ReportsEveryMissingOrInvalidSetting(t *testing.T) {
	t.Parallel()
	for service, required := range map[string][]string{
		stack.API:         {"ORDER_SHARDS", "ORDER_QUEUE_URL", "ORDER_IDENTITY_KEY"},
		stack.InternalAPI: {"ORDER_MONGO_URI", "ORDER_PAYMENTS_KEY"},
		stack.Processor: {
			"ORDER_SHARDS", "ORDER_QUEUE_URL", "ORDER_IDENTITY_KEY", "ORDER_MONGO_URI", "ORDER_PAYMENTS_KEY",
		},
	} {
		result := harness.Run(t, service, []string{"ORDER_TIME_ZONE=Seoul", "ORDER_PAYMENTS_URL=http://127.0.0.1"})
		require.Equal(t, 1, result.ExitCode, service)
		for _, name := range append(required, "ORDER_TIME_ZONE") {
			require.Contains(t, result.Stderr, name, service)
		}
	}
}

func TestService_ExitsWithoutSecretOrOnBusyPort(t *testing.T) {
	f := newSharedFixture(t)
	for service, listen := range map[string]string{
		stack.API: "ORDER_API_LISTEN", stack.InternalAPI: "ORDER_INTERNAL_API_LISTEN",
		stack.Processor: "ORDER_PROCESSOR_LISTEN",
	} {
		busy := append(f.Environ(), listen+"="+f.API.Address)
		for name, environ := range map[string][]string{
			listen: busy, "ORDER_JWT_SECRET": append(busy[:len(busy):len(busy)], "ORDER_JWT_SECRET="),
		} {
			f.runSubtest(service+" "+name, func(f fixture) {
				result := harness.Run(f.t, service, environ)
				require.Equal(f.t, 1, result.ExitCode)
				require.Contains(f.t, result.Stderr, name)
			})
		}
	}
}

func TestService_ServesHealthAndDocsWithoutToken(t *testing.T) {
	f := newSharedFixture(t)
	health := []string{"/healthz", "/readyz", "/metrics"}
	docs := []string{"/healthz", "/readyz", "/metrics", "/openapi.json", "/docs"}
	for service, paths := range map[*harness.Process][]string{f.API: docs, f.InternalAPI: docs, f.Processor: health} {
		for _, path := range paths {
			polltest.WaitUntil(t, service.Name+path, func() bool {
				status, _ := service.Get(t, path)
				return status == http.StatusOK
			})
		}
	}
}

// The tests that cause a backlog, a parked event or an outage check the values of those metrics.
func TestMetrics_CoverPipelineWithBoundedLabels(t *testing.T) {
	f := newSharedFixture(t)
	o := f.waitUntilProcessed(f.placeOrder(newMixedCart()))
	f.requireStatus(http.StatusNotFound, newGetRequest(supportActor, o, "/nowhere"))
	require.Positive(t, f.sumMetric(`jumun_http_request_seconds_count{method="POST",route="/v1/orders",status="201"}`,
		f.API))
	require.Positive(t, f.sumMetric(`jumun_commit_batch_size_sum{kind="create"}`, f.API))
	require.Positive(t, f.sumMetric("jumun_shard_up", f.API))
	require.Positive(t, f.sumMetric(`jumun_build_info{program="order-api"`, f.API))
	polltest.WaitUntil(t, "a poll of SQS", func() bool { return f.sumMetric("jumun_queue_up", f.Processors...) > 0 })
	for _, name := range []string{
		"jumun_shard_up", `jumun_commit_batch_size_sum{kind="change"}`,
		`jumun_handler_lag_seconds_count{handler="readmodel"}`,
		`jumun_provider_calls_total{outcome="ok",provider="payments"}`,
		"jumun_republisher_last_success_timestamp_seconds", "jumun_queue_up",
	} {
		require.Positive(t, f.sumMetric(name, f.Processors...), name)
	}
	for _, name := range []string{
		`jumun_owed_events{handler="receipts"}`, `jumun_parked_events{handler="topic"}`,
		`jumun_oldest_owed_seconds{handler="readmodel"}`,
		"jumun_republished_events_total", "jumun_pending_sagas",
	} {
		require.GreaterOrEqual(t, f.sumMetric(name, f.Processor), 0.0, name)
	}
	for _, service := range []*harness.Process{f.API, f.InternalAPI, f.Processor} {
		_, metrics := service.Get(t, "/metrics")
		require.NotRegexp(t, `\d{8}-\d{9}|nowhere|"[cs]-`, metrics, service.Name)
	}
}
