package load

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
)

const (
	drainPollInterval = 25 * time.Millisecond
	overviewTimeout   = 2 * time.Second
)

// handlersExceptTopic are the handlers whose backlog counts toward a run's time. The topic is reported separately,
// because a local stack's SNS is much slower than the other handlers.
var handlersExceptTopic = slices.DeleteFunc(slices.Clone(outbox.Handlers), func(handler outbox.Handler) bool {
	return handler == outbox.Topic
})

// fetchOverview returns the processor's overview. It also returns an error if a shard is down, because the counts are
// then incomplete.
func (r *runner) fetchOverview(ctx context.Context) (api.Overview, error) {
	ctx, cancel := context.WithTimeout(ctx, overviewTimeout)
	defer cancel()
	overview, err := r.reader.GetOverview(ctx)
	for _, shard := range overview.Shards {
		if !shard.Up {
			return overview, fmt.Errorf("shard %d is down", shard.Index)
		}
	}
	return overview, err
}

// countPendingEntries returns the total number of pending outbox entries of handlers.
func countPendingEntries(overview api.Overview, handlers ...outbox.Handler) (pendingCount int) {
	for _, handler := range overview.Handlers {
		if handler.Owed != nil && slices.Contains(handlers, outbox.Handler(handler.Name)) {
			pendingCount += *handler.Owed
		}
	}
	return pendingCount
}

// waitUntilDrained polls until handlers have no pending entries, then sets Report.Seconds and adds the "settled" check.
// The check fails if the backlog does not shrink for r.WaitTimeout.
func (r *runner) waitUntilDrained(ctx context.Context, handlers []outbox.Handler) {
	check := Check{Name: "settled", Description: "The handlers drained their backlog"}
	minPendingCount, lastProgressAt := math.MaxInt, time.Now()
	for ctx.Err() == nil {
		overview, err := r.fetchOverview(ctx)
		pendingCount := countPendingEntries(overview, handlers...)
		if err == nil && pendingCount < minPendingCount {
			minPendingCount, lastProgressAt = pendingCount, time.Now()
		}
		if minPendingCount > 0 && time.Since(lastProgressAt) < r.WaitTimeout {
			// Poll a large backlog less often: it is expensive to count and takes longer to drain.
			process.Sleep(ctx, drainPollInterval*time.Duration(1+min(pendingCount/1000, 20)))
			continue
		}

		r.report.Seconds = time.Since(r.report.StartedAt).Seconds()
		switch {
		case err != nil:
			check.addFailure("get backlog: " + err.Error())
		case pendingCount > 0:
			check.addFailure(fmt.Sprintf("backlog did not shrink for %s: %s", r.WaitTimeout, describeBacklog(overview)))
		}
		r.report.Checks = append(r.report.Checks, check)
		r.reportRemainingEntries(overview)
		return
	}
}

func describeBacklog(overview api.Overview) string {
	var parts []string
	for _, handler := range overview.Handlers {
		if handler.Owed != nil && *handler.Owed > 0 {
			parts = append(parts, fmt.Sprintf("%s has %d pending entries", handler.Name, *handler.Owed))
		}
	}
	return strings.Join(parts, ", ")
}

// reportRemainingEntries adds notes for the topic's pending entries and for each handler's parked entries.
func (r *runner) reportRemainingEntries(overview api.Overview) {
	r.report.TopicPendingCount = countPendingEntries(overview, outbox.Topic)
	if r.report.TopicPendingCount > 0 {
		r.addNotef("The topic still had %s pending events. The rate does not include them.",
			formatInteger(r.report.TopicPendingCount))
	}
	for _, handler := range overview.Handlers {
		if handler.Parked != nil && *handler.Parked > 0 {
			r.addNotef("%s events are parked for %s: see `orderctl parked list`.",
				formatInteger(*handler.Parked), handler.Name)
		}
	}
}

// countOrdersByShard sets Report.CountByShard from the acknowledged numbers and the overview's shard layouts. It leaves
// the field empty if the overview is unavailable.
func (r *runner) countOrdersByShard(ctx context.Context) {
	overview, _ := r.fetchOverview(context.WithoutCancel(ctx))
	counts := make([]int, len(overview.Shards))
	for _, ack := range r.acknowledged {
		date, shardCount := ack.number.Date().String(), 0
		for _, layout := range overview.Layouts {
			if layout.From <= date {
				shardCount = layout.Shards
			}
		}
		if shardCount == 0 || shardCount > len(counts) {
			return
		}
		counts[ack.number.Sequence()%int64(shardCount)]++
	}
	r.report.CountByShard = counts
}
