package readmodel

import (
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding/ordernum"
)

// SalesQuery selects the bookings of one shop in a period.
type SalesQuery struct {
	ShopID string
	Viewer order.Actor
	// From and To are inclusive business dates in Zone.
	From, To ordernum.Date
	Zone     *time.Location
}

// buildSalesIndexKeys returns every field that buildSalesPipeline reads. _id lets a MongoDB shard filter out orphan
// documents without fetching them.
func buildSalesIndexKeys() bson.D {
	paths := []string{"shop.id", "sale.at"}
	for _, amountPath := range listAmountPaths() {
		paths = append(paths, "sale."+amountPath)
	}
	return includeFields(append(paths, "schema_version", "_id")...)
}

// buildSalesPipeline returns the aggregation that salesIndex serves.
func (q SalesQuery) buildSalesPipeline() []bson.D {
	filter := bson.D{{Key: "shop.id", Value: q.ShopID}, {Key: "sale.at", Value: q.buildTimeBounds()}}
	return []bson.D{bsonField("$match", filter), q.buildGroupStage("$sale.")}
}

// buildRefundsPipeline returns the aggregation that refundsIndex serves.
func (q SalesQuery) buildRefundsPipeline() []bson.D {
	hasRefundInPeriod := bsonField("$elemMatch", bsonField("at", q.buildTimeBounds()))
	filter := bson.D{{Key: "shop.id", Value: q.ShopID}, {Key: "later_refunds", Value: hasRefundInPeriod}}
	return []bson.D{
		bsonField("$match", filter),
		bsonField("$unwind", "$later_refunds"),
		bsonField("$match", bsonField("later_refunds.at", q.buildTimeBounds())),
		q.buildGroupStage("$later_refunds."),
	}
}

func (q SalesQuery) buildTimeBounds() bson.D {
	return bson.D{{Key: "$gte", Value: q.From.Start(q.Zone)}, {Key: "$lt", Value: q.To.AddDays(1).Start(q.Zone)}}
}

// buildGroupStage returns the stage that sums the storedBooking at pathPrefix by time bucket. Each result has the
// time of one booking in at, booking_count, the highest schema_version, and each sum under the name of its field.
func (q SalesQuery) buildGroupStage(pathPrefix string) bson.D {
	offsetMillis := bsonField("$subtract", bson.A{pathPrefix + "at", q.From.Start(q.Zone)})
	bucketIndex := bsonField("$floor", bsonField("$divide", bson.A{offsetMillis, q.getBucketLength().Milliseconds()}))
	group := bson.D{
		{Key: "_id", Value: bucketIndex},
		{Key: "at", Value: bsonField("$first", pathPrefix+"at")},
		{Key: "booking_count", Value: bsonField("$sum", 1)},
		{Key: "schema_version", Value: bsonField("$max", "$schema_version")},
	}
	for _, amountPath := range listAmountPaths() {
		fieldName := amountPath[strings.LastIndexByte(amountPath, '.')+1:]
		group = append(group, bson.E{Key: fieldName, Value: bsonField("$sum", pathPrefix+amountPath)})
	}
	return bsonField("$group", group)
}

// getBucketLength returns the greatest common divisor of the lengths of the period's days, so that no bucket spans two
// dates. It is 24 hours unless the UTC offset changes. MongoDB's own time zone data is thus not needed.
func (q SalesQuery) getBucketLength() (length time.Duration) {
	for date := q.From; date <= q.To; date = date.AddDays(1) {
		remainder := date.AddDays(1).Start(q.Zone).Sub(date.Start(q.Zone))
		for remainder != 0 {
			length, remainder = remainder, length%remainder
		}
	}
	return length
}
