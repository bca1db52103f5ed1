package orderview

import (
	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// ToProgress returns the response for a dispatcher, or for a courier that may not read the order.
func ToProgress(o *document.Order) orderapi.Progress {
	return orderapi.Progress{Number: o.Number, Status: api.Status(o.Status), Version: o.Version}
}

// ToCourierProgress returns the response for the assigned courier of an open order.
func ToCourierProgress(o *document.Order) orderapi.Progress {
	progress := ToProgress(o)
	progress.Customer = &orderapi.Recipient{Phone: o.Customer.Phone}
	progress.Fulfillment = &orderapi.Destination{
		Address: new(o.Fulfillment.Address), Note: lo.EmptyableToPtr(o.Fulfillment.Note),
		Location: (*api.Location)(o.Fulfillment.Location),
	}
	progress.AmountDue, progress.PickupCode = new(computeAmountDue(o)), new(getPickupCode(o))
	return progress
}
