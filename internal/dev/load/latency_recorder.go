package load

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/jumun/jumun/internal/client"
)

// latencyRecorder accumulates a run's latencies and errors in constant memory. It is safe for concurrent use.
type latencyRecorder struct {
	mutex           sync.Mutex
	latencies       map[Operation]latencyHistogram
	readableLatency latencyHistogram
	failures        map[failureKey]*Failure

	// The measurements since the last call to flushInterval.
	intervalLatency, intervalReadableLatency latencyHistogram
	intervalErrorCount                       int64
}

type failureKey struct {
	operation Operation
	code      string
}

func newLatencyRecorder() *latencyRecorder {
	m := &latencyRecorder{
		latencies: map[Operation]latencyHistogram{}, failures: map[failureKey]*Failure{},
		readableLatency: newLatencyHistogram(),
		intervalLatency: newLatencyHistogram(), intervalReadableLatency: newLatencyHistogram(),
	}
	for _, operation := range operations {
		m.latencies[operation] = newLatencyHistogram()
	}
	return m
}

// recordRequest records the latency since startedAt if err is nil, and otherwise counts err under its problem code. It
// ignores context errors, which mean that the request was not sent.
func (m *latencyRecorder) recordRequest(operation Operation, startedAt time.Time, err error) {
	latency := time.Since(startedAt)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch {
	case err == nil:
		m.latencies[operation].recordLatency(latency)
		m.intervalLatency.recordLatency(latency)
	case !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded):
		problem := client.GetProblem(err)
		key := failureKey{operation, cmp.Or(problem.Code, "no_reply")}
		if m.failures[key] == nil {
			m.failures[key] = &Failure{
				Operation: operation, Code: key.code, Status: problem.Status,
				Example: cmp.Or(problem.Detail, err.Error()),
			}
		}
		m.failures[key].Count++
		m.intervalErrorCount++
	}
}

func (m *latencyRecorder) recordReadable(latency time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.readableLatency.recordLatency(latency)
	m.intervalReadableLatency.recordLatency(latency)
}

// flushInterval returns the measurements of the last interval, and resets them.
func (m *latencyRecorder) flushInterval(interval time.Duration) Point {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	point := Point{
		SuccessRate:     float64(m.intervalLatency.TotalCount()) / interval.Seconds(),
		ErrorRate:       float64(m.intervalErrorCount) / interval.Seconds(),
		Latency:         m.intervalLatency.getPercentiles(),
		ReadableLatency: m.intervalReadableLatency.getPercentiles(),
	}
	m.intervalLatency.Reset()
	m.intervalReadableLatency.Reset()
	m.intervalErrorCount = 0
	return point
}

// fillReport writes the totals to report, whose SendSeconds must already be set.
func (m *latencyRecorder) fillReport(report *Report) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, operation := range operations {
		latency := m.latencies[operation].getPercentiles()
		if latency.Count > 0 {
			perSecond := float64(latency.Count) / report.SendSeconds
			report.Operations = append(report.Operations, OperationReport{operation, perSecond, latency})
			report.SuccessCount += latency.Count
		}
	}
	for _, failure := range m.failures {
		report.Failures = append(report.Failures, *failure)
		report.ErrorCount += failure.Count
	}
	slices.SortFunc(report.Failures, func(a, b Failure) int { return cmp.Compare(b.Count, a.Count) })
	report.ReadableLatency = m.readableLatency.getPercentiles()
}

// latencyHistogram records latencies in microseconds, with three significant digits.
type latencyHistogram struct{ *hdrhistogram.Histogram }

const maxLatency = time.Hour

func newLatencyHistogram() latencyHistogram {
	return latencyHistogram{hdrhistogram.New(1, maxLatency.Microseconds(), 3)}
}

func (h latencyHistogram) recordLatency(latency time.Duration) {
	_ = h.RecordValue(min(latency, maxLatency).Microseconds()) // Fails only for a value above maxLatency.
}

func (h latencyHistogram) getPercentiles() Percentiles {
	if h.TotalCount() == 0 {
		return Percentiles{}
	}
	getMilliseconds := func(percentile float64) float64 { return float64(h.ValueAtPercentile(percentile)) / 1000 }
	return Percentiles{
		Count: h.TotalCount(), P50: getMilliseconds(50), P90: getMilliseconds(90), P99: getMilliseconds(99),
		P999: getMilliseconds(99.9), Max: getMilliseconds(100),
	}
}
