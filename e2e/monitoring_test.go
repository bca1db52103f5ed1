package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

func (f fixture) scrapeProcessor() string {
	_, metrics := f.Processor.Get(f.t, "/metrics")
	return metrics
}

// requireUnknownBacklog checks the metrics and the overview of a processor that cannot read shard 1.
func (f fixture) requireUnknownBacklog() {
	f.t.Helper()
	metrics := f.scrapeProcessor()
	require.NotRegexp(f.t, `(?m)^jumun_(owed_events|parked_events|oldest_owed_seconds|pending_sagas)`, metrics)
	require.Regexp(f.t, `(?m)^jumun_backlog_scrape_errors_total [1-9]`, metrics)

	overview, err := f.As(order.RoleReader, "test").GetOverview(f.t.Context())
	require.NoError(f.t, err)
	require.False(f.t, overview.Shards[1].Up)
	require.Nil(f.t, overview.Shards[1].Owed)
	for _, handler := range overview.Handlers {
		require.Nil(f.t, handler.Owed)
		require.Nil(f.t, handler.Parked)
		require.Nil(f.t, handler.OldestSeconds)
	}
}

func TestMetrics_OmitBacklogWhileQueryTimesOut(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 2})
	f.startProcesses(f.Processor)
	conn, err := f.Shards[1].Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.ExecContext(t.Context(), "LOCK TABLES outbox WRITE, orders WRITE")
	require.NoError(t, err)
	f.requireUnknownBacklog()

	_, err = conn.ExecContext(t.Context(), "UNLOCK TABLES")
	require.NoError(t, err)
	polltest.WaitUntil(t, "the gauges to return", func() bool {
		metrics := f.scrapeProcessor()
		return strings.Contains(metrics, "\njumun_owed_events{") && strings.Contains(metrics, "\njumun_pending_sagas 0")
	})
}

func TestMetrics_OmitBacklogWhileShardIsDown(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 2})
	f.Processor.Set("ORDER_SHARDS=" + f.DSNs[0] + ",root@tcp(" + f.AllocateAddress() + ")/unreachable")
	f.startProcesses(f.Processor)
	f.requireUnknownBacklog()
}

func TestMetrics_CountDeadLettersOutsideScrapes(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	_, err := f.SQS.SendMessage(t.Context(),
		&sqs.SendMessageInput{QueueUrl: new(f.QueueURL + "-dead"), MessageBody: new("not JSON")})
	require.NoError(t, err)
	var lookupCount atomic.Int32
	f.interceptSQS("GetQueueUrl", func(w http.ResponseWriter, r *http.Request, _ []byte, sqs http.Handler) {
		lookupCount.Add(1)
		sqs.ServeHTTP(w, r)
	})
	f.startProcesses(f.Processor)
	polltest.WaitUntil(t, "the dead letter to be counted", func() bool {
		return strings.Contains(f.scrapeProcessor(), "\njumun_dead_letters 1\n")
	})

	const scrapeCount = 20
	for range scrapeCount {
		f.scrapeProcessor()
	}
	require.Less(t, int(lookupCount.Load()), scrapeCount)
}

func TestMetrics_ReportNoQueueStateBeforeSQSResponds(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	f.interceptSQS("", holdRequest)
	f.startProcesses(f.Processor)
	require.Zero(t, f.sumMetric("jumun_queue_up", f.Processor))
	polltest.WaitUntil(t, "the count to fail", func() bool {
		return f.sumMetric(`jumun_task_failures_total{task="counting dead letters"}`, f.Processor) > 0
	})
	require.NotContains(t, f.scrapeProcessor(), "jumun_dead_letters")
}
