package maintenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

var (
	pendingEventsDesc = prometheus.NewDesc("jumun_owed_events",
		"Pending outbox entries of a handler, on all shards.", []string{"handler"}, nil)
	parkedEventsDesc = prometheus.NewDesc("jumun_parked_events",
		"Parked outbox entries of a handler, on all shards.", []string{"handler"}, nil)
	oldestPendingDesc = prometheus.NewDesc("jumun_oldest_owed_seconds",
		"Age of a handler's oldest pending outbox entry.", []string{"handler"}, nil)
	pendingSagasDesc = prometheus.NewDesc("jumun_pending_sagas",
		"Orders whose payment is pending.", nil, nil)
	scrapeErrorsDesc = prometheus.NewDesc("jumun_backlog_scrape_errors_total",
		"Scrapes that omitted backlog gauges because a shard could not be read.", nil, nil)

	scrapeFailures = process.NewRateLimitedLogger("backlog query failed")
)

// BacklogLister counts the outbox entries of a shard, by handler.
type BacklogLister interface {
	ListBacklogs(ctx context.Context, shard *sharding.Shard) ([]outbox.Backlog, error)
}

// PendingOrderCounter counts the orders of a shard whose payment is pending.
type PendingOrderCounter interface {
	CountPending(ctx context.Context, shard *sharding.Shard) (int64, error)
}

// BacklogCollectorConfig configures a BacklogCollector.
type BacklogCollectorConfig struct {
	Store   PendingOrderCounter
	Outbox  BacklogLister
	Cluster *sharding.Cluster
	// Timeout bounds the queries of one scrape, or of one call of QueryBacklogs.
	Timeout time.Duration
}

// BacklogCollector is a prometheus.Collector that queries the shards at each scrape. It omits a gauge unless every
// shard has contributed to it, since a partial sum would resolve an alert.
type BacklogCollector struct {
	config     BacklogCollectorConfig
	errorCount atomic.Int64
}

// ShardBacklog holds the outbox counts of one shard.
type ShardBacklog struct {
	// IsUp is false if the shard could not be read. Backlogs is then empty.
	IsUp     bool
	Backlogs []outbox.Backlog
}

// NewBacklogCollector returns a BacklogCollector, which the caller registers.
func NewBacklogCollector(config BacklogCollectorConfig) *BacklogCollector {
	return &BacklogCollector{config: config}
}

// Describe implements prometheus.Collector.
func (c *BacklogCollector) Describe(out chan<- *prometheus.Desc) {
	out <- pendingEventsDesc
	out <- parkedEventsDesc
	out <- oldestPendingDesc
	out <- pendingSagasDesc
	out <- scrapeErrorsDesc
}

// Collect implements prometheus.Collector.
func (c *BacklogCollector) Collect(out chan<- prometheus.Metric) {
	if err := c.runOnce(context.Background(), out); err != nil {
		scrapeFailures.LogError(err)
		c.errorCount.Add(1)
	}
	out <- prometheus.MustNewConstMetric(scrapeErrorsDesc, prometheus.CounterValue, float64(c.errorCount.Load()))
}

// QueryBacklogs returns the backlog of every shard in use, by shard index. If some shards cannot be read,
// it returns the backlogs of the others together with an error.
func (c *BacklogCollector) QueryBacklogs(ctx context.Context) ([]ShardBacklog, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	shardCount, configErr := countShardsInUse(c.config.Cluster)
	shards := make([]ShardBacklog, shardCount)
	err := c.config.Cluster.ForEachShard(func(shard *sharding.Shard) error {
		if shard.Index >= shardCount {
			return fmt.Errorf("shard %d came into use during the query", shard.Index)
		}
		backlogs, err := c.config.Outbox.ListBacklogs(ctx, shard)
		if err != nil {
			return fmt.Errorf("count outbox entries: %w", err)
		}
		shards[shard.Index] = ShardBacklog{IsUp: true, Backlogs: backlogs}
		return nil
	})
	return shards, errors.Join(configErr, err)
}

// SumBacklogs returns the total backlog of handlers on shards.
func SumBacklogs(shards []ShardBacklog, handlers ...outbox.Handler) (total outbox.Backlog) {
	for _, shard := range shards {
		for _, backlog := range shard.Backlogs {
			if slices.Contains(handlers, backlog.Handler) {
				total.PendingCount += backlog.PendingCount
				total.ParkedCount += backlog.ParkedCount
				total.OldestAge = max(total.OldestAge, backlog.OldestAge)
			}
		}
	}
	return total
}

// runOnce runs the outbox and saga queries concurrently, and sends the gauges of those that succeed.
func (c *BacklogCollector) runOnce(ctx context.Context, out chan<- prometheus.Metric) error {
	var outboxErr, sagaErr error
	var queries sync.WaitGroup
	queries.Go(func() { outboxErr = process.CatchPanic(func() error { return c.collectOutbox(ctx, out) }) })
	queries.Go(func() { sagaErr = process.CatchPanic(func() error { return c.collectSagas(ctx, out) }) })
	queries.Wait()
	return errors.Join(outboxErr, sagaErr)
}

func (c *BacklogCollector) collectOutbox(ctx context.Context, out chan<- prometheus.Metric) error {
	shards, err := c.QueryBacklogs(ctx)
	if err != nil {
		return err
	}
	for _, handler := range outbox.Handlers {
		total := SumBacklogs(shards, handler)
		out <- newGauge(pendingEventsDesc, float64(total.PendingCount), string(handler))
		out <- newGauge(parkedEventsDesc, float64(total.ParkedCount), string(handler))
		out <- newGauge(oldestPendingDesc, total.OldestAge.Seconds(), string(handler))
	}
	return nil
}

func (c *BacklogCollector) collectSagas(ctx context.Context, out chan<- prometheus.Metric) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	if _, err := countShardsInUse(c.config.Cluster); err != nil {
		return err
	}
	var total atomic.Int64
	err := c.config.Cluster.ForEachShard(func(shard *sharding.Shard) error {
		count, err := c.config.Store.CountPending(ctx, shard)
		total.Add(count)
		return err
	})
	if err != nil {
		return fmt.Errorf("count pending orders: %w", err)
	}
	out <- newGauge(pendingSagasDesc, float64(total.Load()))
	return nil
}

func newGauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

// countShardsInUse returns the largest shard count of an active layout, or the configured count while no layout
// is known. It also returns an error if ORDER_SHARDS lacks some of those shards.
func countShardsInUse(cluster *sharding.Cluster) (int, error) {
	count, configuredCount := 0, len(cluster.ListShards())
	for _, layout := range cluster.ListLayouts() {
		if layout.Active {
			count = max(count, layout.ShardCount)
		}
	}
	switch {
	case count == 0:
		return configuredCount, nil
	case count > configuredCount:
		return count, fmt.Errorf("ORDER_SHARDS lists %d of %d shards", configuredCount, count)
	default:
		return count, nil
	}
}
