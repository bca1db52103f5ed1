package maintenance

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

// republishDelay lets the events of one round reach their worker pools before the next round reads the limits.
const republishDelay = 150 * time.Millisecond

var (
	republishedEvents = promauto.NewCounter(prometheus.CounterOpts{
		Name: "jumun_republished_events_total",
		Help: "Events that the re-publisher dispatched again.",
	})
	republisherLastSuccess = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "jumun_republisher_last_success_timestamp_seconds",
		Help: "Unix time at which the re-publisher last completed a round.",
	}, []string{"shard"})
)

// EntryClaimer claims due outbox entries, so that no other process takes them until they are due again.
type EntryClaimer interface {
	ClaimDueEntries(ctx context.Context, shard *sharding.Shard, limits []outbox.HandlerLimit) ([]outbox.Entry, error)
}

// EventDispatcher passes events to this process's handlers.
type EventDispatcher interface {
	ListClaimLimits() []outbox.HandlerLimit
	DispatchEvents(ctx context.Context, events []order.EventRef)
}

// RepublisherConfig configures a Republisher.
type RepublisherConfig struct {
	Outbox     EntryClaimer
	Dispatcher EventDispatcher
	Cluster    *sharding.Cluster
	// Interval is the time between two rounds on a shard that has no due entries.
	Interval time.Duration
}

// Republisher dispatches due outbox entries: those whose message was lost, and those whose back-off has elapsed.
// It does not use SQS. Processes share the work because each claims only what its worker pools can accept.
type Republisher struct{ config RepublisherConfig }

// NewRepublisher returns a Republisher, which does nothing until Run.
func NewRepublisher(config RepublisherConfig) *Republisher { return &Republisher{config: config} }

// Run dispatches the due entries of the shards in use until ctx ends.
func (r *Republisher) Run(ctx context.Context) {
	repeatOnShards(ctx, r.config.Cluster, "re-publishing", r.config.Interval, r.runOnce)
}

// runOnce claims the due entries of shard, and dispatches each of their events once.
func (r *Republisher) runOnce(ctx context.Context, shard *sharding.Shard) (hasMore bool, err error) {
	// Created before the query, so that the gauge is exported as 0 until a round succeeds.
	lastSuccess := republisherLastSuccess.WithLabelValues(strconv.Itoa(shard.Index))
	entries, err := r.config.Outbox.ClaimDueEntries(ctx, shard, r.config.Dispatcher.ListClaimLimits())
	if err != nil {
		return false, err
	}

	events := make([]order.EventRef, 0, len(entries))
	isListed := make(map[order.EventRef]bool, len(entries))
	for _, entry := range entries {
		if !isListed[entry.EventRef] {
			isListed[entry.EventRef] = true
			events = append(events, entry.EventRef)
		}
	}
	r.config.Dispatcher.DispatchEvents(ctx, events)
	republishedEvents.Add(float64(len(events)))
	lastSuccess.SetToCurrentTime()
	return len(events) > 0 && process.Sleep(ctx, republishDelay), nil
}
