package maintenance

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

// eventRecorder is an EventDispatcher that records its events.
type eventRecorder struct {
	limits []outbox.HandlerLimit
	events []order.EventRef
}

func (r *eventRecorder) ListClaimLimits() []outbox.HandlerLimit { return r.limits }

func (r *eventRecorder) DispatchEvents(_ context.Context, events []order.EventRef) {
	r.events = append(r.events, events...)
}

func TestRepublisher_DispatchesEachDueEventOnce(t *testing.T) {
	t.Parallel()
	f := audittest.New(t, "ORDER_REPUBLISH_AFTER=1h")
	o, err := f.Create()
	require.NoError(t, err)
	recorder := &eventRecorder{limits: []outbox.HandlerLimit{
		{Handler: outbox.ReadModel, Limit: 10}, {Handler: outbox.Notifications, Limit: 10},
	}}
	republisher := NewRepublisher(RepublisherConfig{Outbox: f.Outbox, Dispatcher: recorder, Cluster: f.Cluster})
	runRound := func() (hasMore bool) {
		hasMore, err := republisher.runOnce(t.Context(), f.Shard(o.Number))
		require.NoError(t, err)
		return hasMore
	}

	require.False(t, runRound())
	require.Empty(t, recorder.events, "no entry is due yet")

	f.Exec(o.Number, "UPDATE outbox SET due_at = NOW(3) - INTERVAL 1 SECOND WHERE number = ?")
	require.True(t, runRound())
	expected := []order.EventRef{{Number: o.Number, Version: 1, Type: order.EventPlaced}}
	require.Equal(t, expected, recorder.events, "the entries of two handlers share one event")

	require.False(t, runRound())
	require.Equal(t, expected, recorder.events, "a claimed entry is not due")
}
