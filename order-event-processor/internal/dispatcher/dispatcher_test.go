package dispatcher

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/queue"
)

// startDispatcher runs a Dispatcher with a read model handler and a notifications handler until the test ends.
func startDispatcher(t *testing.T, f *audittest.Fixture, handleNotifications HandleFunc) *Dispatcher {
	t.Helper()
	pool := batch.Config{Capacity: 400, MaxBatchSize: 10, WorkerCount: 1}
	d := Start(t.Context(), Config{
		Store: f.Orders, Outbox: f.Outbox, Cluster: f.Cluster, Clock: f.Clock, BatchLimit: 100,
		Handlers: []Handler{
			{Name: outbox.ReadModel, Pool: pool, Handle: handleSuccessfully},
			{Name: outbox.Notifications, Pool: pool, Handle: handleNotifications},
		},
	})
	t.Cleanup(d.Close)
	return d
}

func handleSuccessfully(context.Context, []orderstore.Job) []error { return nil }

func createPlacedEvent(t *testing.T, f *audittest.Fixture) order.EventRef {
	t.Helper()
	o, err := f.Create()
	require.NoError(t, err)
	return order.EventRef{Number: o.Number, Version: 1, Type: order.EventPlaced}
}

// waitUntilPending waits until the outbox holds exactly one entry for each of handlers.
func waitUntilPending(t *testing.T, f *audittest.Fixture, handlers ...outbox.Handler) {
	t.Helper()
	hasHandler := func(record outbox.Record, handler outbox.Handler) bool { return record.Handler == handler }
	isPending := func() bool { return slices.EqualFunc(f.ListOutboxRecords(), handlers, hasHandler) }
	polltest.WaitUntil(t, "the expected entries to be pending", isPending)
}

func TestDispatcher_BlockedHandlerDelaysNoOther(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	blockCtx, unblock := context.WithCancel(t.Context())
	defer unblock()
	d := startDispatcher(t, f, func(context.Context, []orderstore.Job) []error {
		<-blockCtx.Done()
		return nil
	})

	require.True(t, d.OfferEvent(createPlacedEvent(t, f)))
	waitUntilPending(t, f, outbox.Notifications)
	unblock()
	waitUntilPending(t, f)
}

func TestDispatcher_LowersClaimLimitsDuringQueueDelayAndOutage(t *testing.T) {
	t.Parallel()
	d := startDispatcher(t, audittest.New(t), handleSuccessfully)
	requireLimits := func(readModelLimit, notificationsLimit int) {
		t.Helper()
		require.Equal(t, []outbox.HandlerLimit{
			{Handler: outbox.ReadModel, Limit: readModelLimit},
			{Handler: outbox.Notifications, Limit: notificationsLimit},
		}, d.ListClaimLimits())
	}
	requireLimits(100, 100)

	d.queueDelay.Store(int64(2 * queueDelayThreshold))
	requireLimits(5, 5)

	for number := range order.Number(outageOrderCount) {
		d.pools[1].outageDetector.recordResult(number, provider.ErrCircuitOpen)
	}
	requireLimits(5, 1)
}

func TestConsumer_DispatchesEventsFromQueue(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	queueConfig := config.Queue{QueueURL: config.QueueURL(stacktest.CreateQueue(t))}
	eventQueue := queue.New(stacktest.GetAWSConfig(t), queueConfig, 100)
	consumer := NewConsumer(eventQueue, startDispatcher(t, f, handleSuccessfully))
	require.False(t, consumer.IsQueueUp())
	var running sync.WaitGroup
	running.Go(func() { consumer.Run(t.Context()) })
	t.Cleanup(running.Wait)

	require.NoError(t, eventQueue.Send(t.Context(), []order.EventRef{createPlacedEvent(t, f)}))
	waitUntilPending(t, f)
	require.True(t, consumer.IsQueueUp())
}

func TestDispatcher_RetriesNewerSchemaAndParksCorruptOrder(t *testing.T) {
	t.Parallel()
	for statement, expectedState := range map[string]outbox.State{
		"UPDATE orders SET snapshot_version = 100 WHERE number = ?":       outbox.StateWaiting,
		"UPDATE order_events SET schema_version = 100 WHERE number = ?":   outbox.StateWaiting,
		"UPDATE order_events SET type = 'order.unknown' WHERE number = ?": outbox.StateWaiting,
		"DELETE FROM order_deliveries WHERE number = ?":                   outbox.StateParked,
	} {
		f := audittest.New(t)
		event := createPlacedEvent(t, f)
		f.Exec(event.Number, statement)
		require.True(t, startDispatcher(t, f, handleSuccessfully).OfferEvent(event))
		hasResults := func() bool {
			isSent := func(record outbox.Record) bool { return record.State == outbox.StateSent }
			return !slices.ContainsFunc(f.ListOutboxRecords(), isSent)
		}
		polltest.WaitUntil(t, "both results", hasResults)
		records := f.ListOutboxRecords()
		require.Len(t, records, 2)
		for _, record := range records {
			require.Equal(t, expectedState, record.State, statement)
		}
	}
}
