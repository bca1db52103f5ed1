package export

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
	"github.com/jumun/jumun/sharding/ordernum"
)

var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// jsonRow is the APIs' Order with its bookings.
type jsonRow struct {
	api.Order
	// Customer replaces the field of Order, so that it can be omitted.
	Customer api.Customer  `json:"customer,omitzero"`
	Bookings []jsonBooking `json:"bookings"`
}

type jsonBooking struct {
	// Type is "sale" or "refund".
	Type                    string                     `json:"type"`
	Date                    ordernum.Date              `json:"date"`
	Amount                  order.Won                  `json:"amount"`
	ByMethod                map[order.Method]order.Won `json:"by_method"`
	ShopFundedDiscounts     order.Won                  `json:"shop_funded_discounts,omitzero"`
	PlatformFundedDiscounts order.Won                  `json:"platform_funded_discounts,omitzero"`
}

// jsonEncoder encodes each order as one line of JSON.
type jsonEncoder struct {
	zone                 *time.Location
	includesPersonalData bool
}

func (e jsonEncoder) encodeRow(buffer *bytes.Buffer, o *order.Order, bookings []order.Booking) error {
	var row jsonRow
	if orderDocument := document.BuildOrder(o); e.includesPersonalData {
		row.Order = orderview.FullView.ToOrderResponse(&orderDocument)
	} else {
		row.Order = orderview.ToAnonymousOrder(&orderDocument)
	}
	row.Customer = row.Order.Customer
	for _, booking := range bookings {
		row.Bookings = append(row.Bookings, e.toJSONBooking(booking))
	}
	if err := json.MarshalWrite(buffer, &row, jsonOptions); err != nil {
		return err
	}
	return buffer.WriteByte('\n')
}

func (e jsonEncoder) toJSONBooking(booking order.Booking) jsonBooking {
	result := jsonBooking{
		Type: "sale", Date: booking.GetDate(e.zone), Amount: booking.GetAmount(),
		ShopFundedDiscounts: booking.ShopFundedDiscounts, PlatformFundedDiscounts: booking.PlatformFundedDiscounts,
		ByMethod: map[order.Method]order.Won{},
	}
	if booking.IsRefund {
		result.Type = "refund"
	}
	for _, part := range booking.Amounts {
		result.ByMethod[part.Method] += part.Amount
	}
	return result
}
