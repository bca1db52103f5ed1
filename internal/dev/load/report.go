package load

import (
	"time"

	"github.com/jumun/jumun/api"
)

// Report is the result of a run. Its JSON form is what `orderctl load --json` prints.
type Report struct {
	Options     Options   `json:"options"`
	StartedAt   time.Time `json:"started_at"`
	Interrupted bool      `json:"interrupted"`

	// PerSecond is the throughput, in Unit. It is zero if a run that places orders was interrupted or failed a check.
	PerSecond float64 `json:"per_second"`
	Unit      string  `json:"unit"`
	// SendSeconds is the time from the first request to the last response. Seconds adds the time to drain the backlog.
	SendSeconds float64 `json:"send_seconds"`
	Seconds     float64 `json:"seconds"`

	// OrderCount is the number of acknowledged orders, and EventCount the number of their events. BusinessEventCount
	// excludes the events that record a provider's result.
	OrderCount         int                `json:"orders"`
	EventCount         int                `json:"events"`
	BusinessEventCount int                `json:"business_events"`
	CountByStatus      map[api.Status]int `json:"statuses"`
	// CountByShard is the number of orders on each shard, by shard index.
	CountByShard []int `json:"shards"`

	// SuccessCount and ErrorCount are numbers of requests.
	SuccessCount int64 `json:"replies"`
	ErrorCount   int64 `json:"errors"`
	// UnsentCount is the number of scheduled tasks that no worker was free to start before the run ended.
	UnsentCount int64             `json:"unsent"`
	Operations  []OperationReport `json:"operations"`
	Failures    []Failure         `json:"errors_by_code"`
	// ReadableLatency is the time from an order's scheduled start until the internal API returned it, for a sample.
	ReadableLatency Percentiles `json:"readable"`
	// TopicPendingCount is the number of the topic's pending outbox entries when the measurement ended.
	TopicPendingCount int `json:"topic_owed"`

	Checks   []Check  `json:"checks"`
	Notes    []string `json:"notes"`
	Timeline []Point  `json:"timeline"`
	Machine  Machine  `json:"machine"`
}

// OperationReport holds the rate and latency of one operation's successful requests.
type OperationReport struct {
	Operation Operation   `json:"operation"`
	PerSecond float64     `json:"per_second"`
	Latency   Percentiles `json:"reply"`
}

// Percentiles summarizes a latency distribution, in milliseconds.
type Percentiles struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50_ms"`
	P90   float64 `json:"p90_ms"`
	P99   float64 `json:"p99_ms"`
	P999  float64 `json:"p999_ms"`
	Max   float64 `json:"max_ms"`
}

// Failure counts the requests of one operation that failed with one code. Status is zero for the code "no_reply".
type Failure struct {
	Operation Operation `json:"operation"`
	Code      string    `json:"code"`
	Status    int       `json:"status"`
	Count     int64     `json:"count"`
	Example   string    `json:"example"`
}

// Check is the result of one verification after the run.
type Check struct {
	Name         string `json:"name"`
	Description  string `json:"promise"`
	FailureCount int    `json:"failed"`
	// Examples holds the first few failures.
	Examples []string `json:"examples"`
}

const maxExamples = 5

func (c *Check) addFailure(example string) {
	c.FailureCount++
	if c.FailureCount <= maxExamples {
		c.Examples = append(c.Examples, example)
	}
}

// Point holds the measurements of one interval of about a second. Second is its end, relative to the run's start.
type Point struct {
	Second          float64     `json:"second"`
	SuccessRate     float64     `json:"replies_per_second"`
	ErrorRate       float64     `json:"errors_per_second"`
	Latency         Percentiles `json:"reply"`
	ReadableLatency Percentiles `json:"readable"`
	// PendingCount is the number of pending outbox entries, excluding the topic's. It is nil if it is unknown.
	PendingCount *int `json:"owed"`
}

// ListFailedChecks returns the names of the checks that failed.
func (r *Report) ListFailedChecks() (names []string) {
	for _, check := range r.Checks {
		if check.FailureCount > 0 {
			names = append(names, check.Name)
		}
	}
	return names
}
