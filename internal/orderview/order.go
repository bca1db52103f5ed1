package orderview

import (
	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
	"github.com/jumun/jumun/sharding/ordernum"
)

// ToOrderResponse returns the response for a single order.
func (v View) ToOrderResponse(o *document.Order) api.Order {
	return api.Order{
		Number:       o.Number,
		Status:       api.Status(o.Status),
		Version:      o.Version,
		Total:        api.Won(o.Total),
		Refunded:     api.Won(o.Refunded),
		AmountDue:    computeAmountDue(o),
		PickupCode:   getPickupCode(o),
		CreatedAt:    o.CreatedAt,
		UpdatedAt:    o.UpdatedAt,
		ErasedAt:     lo.EmptyableToPtr(o.ErasedAt),
		ExternalID:   o.ExternalID,
		Metadata:     v.toMetadata(o.Metadata),
		Customer:     v.toCustomer(o.Customer),
		Shop:         toShop(o.Shop),
		Fulfillment:  v.toFulfillment(o.Fulfillment),
		Lines:        lo.Map(o.Lines, v.toLine),
		Fees:         lo.Map(o.Fees, toFee),
		Discounts:    lo.Map(o.Discounts, toDiscount),
		Coupon:       toCoupon(o.Coupon),
		Payments:     lo.Map(o.Payments, v.toPayment),
		PrepMinutes:  lo.EmptyableToPtr(o.PrepMinutes),
		CourierID:    lo.Ternary(v.showsCourier, o.CourierID, ""),
		Prepaid:      toPrepaid(o.Prepaid),
		Refunds:      v.toRefunds(o),
		CashReceipt:  v.toCashReceipt(o.CashReceipt),
		Timeline:     lo.Map(o.Timeline, v.toEvent),
		Failure:      v.toTermination(o, o.Failure),
		Cancellation: v.toTermination(o, o.Cancellation),

		Substitutions:       lo.Map(o.Substitutions, toSubstitution),
		DeliveryFailure:     v.toTermination(o, o.DeliveryFailure),
		CancellationRequest: toCancellationRequest(o.CancellationRequest),
	}
}

// ToHistoryResponse returns the timeline of o with the operators' notes on its events.
func (v View) ToHistoryResponse(o *document.Order, notes []order.EventNote) []api.Event {
	events := lo.Map(o.Timeline, v.toEvent)
	for _, note := range notes {
		if o.Timeline[note.Version-1].Type == order.EventWorkResolved {
			events[note.Version-1].Note = v.filterInternal(note.Text)
		}
	}
	return events
}

func (v View) toCustomer(customer document.Customer) api.Customer {
	return api.Customer{
		ID: customer.ID, Phone: v.filterContact(customer.Phone), Language: api.Language(customer.Language),
	}
}

func toShop(shop document.Shop) api.Shop {
	return api.Shop{ID: shop.ID, Name: shop.Name, IssuesReceipts: shop.IssuesReceipts}
}

func getPickupCode(o *document.Order) string {
	number, _ := ordernum.Parse(o.Number) // A document is found by its number, so that is valid.
	return order.GetPickupCode(number)
}

func (v View) toMetadata(entries []document.MetadataEntry) api.Metadata {
	if !v.showsInternalFields || len(entries) == 0 {
		return nil
	}
	return lo.SliceToMap(entries, func(entry document.MetadataEntry) (string, string) { return entry.Key, entry.Value })
}

func (v View) toFulfillment(fulfillment document.Fulfillment) api.Fulfillment {
	return api.Fulfillment{
		Type: api.FulfillmentType(fulfillment.Type), Fee: api.Won(fulfillment.Fee),
		Address: v.filterContact(fulfillment.Address), Note: v.filterContact(fulfillment.Note),
		Location:     lo.Ternary(v.showsContact, (*api.Location)(fulfillment.Location), nil),
		ScheduledFor: lo.EmptyableToPtr(fulfillment.ScheduledFor), ReleaseAt: lo.EmptyableToPtr(fulfillment.ReleaseAt),
	}
}

func (v View) toLine(line document.Line, _ int) api.Line {
	return api.Line{
		MenuID: line.MenuID, Name: line.Name, UnitPrice: api.Won(line.UnitPrice), Quantity: line.Quantity,
		TaxFree: line.IsTaxFree, Note: v.filterContact(line.Note),
		Options: lo.Map(line.Options, func(option document.Option, _ int) api.Option {
			response := api.Option{ID: option.ID, Name: option.Name, Price: api.Won(option.Price), Group: option.Group}
			if option.Quantity != 0 {
				response.Quantity = new(option.Quantity)
			}
			return response
		}),
	}
}

func toSubstitution(s document.Substitution, _ int) api.Substitution {
	return api.Substitution{
		Version: s.Version, Index: s.Replaced.Index, Quantity: s.Replaced.Quantity, SubstituteIndex: s.SubstituteIndex,
	}
}

func toCancellationRequest(request *document.CancellationRequest) *api.CancellationRequest {
	if request == nil {
		return nil
	}
	return &api.CancellationRequest{
		Status: api.CancellationRequestStatus(request.Status), Reason: api.Reason(request.Reason),
		RequestedAt: request.RequestedAt, ExpiresAt: request.RequestedAt.Add(order.CancellationRequestTimeout),
	}
}

func (v View) toEvent(event document.Event, _ int) api.Event {
	response := api.Event{
		Version: event.Version, Type: string(event.Type), At: event.At, Code: event.Code,
		Actor: api.Actor{Role: string(event.Actor.Role), ID: v.filterByAuthor(event.Actor.Role, event.Actor.ID)},
	}
	if event.Reason != "" {
		response.Reason = new(api.Reason(event.Reason))
	}
	if event.Amount != 0 {
		response.Amount = new(api.Won(event.Amount))
	}
	return response
}

func (v View) toTermination(o *document.Order, termination *document.Termination) *api.Termination {
	if termination == nil {
		return nil
	}
	cancelled, _ := lo.Find(o.Timeline, func(event document.Event) bool { return event.Type == order.EventCancelled })
	return &api.Termination{
		Reason:  api.Reason(termination.Reason),
		Message: termination.Message,
		Note:    v.filterByAuthor(cancelled.Actor.Role, termination.Note),
	}
}
