package order

import (
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// Booking is an entry in a shop's sales: the sale of a completed order, or a refund that was granted after it.
type Booking struct {
	// Version and At are those of the event that caused the booking.
	Version  int
	At       time.Time
	IsRefund bool
	// Amounts has each payment method of the order with its part, which is never negative.
	Amounts []MethodAmount
	// The discounts include the coupon. A sale has them as they were ordered, and a refund has none.
	ShopFundedDiscounts, PlatformFundedDiscounts Won
}

// MethodAmount is the part of a Booking that concerns one payment method.
type MethodAmount struct {
	Method Method
	Amount Won
}

// GetDate returns the business date of b in zone.
func (b Booking) GetDate(zone *time.Location) ordernum.Date { return ordernum.GetDate(b.At, zone) }

// GetAmount returns the sum of b.Amounts.
func (b Booking) GetAmount() (amount Won) {
	for _, part := range b.Amounts {
		amount += part.Amount
	}
	return amount
}

// ListBookings returns nil if the order was never completed. Otherwise it returns the sale, net of the refunds before
// the completion, followed by each later refund above zero, including that of a cancellation. A booking depends only
// on the events up to its own, so a new event never changes an earlier booking.
func (o *Order) ListBookings() (bookings []Booking) {
	var earlierRefunds Split
	for _, event := range o.History {
		refund, _ := event.GetRefund()
		switch {
		case event.Type == EventCompleted:
			bookings = append(bookings, o.newSaleBooking(event, earlierRefunds))
		case bookings == nil:
			earlierRefunds = earlierRefunds.add(refund.Split)
		case refund.Split.GetTotal() > 0:
			bookings = append(bookings, o.newRefundBooking(event, refund.Split))
		}
	}
	return bookings
}

func (d *Details) newSaleBooking(completion Event, earlierRefunds Split) Booking {
	sale := Booking{Version: completion.Version, At: completion.At}
	for _, payment := range d.Payments {
		amount := payment.Amount - earlierRefunds.getMethodAmount(payment.Method)
		sale.Amounts = append(sale.Amounts, MethodAmount{payment.Method, amount})
	}
	for _, discount := range d.Discounts {
		sale.addDiscount(discount.FundedBy, discount.Amount)
	}
	if d.Coupon != nil {
		sale.addDiscount(d.Coupon.FundedBy, d.Coupon.Amount)
	}
	return sale
}

func (d *Details) newRefundBooking(event Event, split Split) Booking {
	refund := Booking{Version: event.Version, At: event.At, IsRefund: true}
	for _, payment := range d.Payments {
		refund.Amounts = append(refund.Amounts, MethodAmount{payment.Method, split.getMethodAmount(payment.Method)})
	}
	return refund
}

func (b *Booking) addDiscount(funder Funder, amount Won) {
	if funder == FundedByShop {
		b.ShopFundedDiscounts += amount
	} else {
		b.PlatformFundedDiscounts += amount
	}
}
