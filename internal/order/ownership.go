package order

import "cmp"

// Ownership indicates whether a charge that a look-up found belongs to an order. Two orders can reference one payment.
type Ownership int

// The results of DecideOwnership.
const (
	// OwnershipUndecided means that another order may still record the charge.
	OwnershipUndecided Ownership = iota
	// OwnedByThisOrder means that no other order has recorded the charge, or can.
	OwnedByThisOrder
	// OwnedByOtherOrder means that another order has recorded the charge, or will.
	OwnedByOtherOrder
)

// DecideOwnership decides who owns the charge of o's payment. o must have a pending confirmation, and
// candidates must be the orders with the same payment key, read after the gateway reported the charge.
//
// An order takes the charge only if no other has a pending confirmation, so two never both take it. To end a
// tie, it yields to an order with a lower number that has seen the charge too, and so cannot be declined.
func (o *Order) DecideOwnership(candidates []*Order) Ownership {
	ownership := OwnedByThisOrder
	for _, other := range candidates {
		if other.Number == o.Number {
			continue
		}
		request, _ := other.FindPendingRequest(ProviderPayments)
		if other.Saga.Charged > 0 || request.HasConflict && other.Number < o.Number {
			return OwnedByOtherOrder
		}
		if request.Kind == ConfirmPayment {
			ownership = OwnershipUndecided
		}
	}
	return ownership
}

// GetGatewayOrderID returns the order id under which the gateway stores the order's payment.
func (o *Order) GetGatewayOrderID() string {
	return cmp.Or(o.GetGatewayPayment().GatewayOrderID, o.Number.String())
}
