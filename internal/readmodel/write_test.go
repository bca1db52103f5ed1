package readmodel_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/document"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func openModel(t testing.TB) *readmodel.Model {
	t.Helper()
	return fixture.Open(t, stacktest.CreateMongoDatabase(t))
}

func requireStored(t *testing.T, model *readmodel.Model, orders ...*order.Order) {
	t.Helper()
	differences, err := model.Compare(t.Context(), orders)
	require.NoError(t, err)
	require.Empty(t, differences)
}

func updateDocument(t *testing.T, model *readmodel.Model, o *order.Order, update bson.M) {
	t.Helper()
	_, err := model.GetCollection().UpdateByID(t.Context(), o.Number.String(), update)
	require.NoError(t, err)
}

func TestGet_ReturnsWrittenOrder(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	o := fixture.NewOrder(1, func(details *order.Details, _ *time.Time) {
		details.Fulfillment.Note = "$set <b>\"😀\"</b>\\\n"
	})
	commandContext := order.CommandContext{Actor: fixture.Support, At: fixture.Noon.Add(1234 * time.Millisecond)}
	policy := order.Policy{CancellationPeriod: time.Hour}
	require.NoError(t, o.Accept(commandContext, 15))
	refund := order.RefundRequest{Reason: order.SoldOut}
	refund.Lines = []order.RefundedLine{{Index: 1, Quantity: 1}}
	require.NoError(t, o.Refund(commandContext, "k", refund, policy))
	require.NoError(t, o.Cancel(commandContext, order.CancelRequest{Reason: order.Other, Note: "메모"}, policy))
	fixture.Write(t, model, o)

	found, err := model.Get(t.Context(), fixture.Support, o.Number)
	require.NoError(t, err)
	actual, err := json.Marshal(found)
	require.NoError(t, err)
	expected, err := json.Marshal([]document.Order{document.BuildOrder(o)})
	require.NoError(t, err)
	require.JSONEq(t, string(expected), string(actual))

	raw, err := model.GetCollection().FindOne(t.Context(), bson.M{
		"number": o.Number.String(), "lines.options.name": "치즈 추가",
		"total": bson.M{"$gt": 20000}, "created_at": fixture.Noon,
	}).Raw()
	require.NoError(t, err, "the document can be queried by its JSON names, with real numbers and dates")
	require.NotContains(t, string(raw), "sealed")
}

func TestWrite_KeepsLaterVersion(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	first := fixture.NewOrder(1)
	second := fixture.AppendEvent(first, order.EventAccepted)
	third := fixture.AppendEvent(second, order.EventReady)
	fixture.Write(t, model, second, third, first, third)
	for _, redelivered := range []*order.Order{first, second, third} {
		fixture.Write(t, model, redelivered)
		require.Nil(t, model.Repair(t.Context(), []*order.Order{redelivered}))
		requireStored(t, model, third)
	}
}

func TestWrite_ConcurrentVersionsConverge(t *testing.T) {
	t.Parallel()
	requireConcurrentWritesConverge(t, openModel(t))
}

func requireConcurrentWritesConverge(t *testing.T, model *readmodel.Model) {
	t.Helper()
	for round := range 10 {
		var versions [3][]*order.Order
		for i := range 20 {
			o := fixture.NewOrder(1_000_000+round*20+i, fixture.WithOwners("racer", "racer"))
			versions[0] = append(versions[0], o)
			versions[1] = append(versions[1], fixture.AppendEvent(o, order.EventAccepted))
			versions[2] = append(versions[2], fixture.AppendEvent(o, order.EventAccepted, order.EventReady))
		}
		concurrentBatches := versions[:2+round%2]
		var writers sync.WaitGroup
		for _, orders := range concurrentBatches {
			writers.Go(func() { assert.Nil(t, model.Write(t.Context(), orders)) })
		}
		writers.Wait()
		requireStored(t, model, concurrentBatches[len(concurrentBatches)-1]...)
	}
}

func TestWrite_RejectionAffectsOnlyItsDocument(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	require.NoError(t, model.GetCollection().Database().RunCommand(t.Context(), bson.D{
		{Key: "collMod", Value: readmodel.CollectionName},
		{Key: "validator", Value: bson.M{"customer.id": bson.M{"$ne": "rejected-id"}}},
	}).Err())
	_, err := model.GetCollection().Indexes().CreateOne(t.Context(), mongo.IndexModel{
		Keys: bson.M{"customer.id": 1}, Options: options.Index().SetUnique(true),
	})
	require.NoError(t, err)
	orders := []*order.Order{
		fixture.NewOrder(0, fixture.WithOwners("c-0", "s-1")),
		fixture.NewOrder(1, fixture.WithOwners("rejected-id", "s-1")),
		fixture.AppendEvent(fixture.NewOrder(2, fixture.WithOwners("c-2", "s-1")), order.EventAccepted),
		fixture.AppendEvent(fixture.NewOrder(3, fixture.WithOwners("rejected-id", "s-1")), order.EventAccepted),
		fixture.NewOrder(4, fixture.WithOwners("\xff", "s-1")),
		fixture.NewOrder(5, fixture.WithOwners("c-0", "s-1")),
	}
	errs := model.Write(t.Context(), orders)
	require.Len(t, errs, len(orders))
	for i, err := range errs {
		if i == 0 || i == 2 {
			require.NoError(t, err)
			continue
		}
		require.ErrorIs(t, err, readmodel.ErrRejected)
		require.NotContains(t, err.Error(), orders[i].Customer.ID)
	}
	requireStored(t, model, orders[0], orders[2])
}

func TestModel_ReportsUnreachableServerAsUnavailable(t *testing.T) {
	t.Parallel()
	unusedPort := stacktest.NewPrivateStack(t).GetSparePort(0)
	uri := fmt.Sprintf("mongodb://jumun:hunter2@127.0.0.1:%d/jumun?serverSelectionTimeoutMS=50", unusedPort)
	model, err := readmodel.Open(config.ReadModel{MongoURI: config.Secret(uri)})
	require.NoError(t, err)
	defer model.Close()
	orders := []*order.Order{fixture.NewOrder(1), fixture.AppendEvent(fixture.NewOrder(2), order.EventAccepted)}
	errs := append(model.Write(t.Context(), orders), model.Repair(t.Context(), orders)...)
	require.Len(t, errs, 4)
	for _, err := range append(errs, readmodel.NewReader(model).CheckReady(t.Context()), model.Migrate(t.Context())) {
		require.ErrorContains(t, err, "ORDER_MONGO_URI")
		require.ErrorIs(t, err, readmodel.ErrUnavailable)
		require.NotErrorIs(t, err, readmodel.ErrRejected)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOpen_OmitsPasswordFromURIError(t *testing.T) {
	t.Parallel()
	for _, uri := range []string{
		"hunter2", "mongodb://u:hunter2@127.0.0.1", "mongodb://u:hunter2%zz@127.0.0.1/db",
		"mongodb://u:hunter2/x@127.0.0.1/db",
	} {
		_, err := readmodel.Open(config.ReadModel{MongoURI: config.Secret(uri)})
		require.ErrorContains(t, err, "ORDER_MONGO_URI")
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRepair_FixesDifferencesFoundByCompare(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	orders := make([]*order.Order, 7)
	for i := range orders {
		orders[i] = fixture.AppendEvent(fixture.NewOrder(i), order.EventAccepted)
	}
	fixture.Write(t, model, orders[0], fixture.NewOrder(2), orders[3], orders[4], orders[5])
	fixture.Write(t, model, fixture.AppendEvent(orders[6], order.EventReady))
	updateDocument(t, model, orders[3], bson.M{"$set": bson.M{"lines.0.quantity": "many"}})
	updateDocument(t, model, orders[4], bson.M{"$unset": bson.M{"version": ""}})
	updateDocument(t, model, orders[5], bson.M{"$set": bson.M{"version": "9"}})

	_, err := model.Get(t.Context(), fixture.Support, orders[3].Number)
	require.ErrorContains(t, err, "corrupt")
	differences, err := model.Compare(t.Context(), orders)
	require.NoError(t, err)
	require.Equal(t, []readmodel.Difference{
		{Number: orders[1].Number, Kind: readmodel.Missing},
		{Number: orders[2].Number, Kind: readmodel.Older, StoredVersion: 1},
		{Number: orders[3].Number, Kind: readmodel.Unequal, StoredVersion: 2},
		{Number: orders[4].Number, Kind: readmodel.Unequal},
		{Number: orders[5].Number, Kind: readmodel.Unequal},
		{Number: orders[6].Number, Kind: readmodel.Newer, StoredVersion: 3},
	}, differences)

	require.NoError(t, model.Delete(t.Context(), orders[6].Number))
	require.Nil(t, model.Repair(t.Context(), orders))
	requireStored(t, model, orders...)
}

func TestListNumbers_StreamsRange(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	documents := []bson.M{{"_id": fixture.NewNumber(7).String() + " no order"}}
	var numbers []order.Number
	for i := range readmodel.NumberPageSize + 10 {
		documents = append(documents, bson.M{"_id": fixture.NewNumber(i).String()})
		numbers = append(numbers, fixture.NewNumber(i))
	}
	_, err := model.GetCollection().InsertMany(t.Context(), documents)
	require.NoError(t, err)

	expected := numbers[2 : len(numbers)-2]
	var actual []order.Number
	for number, err := range model.ListNumbers(t.Context(), expected[0], expected[len(expected)-1]) {
		require.NoError(t, err)
		actual = append(actual, number)
	}
	require.Equal(t, expected, actual)
}
