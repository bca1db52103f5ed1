package readmodel_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

var (
	customer = order.Actor{Role: order.RoleCustomer, ID: "c-1"}
	shop     = order.Actor{Role: order.RoleShop, ID: "s-1"}
)

func listPage(t rapid.TB, model *readmodel.Model, q readmodel.Query) (numbers []string, next *readmodel.Position) {
	t.Helper()
	var text bytes.Buffer
	page, err := model.List(context.Background(), q, &text)
	require.NoError(t, err)
	var entries []internalapi.OrderSummary
	require.NoError(t, json.Unmarshal(text.Bytes(), &entries))
	for _, summary := range entries {
		numbers = append(numbers, summary.Number)
	}
	require.True(t, slices.Equal(numbers, page.Numbers), "%v != %v", numbers, page.Numbers)
	return numbers, page.Next
}

// newMixedOrders returns orders of c-1 and s-1 in every status, three per millisecond, with numbers out of time order.
func newMixedOrders(count int) []*order.Order {
	orders := make([]*order.Order, count)
	for i := range orders {
		sequence, at := i*7919%100_003, fixture.WithCreatedAt(fixture.Noon.Add(time.Duration(i/3)*time.Millisecond))
		placed, pending := fixture.NewOrder(sequence, at), fixture.NewOrder(sequence, at, fixture.WithCardPayment("k"))
		orders[i] = []*order.Order{
			placed, pending,
			fixture.AppendEvent(placed, order.EventAccepted),
			fixture.AppendEvent(placed, order.EventCancelled),
			fixture.AppendEvent(pending, order.EventCancelled),
			fixture.AppendEvent(pending, order.EventFailed),
			fixture.AppendEvent(pending, order.EventPlaced, order.EventAccepted, order.EventCompleted),
		}[i%7]
	}
	return orders
}

func TestList_PagesMatchFilter(t *testing.T) {
	t.Parallel()
	requirePagesMatchFilter(t, openModel(t))
}

func requirePagesMatchFilter(t *testing.T, model *readmodel.Model) {
	t.Helper()
	orders := newMixedOrders(42)
	fixture.Write(t, model, append(orders, fixture.NewOrder(200_000, fixture.WithOwners("C-1", "s-10")))...)
	slices.SortFunc(orders, func(a, b *order.Order) int {
		return cmp.Or(b.GetCreatedAt().Compare(a.GetCreatedAt()), cmp.Compare(b.Number, a.Number))
	})
	bound := rapid.OneOf(rapid.Just(time.Time{}), rapid.Map(rapid.IntRange(-2, 30), func(halfMillis int) time.Time {
		return fixture.Noon.Add(time.Duration(halfMillis) * time.Millisecond / 2)
	}))
	rapid.Check(t, func(r *rapid.T) {
		q := readmodel.Query{
			Owner:    rapid.SampledFrom([]order.Actor{customer, shop}).Draw(r, "owner"),
			Statuses: rapid.SliceOfN(rapid.SampledFrom(order.Statuses), 0, 4).Draw(r, "statuses"),
			From:     bound.Draw(r, "from"), Until: bound.Draw(r, "until"),
			Limit: rapid.IntRange(4, 50).Draw(r, "limit"),
		}
		q.Viewer = rapid.SampledFrom([]order.Actor{q.Owner, fixture.Support}).Draw(r, "viewer")
		var expected, actual []string
		for _, o := range orders {
			inPeriod := !o.GetCreatedAt().Before(q.From) && (q.Until.IsZero() || o.GetCreatedAt().Before(q.Until))
			hasStatus := len(q.Statuses) == 0 || slices.Contains(q.Statuses, o.Status)
			if inPeriod && hasStatus && auth.CanViewOrder(q.Viewer, o) {
				expected = append(expected, o.Number.String())
			}
		}
		for hasNextPage := true; hasNextPage; hasNextPage = q.After != nil {
			numbers, next := listPage(r, model, q)
			require.True(r, len(numbers) > 0 || q.After == nil, "a cursor led to an empty page")
			require.True(r, len(numbers) == q.Limit || next == nil, "a page before the last is short")
			actual, q.After = append(actual, numbers...), next
		}
		require.Equal(r, expected, actual)
	})
}

// The profiler reports the execution statistics of the commands that the model sends.
func TestModel_ExaminesOnlyReturnedDocuments(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	orders := newMixedOrders(140)
	for i := range 600 { // The newest orders match no filter below.
		createdLater := fixture.WithCreatedAt(fixture.Noon.Add(time.Hour))
		pending := fixture.NewOrder(200_000+i, createdLater, fixture.WithCardPayment("k"))
		orders = append(orders, fixture.AppendEvent(pending, order.EventFailed))
	}
	fixture.Write(t, model, orders...)
	database := model.GetCollection().Database()
	require.NoError(t, database.RunCommand(t.Context(), bson.M{"profile": 2}).Err())
	requireIndexOnlyFiltering := func(name string, maxKeys int) {
		t.Helper()
		var profile struct {
			PlanSummary  string `bson:"planSummary"`
			Keys         int    `bson:"keysExamined"`
			Documents    int    `bson:"docsExamined"`
			Returned     int    `bson:"nreturned"`
			HasSortStage bool   `bson:"hasSortStage"`
		}
		filter := bson.M{"command.find": readmodel.CollectionName}
		latest := options.FindOne().SetSort(bson.M{"$natural": -1})
		require.NoError(t, database.Collection("system.profile").FindOne(t.Context(), filter, latest).Decode(&profile))
		require.Regexp(t, "IXSCAN|IDHACK", profile.PlanSummary, name)
		require.False(t, profile.HasSortStage, name)
		require.Positive(t, profile.Returned, name)
		require.Equal(t, profile.Returned, profile.Documents, name)
		require.LessOrEqual(t, profile.Keys, maxKeys, name)
	}

	_, deepPosition := listPage(t, model, readmodel.Query{Owner: shop, Viewer: fixture.Support, Limit: 650})
	for name, test := range map[string]struct {
		readmodel.Query
		maxKeys int
	}{
		"customer":    {readmodel.Query{Owner: customer, Viewer: customer}, 11},
		"shop":        {readmodel.Query{Owner: shop, Viewer: fixture.Support}, 11},
		"a deep page": {readmodel.Query{Owner: shop, Viewer: fixture.Support, After: deepPosition}, 12},
		"a period": {readmodel.Query{
			Owner: customer, Viewer: customer, From: fixture.Noon, Until: fixture.Noon.Add(time.Second),
		}, 12},
		"a shop's open orders": {readmodel.Query{
			Owner: shop, Viewer: shop, Statuses: []order.Status{order.Placed, order.Accepted},
		}, 25},
		"a shop's own view": {readmodel.Query{Owner: shop, Viewer: shop}, len(orders)},
		"a shop's cancelled": {readmodel.Query{
			Owner: shop, Viewer: shop, Statuses: []order.Status{order.Cancelled},
		}, len(orders)},
		"a customer's status": {readmodel.Query{
			Owner: customer, Viewer: customer, Statuses: []order.Status{order.Completed, order.Placed},
		}, len(orders)},
	} {
		test.Limit = 10
		listPage(t, model, test.Query)
		requireIndexOnlyFiltering(name, test.maxKeys)
	}
	batch := []order.Number{orders[0].Number, orders[1].Number, orders[2].Number}
	for _, numbers := range [][]order.Number{batch[:1], batch} {
		_, err := model.Get(t.Context(), fixture.Support, numbers...)
		require.NoError(t, err)
		requireIndexOnlyFiltering(fmt.Sprint(numbers), 2*len(numbers))
	}
	_, err := model.ListLatest(t.Context(), 10, new(bytes.Buffer))
	require.NoError(t, err)
	requireIndexOnlyFiltering("latest", 10)
}

func TestList_RestoresIndexesAfterDrop(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	before, err := model.GetCollection().Indexes().ListSpecifications(t.Context())
	require.NoError(t, err)
	require.NoError(t, model.GetCollection().Database().Drop(t.Context()))
	q := readmodel.Query{Owner: shop, Viewer: shop, Limit: 10}
	numbers, _ := listPage(t, model, q)
	require.Empty(t, numbers)

	o := fixture.NewOrder(1)
	fixture.Write(t, model, o)
	fixture.Write(t, model, o)
	numbers, _ = listPage(t, model, q)
	require.Equal(t, []string{o.Number.String()}, numbers)
	after, err := model.GetCollection().Indexes().ListSpecifications(t.Context())
	require.NoError(t, err)
	require.ElementsMatch(t, before, after)
}

func FuzzParseCursor(f *testing.F) {
	cursor := readmodel.Position{1, 2, 3}.Cursor()
	for _, seed := range []string{
		cursor, "", cursor[1:], "B" + cursor[1:], cursor + "=", cursor[:5] + "\n" + cursor[5:], "커서",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := readmodel.ParseCursor(text); err == nil {
			require.Equal(t, text, parsed.Cursor())
		} else {
			require.ErrorIs(t, err, readmodel.ErrInvalidCursor)
		}
		var position readmodel.Position
		copy(position[:], text)
		parsed, err := readmodel.ParseCursor(position.Cursor())
		require.NoError(t, err)
		require.Equal(t, position, parsed)
	})
}
