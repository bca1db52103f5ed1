package audit_test

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/readmodel"
)

func TestRebuild_RepairsCorruptReadModel(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	orders := f.Place(20)
	corruptDocuments(t, f, orders)
	f.Exec(orders[10].Number, "DELETE FROM order_events WHERE number = ?")

	result, err := f.Rebuild(t.Context(), audit.RebuildOptions{})
	require.NoError(t, err)
	require.Equal(t, 6, result.WrittenCount)
	require.Equal(t, 1, result.UnresolvedCount)
	require.Equal(t, map[audit.Kind]int{audit.Corrupt: 1, audit.OrphanDocument: 1}, result.CountsByKind)
	require.Equal(t, map[audit.Kind]int{audit.Corrupt: 1}, runAudit(t, f, audit.Options{}).CountsByKind)
}

func TestRebuild_ResumesOnlyIfDocumentsRemain(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	orders := f.Place(2*orderstore.PageSize + 300)
	total := len(orders)
	drop := func(t *testing.T) { require.NoError(t, f.Collection.Drop(t.Context())) }
	interrupt := func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := f.Rebuild(ctx, audit.RebuildOptions{Restart: true, Reporting: audit.Reporting{OnProgress: func(int) {
			cancel()
		}}})
		require.ErrorIs(t, err, context.Canceled)
	}
	finish := func(t *testing.T, restart bool) audit.RebuildReport {
		result, err := f.Rebuild(t.Context(), audit.RebuildOptions{Restart: restart})
		require.NoError(t, err)
		require.Equal(t, total, result.ResumedCount+result.OrderCount)
		require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind)
		return result
	}

	t.Run("interrupted", func(t *testing.T) {
		drop(t)
		interrupt(t)
		require.GreaterOrEqual(t, finish(t, false).ResumedCount, orderstore.PageSize)
		indexes, err := f.Collection.Indexes().ListSpecifications(t.Context())
		require.NoError(t, err)
		require.Greater(t, len(indexes), 1)
	})
	t.Run("finished", func(t *testing.T) {
		again := finish(t, false)
		require.Zero(t, again.ResumedCount)
		require.Zero(t, again.WrittenCount)
	})
	t.Run("restarted", func(t *testing.T) {
		interrupt(t)
		require.Zero(t, finish(t, true).ResumedCount)
	})
	t.Run("replaced by a copy", func(t *testing.T) {
		interrupt(t)
		cursor, err := f.Collection.Aggregate(t.Context(), bson.A{bson.M{"$out": f.Collection.Name()}})
		require.NoError(t, err)
		require.NoError(t, cursor.Close(t.Context()))
		require.Zero(t, finish(t, false).ResumedCount)
	})
	t.Run("emptied", func(t *testing.T) {
		interrupt(t)
		_, err := f.Collection.DeleteMany(t.Context(), bson.M{})
		require.NoError(t, err)
		require.Zero(t, finish(t, false).ResumedCount)
	})
	t.Run("emptied, but for the orders that have changed since", func(t *testing.T) {
		interrupt(t)
		_, err := f.Collection.DeleteMany(t.Context(), bson.M{})
		require.NoError(t, err)
		slices.SortFunc(orders, func(a, b *order.Order) int { return cmp.Compare(a.Number, b.Number) })
		for _, shard := range f.Cluster.ListShards() {
			// A shard's sentinel is its order with the lowest number.
			sentinelIndex := slices.IndexFunc(orders, func(o *order.Order) bool { return f.Shard(o.Number) == shard })
			f.CompleteEntries(orders[sentinelIndex])
		}
		_, err = f.Rebuild(t.Context(), audit.RebuildOptions{})
		require.ErrorContains(t, err, "run it again")
		require.Zero(t, finish(t, false).ResumedCount)
	})
	t.Run("emptied while it runs", func(t *testing.T) {
		var deleteErr error
		_, err := f.Rebuild(t.Context(), audit.RebuildOptions{Reporting: audit.Reporting{OnProgress: func(int) {
			_, deleteErr = f.Collection.DeleteMany(t.Context(), bson.M{})
		}}})
		require.NoError(t, deleteErr)
		require.ErrorContains(t, err, "run it again")
		require.Zero(t, finish(t, false).ResumedCount)
	})
	t.Run("dropped while it runs", func(t *testing.T) {
		var dropErr error
		_, err := f.Rebuild(t.Context(), audit.RebuildOptions{Reporting: audit.Reporting{OnProgress: func(int) {
			dropErr = f.Collection.Drop(t.Context())
		}}})
		require.NoError(t, dropErr)
		require.Error(t, err)
		require.Zero(t, finish(t, false).ResumedCount)
	})
}

func TestDeployment_RejectsOtherDeploymentsReadModel(t *testing.T) {
	t.Parallel()
	otherDeployment := audittest.New(t)
	require.NoError(t, otherDeployment.Migrate(t.Context()))
	otherDeployment.Place(3)
	mixed := audit.Deployment{Storage: audittest.New(t).Storage, Documents: otherDeployment.Documents}

	_, err := mixed.Rebuild(t.Context(), audit.RebuildOptions{})
	require.ErrorIs(t, err, readmodel.ErrOtherDeployment)
	_, err = mixed.Audit(t.Context(), audit.Options{Repair: true})
	require.ErrorIs(t, err, readmodel.ErrOtherDeployment)
	require.Empty(t, runAudit(t, otherDeployment, audit.Options{Repair: true}).CountsByKind)
}
