package maintenance_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/order-event-processor/internal/maintenance"
)

// startReadModelMonitor runs a monitor until the test ends.
func startReadModelMonitor(t *testing.T, f *audittest.Fixture) {
	t.Helper()
	config := maintenance.ReadModelMonitorConfig{Deployment: f.Deployment, Interval: 50 * time.Millisecond}
	monitor, err := maintenance.NewReadModelMonitor(t.Context(), config)
	require.NoError(t, err)
	var running errgroup.Group
	running.Go(func() error { return monitor.Run(t.Context()) })
	t.Cleanup(func() { assert.NoError(t, running.Wait()) })
}

func waitUntilComplete(t *testing.T, reader *readmodel.Reader) {
	t.Helper()
	isComplete := func() bool { return reader.CheckReady(context.Background()) == nil }
	polltest.WaitUntil(t, "the read model to be complete", isComplete)
}

func TestReadModelMonitor_SharesARepairWithOthers(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	expectedIndexes, err := f.Collection.Indexes().ListSpecifications(t.Context())
	require.NoError(t, err)
	require.NoError(t, f.Migrate(t.Context()))
	f.Place(3 * orderstore.PageSize)
	require.NoError(t, f.Collection.Database().Drop(t.Context()))

	for range 3 {
		startReadModelMonitor(t, f)
	}
	waitUntilComplete(t, readmodel.NewReader(f.Documents))
	report, err := f.Audit(t.Context(), audit.Options{})
	require.NoError(t, err)
	require.Empty(t, report.CountsByKind)
	indexes, err := f.Collection.Indexes().ListSpecifications(t.Context())
	require.NoError(t, err)
	require.ElementsMatch(t, expectedIndexes, indexes)
}

func TestReadModelMonitor_UnblocksReadersWhenNoShardIsAhead(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.NoError(t, f.Migrate(t.Context()))
	restore := f.BackUpDocuments()
	state, err := f.CompareCheckpoints(t.Context(), f.Cluster.ListShards()[0])
	require.NoError(t, err)
	_, err = f.Documents.AdvanceCheckpoint(t.Context(), 0, state.Checkpoint)
	require.NoError(t, err)
	reader := readmodel.NewReader(f.Documents)
	require.NoError(t, reader.CheckReady(t.Context()))

	restore()
	require.ErrorIs(t, reader.CheckReady(t.Context()), readmodel.ErrIncomplete)
	startReadModelMonitor(t, f)
	waitUntilComplete(t, reader)
}
