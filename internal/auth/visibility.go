package auth

import (
	"slices"

	"github.com/jumun/jumun/internal/order"
)

// platformRoles may access any order through their actions. Customers and shops may access only their own.
var platformRoles = []order.Role{checkout, delivery, dispatcher, reader, support}

// CanView reports whether viewer may know that an order of customerID and shopID exists. A shop may know it only if
// the order was ever placed.
func CanView(viewer order.Actor, customerID, shopID string, wasPlaced bool) bool {
	switch viewer.Role {
	case customer:
		return viewer.ID == customerID
	case shop:
		return viewer.ID == shopID && wasPlaced
	default:
		return slices.Contains(platformRoles, viewer.Role)
	}
}

// CanViewOrder is CanView for o, except that the delivery role sees neither a pickup order nor one that is assigned to
// another courier.
func CanViewOrder(viewer order.Actor, o *order.Order) bool {
	hasOtherCourier := o.CourierID != "" && o.CourierID != viewer.ID
	if viewer.Role == delivery && (o.Fulfillment.Type == order.Pickup || hasOtherCourier) {
		return false
	}
	return CanView(viewer, o.Customer.ID, o.Shop.ID, o.HasEvent(order.EventPlaced))
}

// IsActiveCourier reports whether viewer is the assigned courier of o, and o is open.
func IsActiveCourier(viewer order.Actor, o *order.Order) bool {
	return viewer.Role == delivery && viewer.ID == o.CourierID && !o.Status.HasEnded()
}

// CanList reports whether viewer may list the orders of owner, which is a customer or a shop.
func CanList(viewer, owner order.Actor) bool {
	return viewer == owner || slices.Contains(platformRoles, viewer.Role)
}
