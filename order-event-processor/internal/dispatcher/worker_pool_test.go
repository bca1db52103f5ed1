package dispatcher

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
)

func TestWorkerPool_BoundsQueuedBytesAndSkipsDuplicates(t *testing.T) {
	t.Parallel()
	const capacity = 8192
	handler := Handler{Pool: batch.Config{Capacity: capacity}} // It has no workers, so jobs stay queued.
	pool := startWorkerPool(t.Context(), handler, Config{BatchLimit: 1})
	defer pool.largeJobs.Close()
	lines := slices.Repeat([]order.Line{{Name: strings.Repeat("a", 200)}}, 64)
	textOrder := &order.Order{Details: order.Details{Lines: lines}}
	require.Equal(t, 16<<10, textOrder.EstimateBytes())
	offerJob := func(version int) {
		pool.offerJob(orderstore.Job{Entry: outbox.Entry{EventRef: order.EventRef{Version: version}}, Order: textOrder})
	}

	offerJob(1)
	offerJob(1)
	require.Equal(t, capacity-1, pool.jobs.FreeCapacity())
	for version := range capacity {
		offerJob(version)
	}
	require.Equal(t, capacity-1024, pool.jobs.FreeCapacity())
}
