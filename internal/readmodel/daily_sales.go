package readmodel

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding/ordernum"
)

// DailySales is the sum of a shop's order.Booking values on one business date.
type DailySales struct {
	Date ordernum.Date
	// OrderCount is the number of sales.
	OrderCount     int
	Sales, Refunds order.Won
	// NetByMethod divides Sales less Refunds. It has no zero values.
	NetByMethod                                  map[order.Method]order.Won
	ShopFundedDiscounts, PlatformFundedDiscounts order.Won
}

// addSales adds a result of SalesQuery.buildSalesPipeline.
func (d *DailySales) addSales(sums bson.Raw) {
	bookingCount, _ := sums.Lookup("booking_count").AsInt64OK()
	d.OrderCount += int(bookingCount)
	d.Sales += d.addMethodAmounts(sums, 1)
	d.ShopFundedDiscounts += getAmount(sums, shopDiscountsField)
	d.PlatformFundedDiscounts += getAmount(sums, platformDiscountsField)
}

// addRefunds adds a result of SalesQuery.buildRefundsPipeline.
func (d *DailySales) addRefunds(sums bson.Raw) { d.Refunds += d.addMethodAmounts(sums, -1) }

// addMethodAmounts adds each method's amount in sums, times sign, to NetByMethod. It returns their unsigned total.
func (d *DailySales) addMethodAmounts(sums bson.Raw, sign order.Won) (total order.Won) {
	for _, method := range order.Methods {
		amount := getAmount(sums, string(method))
		total += amount
		d.NetByMethod[method] += sign * amount
		if d.NetByMethod[method] == 0 {
			delete(d.NetByMethod, method)
		}
	}
	return total
}

func getAmount(sums bson.Raw, fieldName string) order.Won {
	amount, _ := sums.Lookup(fieldName).AsInt64OK()
	return order.Won(amount)
}

// SumSales returns the dates of q that have a booking, in ascending order. It returns order.ErrNotFound if q.Viewer may
// not list the shop's orders, order.ErrUnsupportedSchema if a booking's document has a newer schema version, and an
// order.CodeReadModelIncomplete error if a completed order of the shop has no stored bookings.
func (m *Model) SumSales(ctx context.Context, q SalesQuery) ([]DailySales, error) {
	if !auth.CanList(q.Viewer, order.Actor{Role: order.RoleShop, ID: q.ShopID}) {
		return nil, order.ErrNotFound
	}
	if err := m.requireBookings(ctx, q.ShopID); err != nil {
		return nil, err
	}
	daysByDate := map[ordernum.Date]DailySales{}
	for _, source := range []struct {
		index    string
		pipeline []bson.D
		addSums  func(*DailySales, bson.Raw)
	}{
		{salesIndex, q.buildSalesPipeline(), (*DailySales).addSales},
		{refundsIndex, q.buildRefundsPipeline(), (*DailySales).addRefunds},
	} {
		buckets, err := m.aggregateBookings(ctx, source.index, source.pipeline)
		if err != nil {
			return nil, err
		}
		for _, sums := range buckets {
			date := ordernum.GetDate(sums.Lookup("at").Time(), q.Zone)
			day, exists := daysByDate[date]
			if !exists {
				day = DailySales{Date: date, NetByMethod: map[order.Method]order.Won{}}
			}
			source.addSums(&day, sums)
			daysByDate[date] = day
		}
	}
	compareDates := func(a, b DailySales) int { return cmp.Compare(a.Date, b.Date) }
	return slices.SortedFunc(maps.Values(daysByDate), compareDates), nil
}

// aggregateBookings returns the results of pipeline, which ends with SalesQuery.buildGroupStage, using index.
func (m *Model) aggregateBookings(ctx context.Context, index string, pipeline []bson.D) ([]bson.Raw, error) {
	buckets, err := m.readHintedQuery(ctx, index, func() (*mongo.Cursor, error) {
		return m.orders.Aggregate(ctx, pipeline, options.Aggregate().SetHint(index))
	})
	for _, sums := range buckets {
		if schemaVersion := getSchemaVersion(sums); schemaVersion > currentSchema {
			return nil, fmt.Errorf("%w: a booking's document has schema version %d, and this build supports up to %d",
				order.ErrUnsupportedSchema, schemaVersion, currentSchema)
		}
	}
	return buckets, err
}
