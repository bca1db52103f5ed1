package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
)

// actorName is the actor id for every role except customer and shop.
const actorName = "orderctl-load"

// errorBackOff is the delay after a failed task at full speed.
const errorBackOff = 50 * time.Millisecond

// Scenario selects the traffic that a run sends.
type Scenario string

// The scenarios.
const (
	Create    Scenario = "create"
	Lifecycle Scenario = "lifecycle"
	// BasicLifecycle sends only requests that release 2d678cb accepts, for comparisons between releases.
	BasicLifecycle Scenario = "basic-lifecycle"
	History        Scenario = "history"
)

// Target holds the URLs and token settings of the deployment under load. config.Load fills it.
type Target struct {
	client.Config
	// Clock must equal the deployment's business clock, because the times of scheduled orders are computed from it.
	config.Clock
	// SandboxURL is the sandbox whose ledgers are verified. If it is empty, those checks are skipped.
	SandboxURL config.URL `env:"ORDER_SANDBOX_URL"`
}

// Options configures a run. Duration or Count must be set, and ConnectionCount and WaitTimeout must be positive.
type Options struct {
	Scenario Scenario `json:"scenario"`
	// Rate is in orders per second, or reads per second for History. Zero means full speed: each worker sends its next
	// request as soon as it has a response.
	Rate            float64       `json:"rate"`
	Duration        time.Duration `json:"-"`
	Count           int64         `json:"count"`
	ConnectionCount int           `json:"connections"`
	Seed            uint64        `json:"seed"`
	Shape
	// Reads are the operations that History sends in round-robin order.
	Reads []Operation `json:"reads,omitempty"`
	// WaitTimeout is how long the run waits for a backlog that does not shrink or a service that does not respond.
	WaitTimeout time.Duration `json:"-"`
}

// runner holds the state of one call to Run.
type runner struct {
	Options
	target   Target
	client   *client.Client
	reader   client.Session
	recorder *latencyRecorder

	progress io.Writer
	report   Report

	mutex        sync.Mutex
	acknowledged []acknowledgement
}

// acknowledgement is an order's number and last acknowledged version, which are kept for verification.
type acknowledgement struct {
	number  order.Number
	version int
}

// Run sends the load, waits until the handlers have drained their backlog, and verifies every acknowledged order. It
// writes one line per second to progress. If ctx ends, it returns a report of what it has measured so far. It returns
// an error only if the run cannot start.
func Run(ctx context.Context, target Target, options Options, progress io.Writer) (*Report, error) {
	r := &runner{
		Options: options, target: target, client: client.New(target.Config),
		recorder: newLatencyRecorder(), progress: progress,
	}
	defer r.client.Close()
	r.reader = r.client.As(order.RoleReader, actorName)
	r.report = Report{Options: options, Machine: describeMachine(ctx)}

	var err error
	switch options.Scenario {
	case Create:
		err = r.runCreateScenario(ctx)
	case Lifecycle:
		err = r.runLifecycleScenario(ctx, (*Generator).generateRealisticPlan)
	case BasicLifecycle:
		err = r.runLifecycleScenario(ctx, (*Generator).generateBasicPlan)
	case History:
		err = r.runHistoryScenario(ctx)
	default:
		err = fmt.Errorf("unknown scenario %q", options.Scenario)
	}
	if err != nil {
		return nil, err
	}
	r.report.Interrupted = ctx.Err() != nil
	if options.Scenario != History && (r.report.Interrupted || len(r.report.ListFailedChecks()) > 0) {
		r.report.PerSecond = 0
	}
	return &r.report, nil
}

// measureLoad runs the schedule on workerCount workers, calls drain, and writes the measurements to r.report.
func (r *runner) measureLoad(ctx context.Context, workerCount int, newWorker func() func(task), drain func()) {
	report := &r.report
	report.StartedAt = time.Now()
	cpuBefore := getProcessCPUTime()
	stopSampler := r.startTimelineSampler(ctx)

	report.UnsentCount = schedule{r.Rate, r.Duration, r.Count}.runWorkers(ctx, workerCount, newWorker)
	if r.Rate > 0 && r.Count == 0 {
		// Wait out the last task's interval. Otherwise a low fixed rate would be reported too high.
		process.Sleep(ctx, time.Until(report.StartedAt.Add(r.Duration)))
	}
	report.SendSeconds = time.Since(report.StartedAt).Seconds()
	report.Seconds = report.SendSeconds
	cpuTime := getProcessCPUTime() - cpuBefore
	drain()

	report.Timeline = stopSampler()
	r.recorder.fillReport(report)
	requestCount := max(1, report.SuccessCount+report.ErrorCount)
	report.Machine.ToolMicroseconds = float64(cpuTime.Microseconds()) / float64(requestCount)
	if report.UnsentCount > 0 {
		r.addNotef("The target rate was not reached: %s scheduled requests were not sent.",
			formatInteger(report.UnsentCount))
	}
	if report.SuccessCount == 0 && ctx.Err() == nil {
		check := Check{Name: "served", Description: "At least one request succeeded", FailureCount: 1}
		report.Checks = append(report.Checks, check)
	}
}

// placeAndVerifyOrders calls runTask for each scheduled task, waits until handlers have no pending entries, and
// verifies the acknowledged orders. It returns an error only if checkTarget fails.
func (r *runner) placeAndVerifyOrders(
	ctx context.Context, workerCount int, handlers []outbox.Handler, runTask func(*Generator, task, *latencyProber),
) error {
	if err := r.checkTarget(ctx); err != nil {
		return err
	}
	prober := r.startProber(ctx)
	r.measureLoad(ctx, workerCount, func() func(task) {
		generator := NewGenerator(r.Seed, r.Shape)
		return func(t task) {
			generator.seekToIndex(t.index)
			runTask(generator, t, prober)
		}
	}, func() {
		r.waitUntilDrained(ctx, handlers)
		prober.stop()
	})

	r.report.OrderCount = len(r.acknowledged)
	r.countOrdersByShard(ctx)
	verifier := verifier{runner: r}
	if r.target.SandboxURL != "" {
		verifier.sandbox = sandbox.NewClient(string(r.target.SandboxURL))
	}
	verifier.verifyAll(ctx)
	return nil
}

// checkTarget returns an error if a URL is missing, or if order-api is unreachable or rejects the token. It requests an
// idempotency key, because that request stores nothing.
func (r *runner) checkTarget(ctx context.Context) error {
	if r.target.APIURL == "" || r.target.InternalAPIURL == "" || r.target.ProcessorURL == "" {
		return errors.New("ORDER_API_URL, ORDER_INTERNAL_API_URL and ORDER_PROCESSOR_URL must be set: " +
			"`orderctl up` starts a local stack")
	}
	_, err := r.client.As(order.RoleCheckout, actorName).GenerateIdempotencyKey(ctx, actorName)
	if err != nil && (errors.Is(err, client.ErrNoResponse) || !client.IsRetryable(err)) {
		return fmt.Errorf("check access to order-api: %w", err)
	}
	return nil
}

// recordAcknowledgement stores an order for verification. It returns an error if numberText is not an order number.
func (r *runner) recordAcknowledgement(numberText string, version int) error {
	var number order.Number
	if err := number.UnmarshalText([]byte(numberText)); err != nil {
		return fmt.Errorf("parse order number in Location header: %w", err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.acknowledged = append(r.acknowledged, acknowledgement{number, version})
	return nil
}

// backOffAfterError sleeps if err is not nil and the run is at full speed, so that a worker does not busy-loop on a
// service that fails immediately.
func (r *runner) backOffAfterError(ctx context.Context, err error) {
	if err != nil && r.Rate == 0 {
		process.Sleep(ctx, errorBackOff)
	}
}

func (r *runner) addNotef(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(format, args...))
}

func (r *runner) printProgressf(format string, args ...any) {
	_, _ = fmt.Fprintf(r.progress, format+"\n", args...)
}
