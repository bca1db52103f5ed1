package audit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/sharding"
)

// getRepair compares the shard's checkpoints, and expects a repair.
func getRepair(t *testing.T, f *audittest.Fixture, shard *sharding.Shard) readmodel.RepairState {
	t.Helper()
	state, err := f.CompareCheckpoints(t.Context(), shard)
	require.NoError(t, err)
	require.NotNil(t, state.Repair)
	return *state.Repair
}

// repairAllShards runs the repair of every shard, and expects a complete read model.
func repairAllShards(t *testing.T, f *audittest.Fixture) {
	t.Helper()
	// A loss that one shard detects starts a repair of the others too, so compare all before the first repair.
	for _, shard := range f.Cluster.ListShards() {
		_, err := f.CompareCheckpoints(t.Context(), shard)
		require.NoError(t, err)
	}
	for _, shard := range f.Cluster.ListShards() {
		state, err := f.CompareCheckpoints(t.Context(), shard)
		require.NoError(t, err)
		if state.Repair != nil {
			require.NoError(t, f.RepairLoss(t.Context(), shard, *state.Repair))
		}
	}
	require.NoError(t, readmodel.NewReader(f.Documents).CheckReady(t.Context()))
}

func TestRepairLoss_CoversLateChangesAndSkipsOtherRanges(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.NoError(t, f.Migrate(t.Context()))
	placeDaysLater := func(dayCount int) *order.Order {
		f.Clock.Offset = time.Duration(dayCount) * 24 * time.Hour
		placed := f.Place(1)[0]
		f.Project(placed)
		return placed
	}
	oldest, untouched := placeDaysLater(0), placeDaysLater(2)
	require.NoError(t, f.Documents.Delete(t.Context(), untouched.Number))
	restore := f.BackUpDocuments()
	placeDaysLater(4)
	accepted, err := f.Accept(oldest.Number, oldest.GetUpdatedAt().Add(time.Second))
	require.NoError(t, err)
	f.Project(accepted)

	restore()
	f.Project(placeDaysLater(6)) // A write after the restore does not hide it.
	repairAllShards(t, f)
	report := runAudit(t, f, audit.Options{OverdueAfter: 365 * 24 * time.Hour})
	require.Equal(t, map[audit.Kind]int{audit.MissingDocument: 1}, report.CountsByKind)
	differences, err := f.Documents.Compare(t.Context(), []*order.Order{accepted, untouched})
	require.NoError(t, err)
	require.Equal(t, []readmodel.Difference{{Number: untouched.Number, Kind: readmodel.Missing}}, differences)
}

func TestRepairLoss_ResumesAndRestartsAfterASecondLoss(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.NoError(t, f.Migrate(t.Context()))
	placed := f.Place(20)[0]
	shard := f.Shard(placed.Number)
	require.NoError(t, f.Collection.Drop(t.Context()))
	outdated := getRepair(t, f, shard)

	require.NoError(t, f.Collection.Drop(t.Context()))
	current := getRepair(t, f, shard)
	require.NoError(t, f.RepairLoss(t.Context(), shard, outdated))
	require.Equal(t, current, getRepair(t, f, shard), "the repair of the first loss cannot end that of the second")

	// A processor saves its progress and crashes.
	require.NoError(t, f.Documents.AdvanceRepair(t.Context(), shard.Index, current, placed.Number))
	require.Equal(t, placed.Number, getRepair(t, f, shard).Next)
	repairAllShards(t, f)
	require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind)
}

func TestRepairLoss_KeepsDocumentsAheadOfTheShard(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.NoError(t, f.Migrate(t.Context()))
	placed := f.Place(2)[0]
	require.NoError(t, f.Collection.Drop(t.Context()))
	f.CompleteEntries(readmodeltest.AppendEvent(placed, order.EventAccepted), readmodeltest.NewOrder(1))

	repairAllShards(t, f)
	expected := map[audit.Kind]int{audit.NewerDocument: 1, audit.OrphanDocument: 1}
	require.Equal(t, expected, runAudit(t, f, audit.Options{}).CountsByKind)
}

func TestMigrate_AdoptsOnlyOnce(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	f.Place(5)
	restore := f.BackUpDocuments()
	require.NoError(t, f.Migrate(t.Context()))
	require.NoError(t, readmodel.NewReader(f.Documents).CheckReady(t.Context()))

	restore()
	require.NoError(t, f.Migrate(t.Context()))
	require.ErrorIs(t, readmodel.NewReader(f.Documents).CheckReady(t.Context()), readmodel.ErrIncomplete)
}

func TestMigrate_NeedsNoRepairWithoutOrders(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	reader := readmodel.NewReader(f.Documents)
	for range 2 {
		require.NoError(t, f.Collection.Database().Drop(t.Context()))
		require.NoError(t, f.Migrate(t.Context()))
		require.NoError(t, reader.CheckReady(t.Context()))
	}
}

func TestRepairLoss_StaysIncompleteUntilEveryShardIsCompared(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.NoError(t, f.Migrate(t.Context()))
	restore := f.BackUpDocuments()
	for _, placed := range f.Place(20) {
		f.Project(placed)
	}
	restore()

	reachable := f.Cluster.ListShards()[0]
	require.NoError(t, f.RepairLoss(t.Context(), reachable, getRepair(t, f, reachable)))
	require.ErrorIs(t, readmodel.NewReader(f.Documents).CheckReady(t.Context()), readmodel.ErrIncomplete)
	repairAllShards(t, f)
	require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind)
}

func TestRepairLoss_StaysIncompleteAtNewerSchema(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	require.NoError(t, f.Migrate(t.Context()))
	number := f.Place(1)[0].Number
	shard := f.Shard(number)
	f.Exec(number, "UPDATE orders SET snapshot_version = snapshot_version + 1 WHERE number = ?")
	require.NoError(t, f.Collection.Drop(t.Context()))

	require.ErrorIs(t, f.RepairLoss(t.Context(), shard, getRepair(t, f, shard)), order.ErrUnsupportedSchema)
	require.Error(t, readmodel.NewReader(f.Documents).CheckReady(t.Context()))

	f.Exec(number, "UPDATE orders SET snapshot_version = snapshot_version - 1 WHERE number = ?")
	repairAllShards(t, f)
	require.Empty(t, runAudit(t, f, audit.Options{}).CountsByKind)
}
