package readmodel

import (
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
)

const (
	shopDiscountsField     = "shop_funded_discounts"
	platformDiscountsField = "platform_funded_discounts"
)

// storedBooking is the stored form of order.Booking. It has a time instead of a date, so that a document does not
// depend on the time zone.
type storedBooking struct {
	At time.Time `bson:"at"`
	// Amounts has one field for each payment method of the order. An index cannot cover an array, and a map has no
	// stable field order.
	Amounts                 bson.D    `bson:"by_method"`
	ShopFundedDiscounts     order.Won `bson:"shop_funded_discounts,omitempty"`
	PlatformFundedDiscounts order.Won `bson:"platform_funded_discounts,omitempty"`
}

func newStoredBooking(booking order.Booking) storedBooking {
	stored := storedBooking{
		At: booking.At, Amounts: make(bson.D, len(booking.Amounts)),
		ShopFundedDiscounts: booking.ShopFundedDiscounts, PlatformFundedDiscounts: booking.PlatformFundedDiscounts,
	}
	for i, part := range booking.Amounts {
		stored.Amounts[i] = bson.E{Key: string(part.Method), Value: part.Amount}
	}
	return stored
}

// listAmountPaths returns the path of every amount that a storedBooking can have.
func listAmountPaths() []string {
	paths := []string{shopDiscountsField, platformDiscountsField}
	for _, method := range order.Methods {
		paths = append(paths, "by_method."+string(method))
	}
	return paths
}
