package readmodel

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/jumun/jumun/internal/order"
)

const (
	markerTimeout = 3 * time.Second
	scrapeTimeout = time.Second
)

// ErrIncomplete reports that MongoDB has lost data that has not been repaired yet.
var ErrIncomplete = order.Errorf(order.CodeReadModelIncomplete,
	"the read model is incomplete until its repair ends: send the same request again")

var (
	completeDesc = prometheus.NewDesc("jumun_read_model_complete",
		"0 from a loss of data in MongoDB until it is repaired.", nil, nil)
	shardLossDesc = prometheus.NewDesc("jumun_shard_lost_data",
		"1 from a loss of commits on the shard until an operator acknowledges it.", []string{"shard"}, nil)
)

// Completeness decides from the Marker alone whether the documents are complete. They are not while the marker
// is missing, records a repair, or has a checkpoint below one that this value has read. It is a prometheus.Collector.
type Completeness struct {
	model     *Model
	latest    atomic.Pointer[observation]
	readGroup singleflight.Group

	// Only readMarker uses these, and readGroup runs one call of it at a time.
	deployment         string
	highestCheckpoints map[int]int64
}

// observation is the result of one read of the marker, which is nil if it was missing.
type observation struct {
	startedAt  time.Time
	marker     *Marker
	isComplete bool
}

// NewCompleteness returns a Completeness for model. It does no I/O.
func NewCompleteness(model *Model) *Completeness { return &Completeness{model: model} }

// getObservation returns an observation that started at most maxAge ago, and after the last reconnect. Concurrent
// callers share one read.
func (c *Completeness) getObservation(ctx context.Context, maxAge time.Duration) (*observation, error) {
	earliest := time.Now().Add(-maxAge)
	if reconnectedAt := *c.model.reconnectedAt.Load(); reconnectedAt.After(earliest) {
		earliest = reconnectedAt
	}
	for {
		if latest := c.latest.Load(); latest != nil && !latest.startedAt.Before(earliest) {
			return latest, nil
		}
		select {
		case result := <-c.readGroup.DoChan("", func() (any, error) { return nil, c.readMarker(ctx) }):
			if result.Err != nil {
				return nil, result.Err
			}
		case <-ctx.Done():
			return nil, wrapMongoError("wait for marker", ctx.Err())
		}
	}
}

func (c *Completeness) readMarker(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), markerTimeout)
	defer cancel()
	startedAt := time.Now()
	marker, err := c.model.ReadMarker(ctx)
	if err != nil {
		return err
	}
	isComplete := marker != nil && c.evaluateMarker(marker)
	c.latest.Store(&observation{startedAt: startedAt, marker: marker, isComplete: isComplete})
	return nil
}

// evaluateMarker updates highestCheckpoints and reports whether marker describes complete documents.
func (c *Completeness) evaluateMarker(marker *Marker) bool {
	if c.highestCheckpoints == nil || marker.Deployment != c.deployment {
		c.deployment, c.highestCheckpoints = marker.Deployment, map[int]int64{}
	}
	for shardIndex, state := range marker.Shards {
		c.highestCheckpoints[shardIndex] = max(c.highestCheckpoints[shardIndex], state.Checkpoint)
	}
	for shardIndex, highest := range c.highestCheckpoints {
		// A marker that was recreated after `shards withdraw` does not list the withdrawn shard.
		state, isListed := marker.Shards[shardIndex]
		if isListed && (state.Repair != nil || state.Checkpoint < highest) {
			return false
		}
	}
	return true
}

// Describe implements prometheus.Collector.
func (c *Completeness) Describe(out chan<- *prometheus.Desc) {
	out <- completeDesc
	out <- shardLossDesc
}

// Collect reads the marker. If that fails, the series are absent.
func (c *Completeness) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	current, err := c.getObservation(ctx, 0)
	if err != nil {
		return
	}
	out <- newBooleanGauge(completeDesc, current.isComplete)
	if current.marker == nil {
		return
	}
	for shardIndex, state := range current.marker.Shards {
		out <- newBooleanGauge(shardLossDesc, state.LostCheckpoint != 0, strconv.Itoa(shardIndex))
	}
}

func newBooleanGauge(desc *prometheus.Desc, isSet bool, labels ...string) prometheus.Metric {
	var value float64
	if isSet {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
