package orderview

import (
	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// ToOrderSummary returns the order's entry in a history page. MongoDB stores it as JSON for every role, so it may
// hold only fields of the most restricted View.
func ToOrderSummary(o *document.Order) internalapi.OrderSummary {
	summary := internalapi.OrderSummary{
		Number:    o.Number,
		Status:    api.Status(o.Status),
		Version:   o.Version,
		Total:     api.Won(o.Total),
		Refunded:  api.Won(o.Refunded),
		CreatedAt: o.CreatedAt.UTC(),
		UpdatedAt: o.UpdatedAt.UTC(),
		Shop:      toShop(o.Shop),
		Lines:     lo.Map(o.Lines, toSummaryLine),

		Substitutions: lo.Map(o.Substitutions, toSubstitution),
	}
	summary.Customer.ID = o.Customer.ID
	summary.Fulfillment.Type = api.FulfillmentType(o.Fulfillment.Type)
	summary.Fulfillment.ScheduledFor = lo.EmptyableToPtr(o.Fulfillment.ScheduledFor)
	return summary
}

// toSummaryLine omits the note, so that an entry does not show a mask to roles that may read it.
func toSummaryLine(line document.Line, index int) api.Line {
	line.Note = ""
	return View{}.toLine(line, index)
}
