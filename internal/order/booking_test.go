package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

func TestListBookings_DatesSaleAndLaterRefundSeparately(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{16_000}, newPayment(order.Card, 6000), newPayment(order.CashOnDelivery, 4000))
	byShop := order.DiscountScope{FundedBy: order.FundedByShop}
	details.Discounts = []order.Discount{{Name: "a", Amount: 1000, DiscountScope: byShop}, {Name: "b", Amount: 2000}}
	details.Coupon = &order.Coupon{Code: "C", Amount: 3000, DiscountScope: byShop}
	o := createAcceptedOrder(t, details)
	recordRefund(t, o, "early", order.RefundRequest{Amount: 500})
	require.Empty(t, o.ListBookings())

	require.NoError(t, o.Complete(shopCommand, policy))
	completedVersion := o.Version
	midnightCommand := order.CommandContext{Actor: supportCommand.Actor, At: startTime.Add(12 * time.Hour)}
	require.NoError(t, o.Cancel(midnightCommand, cancelRequest, policy))

	amounts := []order.MethodAmount{{Method: order.Card, Amount: 5500}, {Method: order.CashOnDelivery, Amount: 4000}}
	bookings := o.ListBookings()
	require.Equal(t, []order.Booking{
		{
			Version: completedVersion, At: startTime, Amounts: amounts,
			ShopFundedDiscounts: 4000, PlatformFundedDiscounts: 2000,
		},
		{Version: o.Version, At: midnightCommand.At, IsRefund: true, Amounts: amounts},
	}, bookings)
	seoul := time.FixedZone("KST", 9*60*60)
	require.Equal(t, bookings[0].GetDate(seoul).AddDays(1), bookings[1].GetDate(seoul))
	require.Equal(t, bookings[0].GetDate(time.UTC), bookings[1].GetDate(time.UTC))
}

func TestListBookings_SumToBalanceAndNeverChangeInRandomLifecycles(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		o := createAcceptedOrder(t, drawDetails(t))
		s := &simulation{o: o}
		s.recordEntries(outbox.ListNewEntries(nil, o, policy))
		for step := range rapid.IntRange(0, 40).Draw(t, "step count") {
			s.runRandomAction(t, step)
		}
		require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))

		finalBookings := o.ListBookings()
		for version := 1; version <= o.Version; version++ {
			past, err := o.GetAtVersion(version)
			require.NoError(t, err)
			bookings := past.ListBookings()
			require.Equal(t, past.HasEvent(order.EventCompleted), len(bookings) > 0)
			if len(bookings) > 0 {
				require.Equal(t, finalBookings[:len(bookings)], bookings)
				requireBookingsMatchBalance(t, past, bookings)
			}
		}
	})
}

func requireBookingsMatchBalance(t require.TestingT, o *order.Order, bookings []order.Booking) {
	var net order.Won
	netByMethod := map[order.Method]order.Won{}
	for i, booking := range bookings {
		require.Equal(t, i > 0, booking.IsRefund)
		sign := order.Won(1)
		if booking.IsRefund {
			sign = -1
		}
		net += sign * booking.GetAmount()
		for _, part := range booking.Amounts {
			require.GreaterOrEqual(t, part.Amount, order.Won(0))
			netByMethod[part.Method] += sign * part.Amount
		}
	}
	require.Equal(t, o.GetBalance(), net)
	refunded, gateway, onDelivery := o.SumRefunds(), o.GetGatewayPayment(), o.GetOnDeliveryPayment()
	require.Equal(t, gateway.Amount-refunded.Gateway, netByMethod[gateway.Method])
	require.Equal(t, onDelivery.Amount-refunded.OnDelivery, netByMethod[onDelivery.Method])
	require.Equal(t, o.GetPointsAmount()-refunded.Points, netByMethod[order.Points])

	grossAmount := o.GetSubtotal() + o.Fulfillment.Fee
	for _, fee := range o.Fees {
		grossAmount += fee.Amount
	}
	require.Equal(t, grossAmount-o.GetTotal(), bookings[0].ShopFundedDiscounts+bookings[0].PlatformFundedDiscounts)
}
