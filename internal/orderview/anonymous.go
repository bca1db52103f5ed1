package orderview

import (
	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// ToAnonymousOrder returns o without personal data: the most restricted View, less its masks, the customer's id, and
// all actor ids and notes. It adds the gateway's ids, which an erasure also keeps.
func ToAnonymousOrder(o *document.Order) api.Order {
	response := View{}.ToOrderResponse(o)
	response.Customer = api.Customer{}
	response.Fulfillment.Address, response.Fulfillment.Note = "", ""
	for i, payment := range o.Payments {
		response.Payments[i] = FullView.toPayment(payment, i)
	}
	for i := range response.Lines {
		response.Lines[i].Note = ""
	}
	for i := range response.Refunds {
		response.Refunds[i].Note = ""
	}
	for i := range response.Timeline {
		response.Timeline[i].Actor.ID = ""
	}
	if response.Cancellation != nil {
		response.Cancellation.Note = ""
	}
	if response.CashReceipt != nil {
		response.CashReceipt.Identity.Number = ""
	}
	return response
}
