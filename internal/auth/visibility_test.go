package auth

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

func TestVisibility_DeniesNonOwnersAndUnlistedRoles(t *testing.T) {
	t.Parallel()
	type permissions struct{ viewUnplaced, viewPlaced, listCustomer, listShop bool }
	all := permissions{true, true, true, true}
	details := order.Details{Customer: order.Customer{ID: "c-1"}, Shop: order.Shop{ID: "s-1"}}
	pendingOrder := &order.Order{
		Details: details, History: []order.Event{{Type: order.EventSubmitted}},
	}
	failedOrder := &order.Order{
		Details: details, History: []order.Event{{Type: order.EventFailed}},
	}
	placedOrder := &order.Order{
		Details: details, History: []order.Event{{Type: order.EventPlaced}},
	}
	for viewer, expected := range map[order.Actor]permissions{
		{Role: customer, ID: "c-1"}: {viewUnplaced: true, viewPlaced: true, listCustomer: true},
		{Role: shop, ID: "s-1"}:     {viewPlaced: true, listShop: true},
		{Role: customer, ID: "s-1"}: {},
		{Role: shop, ID: "c-1"}:     {},
		{Role: shop, ID: "S-1"}:     {},
		{Role: checkout}:            all,
		{Role: delivery}:            all,
		{Role: reader}:              all,
		{Role: support}:             all,
		{Role: "admin", ID: "c-1"}:  {},
		order.System:                {},
		{}:                          {},
	} {
		require.Equal(t, expected, permissions{
			viewUnplaced: CanViewOrder(viewer, failedOrder),
			viewPlaced:   CanViewOrder(viewer, placedOrder),
			listCustomer: CanList(viewer, order.Actor{Role: customer, ID: "c-1"}),
			listShop:     CanList(viewer, order.Actor{Role: shop, ID: "s-1"}),
		}, "%v", viewer)
		require.Equal(t, expected.viewUnplaced, CanViewOrder(viewer, pendingOrder), "%v", viewer)
	}
}
