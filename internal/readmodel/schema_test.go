package readmodel_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

// withLargeSummary repeats the lines until the order's summary exceeds 4 KiB.
func withLargeSummary(details *order.Details, _ *time.Time) {
	details.Lines = slices.Repeat(details.Lines, 30)
	details.Payments[0].Amount = details.GetTotal()
}

// insertUnversioned stores orders in the format of release 2d678cb.
func insertUnversioned(t *testing.T, model *readmodel.Model, orders ...*order.Order) {
	t.Helper()
	var documents []bson.Raw
	for _, o := range orders {
		raw, err := readmodel.EncodeDocument(o, readmodel.UnversionedSchema)
		require.NoError(t, err)
		documents = append(documents, raw)
	}
	_, err := model.GetCollection().InsertMany(t.Context(), documents)
	require.NoError(t, err)
}

func readDocument(t *testing.T, model *readmodel.Model, o *order.Order) bson.Raw {
	t.Helper()
	raw, err := model.GetCollection().FindOne(t.Context(), bson.M{"_id": o.Number.String()}).Raw()
	require.NoError(t, err)
	return raw
}

func requireSchemaVersion(t *testing.T, model *readmodel.Model, o *order.Order, schemaVersion int) {
	t.Helper()
	expected, err := readmodel.EncodeDocument(o, schemaVersion)
	require.NoError(t, err)
	require.Equal(t, expected, readDocument(t, model, o))
}

func TestModel_ServesUnversionedDocuments(t *testing.T) {
	t.Parallel()
	unversioned, current := openModel(t), openModel(t)
	small, large := fixture.NewOrder(1), fixture.NewOrder(2, withLargeSummary)
	insertUnversioned(t, unversioned, small, large)
	fixture.Write(t, current, small, large)
	require.Zero(t, readDocument(t, unversioned, large).Lookup("schema_version"))
	require.Zero(t, readDocument(t, current, large).Lookup("summary"))

	expectedOrders, err := current.Get(t.Context(), fixture.Support, small.Number, large.Number)
	require.NoError(t, err)
	require.Len(t, expectedOrders, 2)
	actualOrders, err := unversioned.Get(t.Context(), fixture.Support, small.Number, large.Number)
	require.NoError(t, err)
	require.Equal(t, expectedOrders, actualOrders)

	var expectedPage, actualPage bytes.Buffer
	_, err = current.ListLatest(t.Context(), 10, &expectedPage)
	require.NoError(t, err)
	_, err = unversioned.ListLatest(t.Context(), 10, &actualPage)
	require.NoError(t, err)
	require.Equal(t, expectedPage.String(), actualPage.String())
	numbers, _ := listPage(t, unversioned, readmodel.Query{Owner: shop, Viewer: shop, Limit: 10})
	require.Equal(t, []string{large.Number.String(), small.Number.String()}, numbers)

	accepted := fixture.AppendEvent(small, order.EventAccepted)
	fixture.Write(t, unversioned, accepted)
	requireSchemaVersion(t, unversioned, accepted, readmodel.CurrentSchema)
}

func TestCompare_ChecksContentOfUnversionedDocuments(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	orders := []*order.Order{fixture.NewOrder(1), fixture.NewOrder(2, withLargeSummary), fixture.NewOrder(3)}
	insertUnversioned(t, model, orders...)
	updateDocument(t, model, orders[2], bson.M{"$set": bson.M{"summary": "{}"}})
	differences, err := model.Compare(t.Context(), orders)
	require.NoError(t, err)
	expected := readmodel.Difference{Number: orders[2].Number, Kind: readmodel.Unequal, StoredVersion: 1}
	require.Equal(t, []readmodel.Difference{expected}, differences)
}

func TestMigrate_UpgradesOnlyLargeUnversionedDocuments(t *testing.T) {
	t.Parallel()
	requireLargeDocumentUpgraded(t, openModel(t))
}

func requireLargeDocumentUpgraded(t *testing.T, model *readmodel.Model) {
	t.Helper()
	small, large, corrupt := fixture.NewOrder(11), fixture.NewOrder(12, withLargeSummary), fixture.NewOrder(13)
	insertUnversioned(t, model, small, large, corrupt)
	updateDocument(t, model, corrupt, bson.M{"$set": bson.M{"summary": 7}})
	require.NoError(t, model.Migrate(t.Context()))
	requireSchemaVersion(t, model, small, readmodel.UnversionedSchema)
	requireSchemaVersion(t, model, large, readmodel.SizedSummarySchema)
}

func TestList_FailsIfLargeSummaryIsMissing(t *testing.T) {
	t.Parallel()
	model, large := openModel(t), fixture.NewOrder(1, withLargeSummary)
	fixture.Write(t, model, large)
	updateDocument(t, model, large, bson.M{"$unset": bson.M{"large_summary": ""}})
	_, err := model.ListLatest(t.Context(), 10, new(bytes.Buffer))
	require.ErrorContains(t, err, "corrupt")
}

func TestModel_FailsOnNewerSchemaAndKeepsDocument(t *testing.T) {
	t.Parallel()
	model, ctx := openModel(t), t.Context()
	newer, other := fixture.NewOrder(1), fixture.NewOrder(2)
	fixture.Write(t, model, newer)
	updateDocument(t, model, newer, bson.M{"$inc": bson.M{"schema_version": 1}, "$unset": bson.M{"summary": ""}})
	expected := readDocument(t, model, newer)

	writeErrors := model.Write(ctx, []*order.Order{fixture.AppendEvent(newer, order.EventAccepted), other})
	require.Len(t, writeErrors, 2)
	require.NoError(t, writeErrors[1])
	orders := []*order.Order{newer}
	_, getErr := model.Get(ctx, fixture.Support, newer.Number)
	_, batchErr := model.Get(ctx, fixture.Support, other.Number, newer.Number)
	_, listErr := model.List(ctx, readmodel.Query{Owner: shop, Viewer: shop, Limit: 10}, new(bytes.Buffer))
	_, compareErr := model.Compare(ctx, orders)
	_, versionsErr := model.GetVersions(ctx, orders)
	for operation, err := range map[string]error{
		"Get": getErr, "GetBatch": batchErr, "List": listErr, "Compare": compareErr, "GetVersions": versionsErr,
		"WriteLaterVersion": writeErrors[0],
		"WriteFirstVersion": errors.Join(model.Write(ctx, orders)...),
		"Repair":            errors.Join(model.Repair(ctx, orders)...),
		"Delete":            model.Delete(ctx, newer.Number),
	} {
		require.ErrorIs(t, err, order.ErrUnsupportedSchema, operation)
		require.NotErrorIs(t, err, readmodel.ErrRejected, operation)
	}
	require.Equal(t, expected, readDocument(t, model, newer))

	visible, err := model.Get(ctx, order.Actor{Role: order.RoleCustomer, ID: "c-2"}, newer.Number)
	require.NoError(t, err, "the error must not reveal another customer's order")
	require.Empty(t, visible)
}
