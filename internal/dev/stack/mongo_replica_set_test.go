package stack_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

func openSampleCollection(t *testing.T, s *stack.Stack) *mongo.Collection {
	t.Helper()
	client, err := mongo.Connect(options.Client().ApplyURI(s.GetSetting("ORDER_MONGO_URI")))
	require.NoError(t, err)
	// The cancelled context keeps Disconnect from waiting for a server that has moved to another port.
	t.Cleanup(func() { _ = client.Disconnect(t.Context()) })
	return client.Database("jumun").Collection("samples")
}

// requireChangeStream inserts a document, and checks its change event and the resulting document count.
func requireChangeStream(t *testing.T, collection *mongo.Collection, expectedCount int64) {
	t.Helper()
	changes, err := collection.Watch(t.Context(), mongo.Pipeline{})
	require.NoError(t, err)
	defer changes.Close(t.Context())
	_, err = collection.InsertOne(t.Context(), bson.D{})
	require.NoError(t, err)
	require.True(t, changes.Next(t.Context()), changes.Err())
	documentCount, err := collection.CountDocuments(t.Context(), bson.D{})
	require.NoError(t, err)
	require.Equal(t, expectedCount, documentCount)
}

func TestStack_ConvertsStandaloneMongoDBAndKeepsData(t *testing.T) {
	t.Parallel()
	s, ctx := stacktest.NewPrivateStack(t), t.Context()
	// Release 2d678cb ran this process, with the same data directory and port.
	require.NoError(t, s.StartMongod(ctx, stack.MongoDB, s.PortBase+5))
	collection := openSampleCollection(t, s)
	_, err := collection.InsertOne(ctx, bson.D{})
	require.NoError(t, err)

	require.NoError(t, s.Start(ctx, stack.MongoDB))
	requireChangeStream(t, collection, 2)

	require.NoError(t, s.Kill(ctx, stack.MongoDB))
	require.NoError(t, s.Start(ctx, stack.MongoDB))
	requireChangeStream(t, openSampleCollection(t, s), 3)

	// Both new ports are within the reserved range.
	for i := range int64(2) {
		s.PortBase += 20
		require.NoError(t, s.Start(ctx, stack.MongoDB))
		requireChangeStream(t, openSampleCollection(t, s), 4+i)
	}
}
