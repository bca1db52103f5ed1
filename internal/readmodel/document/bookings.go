package document

import (
	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
)

// ListBookings returns the result of order.Order.ListBookings for the order that o was built from. It restores only
// the details and the event payloads that bookings depend on.
func (o *Order) ListBookings() []order.Booking {
	var source order.Order
	source.Payments = lo.Map(o.Payments, func(payment Payment, _ int) order.Payment { return order.Payment(payment) })
	source.Discounts = lo.Map(o.Discounts, func(discount Discount, _ int) order.Discount {
		return order.Discount{Amount: discount.Amount, DiscountScope: order.DiscountScope(discount.Scope)}
	})
	if o.Coupon != nil {
		source.Coupon = &order.Coupon{Amount: o.Coupon.Amount, DiscountScope: order.DiscountScope(o.Coupon.Scope)}
	}
	refundsByVersion := lo.KeyBy(o.Refunds, func(refund Refund) int { return refund.Version })
	for _, entry := range o.Timeline {
		event := order.Event{Version: entry.Version, Type: entry.Type, At: entry.At}
		if refund, hasRefund := refundsByVersion[entry.Version]; hasRefund {
			event.Payload = order.RefundedPayload{Refund: order.Refund{Split: order.Split(refund.Split)}}
		}
		source.History = append(source.History, event)
	}
	return source.ListBookings()
}
