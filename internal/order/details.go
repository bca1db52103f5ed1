package order

import (
	"slices"
	"time"
)

// Won is an amount of money.
type Won int64

// Details are the contents of an order, as the checkout submitted them. Only Order.Revise and Order.Erase change them,
// and only their personal data.
type Details struct {
	// ExternalID is the caller's own id of the order.
	ExternalID string
	// Metadata is sorted by key.
	Metadata    []MetadataEntry
	Customer    Customer
	Shop        Shop
	Fulfillment Fulfillment
	// Lines are those that were ordered. Order.ListLines adds the substitutes.
	Lines       []Line
	Fees        []Fee
	Discounts   []Discount
	Coupon      *Coupon
	Payments    []Payment
	CashReceipt *ReceiptRequest
}

// MetadataEntry is a value that the caller stores with an order. It counts as personal data.
type MetadataEntry struct{ Key, Value string }

// Customer is the person who placed an order.
type Customer struct {
	ID    string
	Phone string
	// Language is the language of the customer's notifications. Empty means Korean.
	Language Language
}

// Language is an ISO 639-1 language code.
type Language string

// The languages.
const (
	Korean  Language = "ko"
	English Language = "en"
)

// Shop is the business that prepares an order.
type Shop struct {
	ID   string
	Name string
	// IssuesReceipts means that the shop itself reports the cash that is collected on delivery.
	IssuesReceipts bool
}

// Fulfillment holds the delivery or pickup details of an order.
type Fulfillment struct {
	Type    FulfillmentType
	Address string
	Note    string
	Fee     Won
	// Location is nil if the address has no coordinates.
	Location *Location
	// ScheduledFor is when the customer expects the order, and ReleaseAt when its shop receives it. Both are zero
	// unless the order is scheduled.
	ScheduledFor, ReleaseAt time.Time
}

// Location is a pair of WGS 84 coordinates, in degrees.
type Location struct{ Latitude, Longitude float64 }

// FulfillmentType is Delivery or Pickup.
type FulfillmentType string

// The types of fulfillment.
const (
	Delivery FulfillmentType = "delivery"
	Pickup   FulfillmentType = "pickup"
)

// Line is a menu item, as it was named and priced when ordered. A substitute is stored in its event's payload, without
// its note.
type Line struct {
	MenuID    string   `json:"menu_id"`
	Name      string   `json:"name"`
	UnitPrice Won      `json:"unit_price"`
	Quantity  int      `json:"quantity"`
	Options   []Option `json:"options,omitempty"`
	IsTaxFree bool     `json:"tax_free,omitzero"`
	Note      string   `json:"-"`
}

// Option is a choice that applies to each unit of its line. Its price may be negative.
type Option struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Price Won    `json:"price"`
	Group string `json:"group,omitzero"`
	// Quantity is zero if the caller gave none, which counts as one.
	Quantity int `json:"quantity,omitzero"`
}

// Fee is a charge other than the delivery fee, such as for packaging.
type Fee struct {
	Name      string
	Amount    Won
	IsTaxFree bool
}

// Payment is one part of the total.
type Payment struct {
	Method Method
	Amount Won
	// Key is the gateway's id of a payment that the customer has authorised.
	Key string
	// GatewayOrderID is the order id of that authorisation. Empty means the order's number.
	GatewayOrderID string
}

// Method is a payment method.
type Method string

// The methods. An order has at most one through the gateway, one on delivery, one external, and points.
const (
	Card           Method = "card"
	BankTransfer   Method = "bank_transfer"
	CashOnDelivery Method = "cash_on_delivery"
	CardOnDelivery Method = "card_on_delivery"
	Points         Method = "points"
	// External is a payment that was made elsewhere, and that no provider can return.
	External Method = "external"
)

// Methods lists every payment method.
var Methods = []Method{Card, BankTransfer, CashOnDelivery, CardOnDelivery, Points, External}

var onDeliveryMethods = []Method{CashOnDelivery, CardOnDelivery}

// IsOnDelivery reports whether a payment with method m is collected on delivery.
func (m Method) IsOnDelivery() bool { return slices.Contains(onDeliveryMethods, m) }

// GetPriceWithOptions returns the price of one unit, including its options.
func (l Line) GetPriceWithOptions() Won {
	price := l.UnitPrice
	for _, option := range l.Options {
		price += option.Price * Won(max(option.Quantity, 1))
	}
	return price
}

// getPrice returns the price of all units, before discounts.
func (l Line) getPrice() Won { return l.GetPriceWithOptions() * Won(l.Quantity) }

// GetSubtotal returns the price of the ordered lines, without fees and discounts.
func (d *Details) GetSubtotal() (subtotal Won) {
	for _, line := range d.Lines {
		subtotal += line.getPrice()
	}
	return subtotal
}

// getGrossAmount returns the price of the lines and of all fees, before discounts.
func (d *Details) getGrossAmount() Won {
	amount := d.GetSubtotal() + d.Fulfillment.Fee
	for _, fee := range d.Fees {
		amount += fee.Amount
	}
	return amount
}

// GetTotal returns the price of the lines and of all fees, less the discounts and the coupon. The payments must sum
// to it.
func (d *Details) GetTotal() Won {
	total := d.getGrossAmount()
	for _, discount := range d.Discounts {
		total -= discount.Amount
	}
	if d.Coupon != nil {
		total -= d.Coupon.Amount
	}
	return total
}

// SumPayments returns the sum of the payment amounts.
func (d *Details) SumPayments() (total Won) {
	for _, payment := range d.Payments {
		total += payment.Amount
	}
	return total
}

// GetGatewayPayment returns the payment by card or bank transfer, or the zero Payment.
func (d *Details) GetGatewayPayment() Payment { return d.findPayment(Card, BankTransfer) }

// GetOnDeliveryPayment returns the payment that is collected on delivery, or the zero Payment.
func (d *Details) GetOnDeliveryPayment() Payment { return d.findPayment(onDeliveryMethods...) }

// GetPointsAmount returns the amount paid in points.
func (d *Details) GetPointsAmount() Won { return d.findPayment(Points).Amount }

func (d *Details) getExternalAmount() Won { return d.findPayment(External).Amount }

func (d *Details) findPayment(methods ...Method) Payment {
	for _, payment := range d.Payments {
		if slices.Contains(methods, payment.Method) {
			return payment
		}
	}
	return Payment{}
}

func (d *Details) usesBenefits() bool { return d.Coupon != nil || d.GetPointsAmount() > 0 }
