package readmodel_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/sharding/ordernum"
)

const oneDay = 24 * time.Hour

var januaryQuery = readmodel.SalesQuery{ShopID: shop.ID, Viewer: shop, From: 20270101, To: 20270131, Zone: time.UTC}

// withDiscounts adds a discount for each funder and a coupon, and pays the rest with three methods.
func withDiscounts(details *order.Details, _ *time.Time) {
	byShop := order.DiscountScope{FundedBy: order.FundedByShop}
	details.Discounts = []order.Discount{{Name: "a", Amount: 100, DiscountScope: byShop}, {Name: "b", Amount: 200}}
	details.Coupon = &order.Coupon{Code: "C", Amount: 400, DiscountScope: byShop}
	details.Payments = []order.Payment{
		{Method: order.BankTransfer, Amount: 1000, Key: "k"}, {Method: order.Points, Amount: 2000},
		{Method: order.External, Amount: details.GetTotal() - 3000},
	}
}

func sumSales(t *testing.T, model *readmodel.Model, q readmodel.SalesQuery) []readmodel.DailySales {
	t.Helper()
	days, err := model.SumSales(t.Context(), q)
	require.NoError(t, err)
	return days
}

func TestSumSales_DividesDaysAtLocalMidnight(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	// From 13 March to 4 April 2027, New York has a day of 23 hours, and Lord Howe one of 24.5 hours.
	for zoneIndex, zoneName := range []string{"Asia/Seoul", "America/New_York", "Australia/Lord_Howe"} {
		zone, err := time.LoadLocation(zoneName)
		require.NoError(t, err)
		q := readmodel.SalesQuery{ShopID: zoneName, Viewer: fixture.Support, From: 20270313, To: 20270406, Zone: zone}
		var orders []*order.Order
		var expected []readmodel.DailySales
		for date := q.From.AddDays(-1); date <= q.To.AddDays(1); date = date.AddDays(1) {
			for _, at := range []time.Time{date.Start(zone), date.AddDays(1).Start(zone).Add(-time.Millisecond)} {
				o := fixture.NewCompletedOrder(1000*zoneIndex+len(orders), at, fixture.WithOwners("c-1", zoneName))
				fixture.RefundOrder(t, o, 500, at)
				orders = append(orders, o)
			}
			expected = append(expected, readmodel.DailySales{
				Date: date, OrderCount: 2, Sales: 56_000, Refunds: 1000,
				NetByMethod: map[order.Method]order.Won{order.CashOnDelivery: 55_000},
			})
		}
		fixture.Write(t, model, orders...)
		require.Equal(t, expected[1:len(expected)-1], sumSales(t, model, q), zoneName)
	}
}

// queryStats are the fields of an explain result.
type queryStats struct {
	KeyCount      int `bson:"totalKeysExamined"`
	DocumentCount int `bson:"totalDocsExamined"`
}

// explainResult is the explain result of one server, or of mongos with one for each shard.
type explainResult struct {
	Stats  queryStats `bson:"executionStats"`
	Stages []struct {
		Cursor explainResult `bson:"$cursor"`
	} `bson:"stages"`
	Shards map[string]explainResult `bson:"shards"`
}

func (r explainResult) sumStats() queryStats {
	total := r.Stats
	addStats := func(part queryStats) {
		total = queryStats{total.KeyCount + part.KeyCount, total.DocumentCount + part.DocumentCount}
	}
	for _, stage := range r.Stages {
		addStats(stage.Cursor.sumStats())
	}
	for _, shard := range r.Shards {
		addStats(shard.sumStats())
	}
	return total
}

func explainPipeline(t *testing.T, model *readmodel.Model, index string, pipeline []bson.D) queryStats {
	t.Helper()
	aggregate := bson.D{
		{Key: "aggregate", Value: readmodel.CollectionName}, {Key: "pipeline", Value: pipeline},
		{Key: "hint", Value: index}, {Key: "cursor", Value: bson.D{}},
	}
	command := bson.D{{Key: "explain", Value: aggregate}, {Key: "verbosity", Value: "executionStats"}}
	var result explainResult
	require.NoError(t, model.GetCollection().Database().RunCommand(t.Context(), command).Decode(&result))
	return result.sumStats()
}

// countIndexEntries scans the whole of a partial index.
func countIndexEntries(t *testing.T, model *readmodel.Model, index string) int {
	t.Helper()
	return explainPipeline(t, model, index, []bson.D{}).KeyCount
}

func TestSumSales_ReadsOnlyIndexEntriesOfThePeriod(t *testing.T) {
	t.Parallel()
	requireSalesUseIndexes(t, openModel(t))
}

func requireSalesUseIndexes(t *testing.T, model *readmodel.Model) {
	t.Helper()
	q := readmodel.SalesQuery{ShopID: "s-7", Viewer: fixture.Support, From: 20270106, To: 20270109, Zone: time.UTC}
	var orders []*order.Order
	for dayIndex := range 10 {
		at := fixture.Noon.Add(time.Duration(dayIndex) * oneDay)
		refunded := fixture.NewCompletedOrder(7000+dayIndex, at, fixture.WithOwners("c-7", q.ShopID))
		fixture.RefundOrder(t, refunded, 500, at.Add(oneDay))
		orders = append(orders, refunded,
			fixture.NewCompletedOrder(7100+dayIndex, at, fixture.WithOwners("c-7", q.ShopID), withDiscounts),
			fixture.NewCompletedOrder(7200+dayIndex, at, fixture.WithOwners("c-7", "s-8")))
	}
	fixture.Write(t, model, orders...)

	days := sumSales(t, model, q)
	require.Len(t, days, 4)
	require.Equal(t, readmodel.DailySales{
		Date: q.From, OrderCount: 2, Sales: 55_300, Refunds: 500,
		ShopFundedDiscounts: 500, PlatformFundedDiscounts: 200,
		NetByMethod: map[order.Method]order.Won{
			order.CashOnDelivery: 27_500, order.BankTransfer: 1000, order.Points: 2000, order.External: 24_300,
		},
	}, days[0])
	require.Equal(t, queryStats{KeyCount: 8}, explainPipeline(t, model, "shop_sales", q.BuildSalesPipeline()))
	require.Equal(t, queryStats{KeyCount: 4, DocumentCount: 4},
		explainPipeline(t, model, "shop_later_refunds", q.BuildRefundsPipeline()))
}

func TestPartialIndexes_HaveEntriesOnlyForMatchingOrders(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	indexes := []string{"shop_sales", "shop_later_refunds", "shop_unbooked", "external_id", "payment_key"}
	countEntries := func() (counts []int) {
		for _, index := range indexes {
			counts = append(counts, countIndexEntries(t, model, index))
		}
		return counts
	}
	fixture.Write(t, model, fixture.NewOrder(1), fixture.AppendEvent(fixture.NewOrder(2), order.EventCancelled))
	require.Equal(t, []int{0, 0, 0, 0, 0}, countEntries())
	fixture.Write(t, model, fixture.NewCompletedOrder(3, fixture.Noon, fixture.WithCardPayment("k")))
	require.Equal(t, []int{1, 0, 0, 0, 1}, countEntries())
}

func TestMigrate_AddsBookingsToOlderDocuments(t *testing.T) {
	t.Parallel()
	requireBookingsAdded(t, openModel(t))
}

func requireBookingsAdded(t *testing.T, model *readmodel.Model) {
	t.Helper()
	q := januaryQuery
	q.ShopID, q.Viewer = "s-9", fixture.Support
	owners := fixture.WithOwners("c-9", q.ShopID)
	refunded := fixture.NewOrder(9000, owners, withDiscounts)
	refunded = fixture.AppendEvent(refunded, order.EventPlaced, order.EventAccepted)
	fixture.RefundOrder(t, refunded, 300, fixture.Noon)
	refunded = fixture.AppendEvent(refunded, order.EventCompleted)
	fixture.RefundOrder(t, refunded, 900, fixture.Noon.Add(oneDay))
	cancelCommand := order.CommandContext{Actor: fixture.Support, At: fixture.Noon.Add(2 * oneDay)}
	policy := order.Policy{CancellationPeriod: 3 * oneDay}
	require.NoError(t, refunded.Cancel(cancelCommand, order.CancelRequest{Reason: order.Other}, policy))
	orders := []*order.Order{refunded, fixture.NewCompletedOrder(9001, fixture.Noon, owners, withLargeSummary)}
	for i := range readmodel.UpgradeBatchSize {
		orders = append(orders, fixture.NewCompletedOrder(9002+i, fixture.Noon, owners))
	}
	insertUnversioned(t, model, orders...)

	_, err := model.SumSales(t.Context(), q)
	require.ErrorContains(t, err, "orderctl migrate")
	require.NoError(t, model.Migrate(t.Context()))
	requireStored(t, model, orders...)
	requireSchemaVersion(t, model, refunded, readmodel.CurrentSchema)
	days := sumSales(t, model, q)
	require.Len(t, days, 3)
	require.Equal(t, len(orders), days[0].OrderCount)
	require.Equal(t, []order.Won{0, 900, 26_100}, []order.Won{days[0].Refunds, days[1].Refunds, days[2].Refunds})
}

func TestSumSales_FailsUntilCorruptDocumentIsRepaired(t *testing.T) {
	t.Parallel()
	model, corrupt := openModel(t), fixture.NewCompletedOrder(1, fixture.Noon)
	insertUnversioned(t, model, corrupt)
	updateDocument(t, model, corrupt, bson.M{"$set": bson.M{"payments": "none"}})
	require.NoError(t, model.Migrate(t.Context()))
	_, err := model.SumSales(t.Context(), januaryQuery)
	require.ErrorContains(t, err, "orderctl audit --repair")
	require.NoError(t, errors.Join(model.Repair(t.Context(), []*order.Order{corrupt})...))
	require.Len(t, sumSales(t, model, januaryQuery), 1)
}

func TestSumSales_FailsOnNewerSchema(t *testing.T) {
	t.Parallel()
	model, newer := openModel(t), fixture.NewCompletedOrder(1, fixture.Noon)
	fixture.Write(t, model, newer)
	for _, update := range []bson.M{{"$inc": bson.M{"schema_version": 1}}, {"$unset": bson.M{"sale": ""}}} {
		updateDocument(t, model, newer, update)
		require.NoError(t, model.Migrate(t.Context()))
		_, err := model.SumSales(t.Context(), januaryQuery)
		require.ErrorIs(t, err, order.ErrUnsupportedSchema)
	}
}

func TestSumSales_RestoresMissingIndexes(t *testing.T) {
	t.Parallel()
	model := openModel(t)
	fixture.Write(t, model, fixture.NewCompletedOrder(1, fixture.Noon))
	for _, index := range []string{"shop_sales", "shop_unbooked"} {
		require.NoError(t, model.GetCollection().Indexes().DropOne(t.Context(), index))
		days := sumSales(t, model, januaryQuery)
		require.Len(t, days, 1, index)
		require.Equal(t, ordernum.Date(20270104), days[0].Date)
	}
}
