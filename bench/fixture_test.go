package bench_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

var services = []string{stack.API, stack.Processor, stack.InternalAPI}

// fixture is a running private stack with API clients. By default it has two shards and no topic.
type fixture struct {
	*stack.Stack
	b                *testing.B
	client           *client.Client
	reader, checkout client.Session
}

// startFixture starts a stack from the programs in bin/, after applying each configure function to it.
func startFixture(b *testing.B, configure ...func(*stack.Stack)) fixture {
	b.Helper()
	s := stacktest.NewPrivateStack(b)
	s.BinDir, s.NoTopic, s.Progress = filepath.Join(stacktest.FindModuleRoot(b), "bin"), true, io.Discard
	// No shop accepts the orders of a create load, and their automatic cancellation would distort later measurements.
	s.Overrides = []string{"ORDER_ACCEPT_WITHIN=24h"}
	for _, option := range configure {
		option(s)
	}
	require.NoError(b, s.Up(b.Context()))
	cfg, err := config.Load[client.Config](s.ListSettings())
	require.NoError(b, err)
	apiClient := client.New(cfg)
	b.Cleanup(apiClient.Close)
	return fixture{s, b, apiClient, apiClient.As(order.RoleReader, "bench"), apiClient.As(order.RoleCheckout, "bench")}
}

func (f fixture) runOrderctl(args ...string) (output []byte, elapsed time.Duration) {
	f.b.Helper()
	var progress bytes.Buffer
	command, startedAt := f.NewOrderctlCommand(f.b.Context(), args...), time.Now()
	command.Stderr = &progress
	output, err := command.Output()
	require.NoError(f.b, err, "%s", progress.Bytes()[max(0, progress.Len()-2000):])
	return output, time.Since(startedAt)
}

// runLoadAllowingErrors runs `orderctl load` and returns its report. It tolerates failed requests, but fails the
// benchmark if an acknowledged order is missing or wrong.
func (f fixture) runLoadAllowingErrors(args ...string) (report load.Report) {
	f.b.Helper()
	output, _ := f.runOrderctl(append([]string{"load", "--json"}, args...)...)
	require.NoError(f.b, json.Unmarshal(output, &report))
	return report
}

// runLoad runs `orderctl load` and returns its report. It fails the benchmark if any request failed.
func (f fixture) runLoad(args ...string) load.Report {
	f.b.Helper()
	report := f.runLoadAllowingErrors(args...)
	require.Empty(f.b, report.Failures)
	return report
}

// runCreateLoad places three-line orders for the time that -duration sets.
func (f fixture) runCreateLoad(args ...string) load.Report {
	f.b.Helper()
	return f.runLoad(append([]string{"--lines=3", formatDurationFlag()}, args...)...)
}

// seedOrders places orderCount three-line orders.
func (f fixture) seedOrders(orderCount int, args ...string) load.Report {
	f.b.Helper()
	return f.runLoad(append([]string{"--lines=3", fmt.Sprint("--orders=", orderCount)}, args...)...)
}

// seedGeneratedOrders calls send concurrently for each of orderCount three-line orders that are paid on delivery, and
// then waits until the stack is idle.
func (f fixture) seedGeneratedOrders(
	orderCount int, send func(index int, key string, details orderapi.CreateOrderRequest) error,
) {
	generator := load.NewGenerator(3, load.Shape{LineCount: 3})
	var requests errgroup.Group
	requests.SetLimit(128)
	for index := range orderCount {
		key, details := generator.GenerateKey(), generator.GenerateOnDeliveryOrder()
		requests.Go(func() error { return send(index, key, details) })
	}
	require.NoError(f.b, requests.Wait())
	f.waitUntilIdle()
}

// restartWithClockOffset restarts the services with ORDER_CLOCK_OFFSET set to offset.
func (f fixture) restartWithClockOffset(offset time.Duration) {
	f.Overrides = append(f.Overrides, "ORDER_CLOCK_OFFSET="+offset.String())
	for _, name := range services {
		require.NoError(f.b, f.Stop(f.b.Context(), name))
		require.NoError(f.b, f.Start(f.b.Context(), name))
	}
}

func formatDurationFlag() string { return "--duration=" + duration.String() }

// runComparisonCommand runs the shell command of -beside, if it is set.
func (f fixture) runComparisonCommand() {
	if *comparisonCommand != "" {
		command := exec.CommandContext(f.b.Context(), "sh", "-c", *comparisonCommand)
		command.Env, command.Stdout, command.Stderr = append(os.Environ(), f.ListSettings()...), os.Stderr, os.Stderr
		require.NoError(f.b, command.Run())
	}
}

// waitUntilIdle waits until every shard is up and has no pending outbox entries.
func (f fixture) waitUntilIdle() {
	polltest.WaitUntil(f.b, "the outbox to be empty", func() bool {
		overview, err := f.reader.GetOverview(f.b.Context())
		for _, shard := range overview.Shards {
			if !shard.Up || *shard.Owed > 0 {
				return false
			}
		}
		return err == nil
	})
}

func (f fixture) connectMongo() *mongo.Database {
	connection, err := mongo.Connect(options.Client().ApplyURI(f.GetSetting("ORDER_MONGO_URI")))
	require.NoError(f.b, err)
	f.b.Cleanup(func() { _ = connection.Disconnect(context.Background()) })
	return connection.Database("jumun")
}

func (f fixture) connectShards() (shards []*sql.DB) {
	for _, dsn := range f.ListShardDSNs() {
		shard, err := sql.Open("mysql", dsn)
		require.NoError(f.b, err)
		f.b.Cleanup(func() { _ = shard.Close() })
		shards = append(shards, shard)
	}
	return shards
}

func (f fixture) findProcess(name string) *process.Process {
	found, err := process.NewProcess(int32(f.GetPID(name)))
	require.NoError(f.b, err)
	return found
}

func (f fixture) getResidentMegabytes(name string) float64 {
	memory, err := f.findProcess(name).MemoryInfo()
	require.NoError(f.b, err)
	return float64(memory.RSS) / 1e6
}

// getCPUSeconds returns the total user and system CPU time of the named processes.
func (f fixture) getCPUSeconds(names ...string) (total float64) {
	for _, name := range names {
		times, err := f.findProcess(name).Times()
		require.NoError(f.b, err)
		total += times.User + times.System
	}
	return total
}

func (f fixture) countSQSCalls() (total float64) {
	for _, address := range []string{"ORDER_API_URL", "ORDER_PROCESSOR_URL"} {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(f.fetchURL(f.GetSetting(address) + "/metrics")))
		require.NoError(f.b, err)
		for _, metric := range families["jumun_sqs_calls_total"].GetMetric() {
			total += metric.GetCounter().GetValue()
		}
	}
	return total
}

func (f fixture) fetchURL(url string) []byte {
	request, err := http.NewRequestWithContext(f.b.Context(), http.MethodGet, url, nil)
	require.NoError(f.b, err)
	return f.sendRequest(request)
}

// sendRequest returns the body of the response, whose status must be 200.
func (f fixture) sendRequest(request *http.Request) []byte {
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.b, err)
	defer response.Body.Close()
	require.Equal(f.b, http.StatusOK, response.StatusCode)
	body, err := io.ReadAll(response.Body)
	require.NoError(f.b, err)
	return body
}
