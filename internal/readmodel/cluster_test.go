package readmodel_test

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestModel_WorksThroughMongos(t *testing.T) {
	t.Parallel()
	model := fixture.Open(t, stacktest.StartMongos(t))
	require.NoError(t, model.Migrate(t.Context()))
	requireConcurrentWritesConverge(t, model)
	requirePagesMatchFilter(t, model)
	counts := countDocumentsByShard(t, model)
	require.Len(t, counts, 2)
	for _, count := range counts {
		require.Greater(t, count, 80, "of 243 documents")
	}

	require.NoError(t, model.GetCollection().Database().Drop(t.Context()))
	o := fixture.NewOrder(1)
	fixture.Write(t, model, o)
	numbers, _ := listPage(t, model, readmodel.Query{Owner: shop, Viewer: shop, Limit: 1})
	require.Equal(t, []string{o.Number.String()}, numbers)
	var collection struct{ Key bson.D }
	database := model.GetCollection().Database()
	filter := bson.M{"_id": database.Name() + "." + readmodel.CollectionName}
	collections := database.Client().Database("config").Collection("collections")
	require.NoError(t, collections.FindOne(t.Context(), filter).Decode(&collection))
	require.Equal(t, bson.D{{Key: "_id", Value: "hashed"}}, collection.Key, "a dropped collection is sharded again")
	requireLargeDocumentUpgraded(t, model)
	requireBookingsAdded(t, model)
	requireSalesUseIndexes(t, model)
	requireSearchUsesIndexes(t, model)
	requireMarkerAdvances(t, model)
}

func countDocumentsByShard(t testing.TB, model *readmodel.Model) (counts []int) {
	t.Helper()
	pipeline := bson.A{bson.M{"$collStats": bson.M{"count": bson.M{}}}}
	cursor, err := model.GetCollection().Aggregate(t.Context(), pipeline)
	require.NoError(t, err)
	var shards []struct{ Count int }
	require.NoError(t, cursor.All(t.Context(), &shards))
	for _, shard := range shards {
		counts = append(counts, shard.Count)
	}
	return counts
}

func TestModel_RequiresMajorityAndSurvivesFailover(t *testing.T) {
	t.Parallel()
	uri, servers := stacktest.StartMongoReplicaSet(t)
	model := fixture.Open(t, uri+"&w=1&serverSelectionTimeoutMS=30000")
	writeUntilSuccess := func(o *order.Order) {
		t.Helper()
		tryWrite := func() bool { return model.Write(t.Context(), []*order.Order{o}) == nil }
		polltest.WaitUntil(t, "a write to succeed", tryWrite)
	}
	signalSecondaries := func(signal syscall.Signal) {
		t.Helper()
		require.NoError(t, errors.Join(servers.Signal("mongo-1", signal), servers.Signal("mongo-2", signal)))
	}

	// Only the primary stores the document. Neither that write nor a retry that finds it is acknowledged.
	first := fixture.NewOrder(1)
	signalSecondaries(syscall.SIGSTOP)
	for range 2 {
		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		err := errors.Join(model.Write(ctx, []*order.Order{first})...)
		cancel()
		require.Error(t, err)
		require.NotErrorIs(t, err, readmodel.ErrRejected)
	}
	signalSecondaries(syscall.SIGCONT)
	writeUntilSuccess(first)

	require.NoError(t, servers.Kill(t.Context(), "mongo-0"))
	second := fixture.NewOrder(2)
	writeUntilSuccess(second)
	requireStored(t, model, first, second)
	requireMarkerAdvances(t, model)
}

func requireMarkerAdvances(t *testing.T, model *readmodel.Model) {
	t.Helper()
	marker := readmodel.NewMarker("test", 1)
	require.NoError(t, model.CreateMarker(t.Context(), marker))
	checkpoint, err := model.AdvanceCheckpoint(t.Context(), 0, marker.Shards[0].Checkpoint)
	require.NoError(t, err)
	_, err = model.AdvanceCheckpoint(t.Context(), 0, checkpoint+1)
	require.ErrorIs(t, err, readmodel.ErrMarkerChanged)
	require.NoError(t, readmodel.NewReader(model).CheckReady(t.Context()))
}
