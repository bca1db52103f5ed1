// Package document defines the denormalized form of an order: its details and everything that is derived from its
// events, for no particular role. MongoDB stores it, and package orderview builds every response from it.
//
// Field names and their order are a stored format, which the audit compares byte by byte.
package document

import (
	"time"

	"github.com/jumun/jumun/internal/order"
)

// Order is one version of an order.
type Order struct {
	Cancellation        *Termination         `bson:"cancellation,omitempty"`
	CancellationRequest *CancellationRequest `bson:"cancellation_request,omitempty"`
	CashReceipt         *CashReceipt         `bson:"cash_receipt,omitempty"`
	Coupon              *Coupon              `bson:"coupon,omitempty"`
	CourierID           string               `bson:"courier_id,omitempty"`
	CreatedAt           time.Time            `bson:"created_at"`
	Customer            Customer             `bson:"customer"`
	DeliveryFailure     *Termination         `bson:"delivery_failure,omitempty"`
	Discounts           []Discount           `bson:"discounts,omitempty"`
	ErasedAt            time.Time            `bson:"erased_at,omitempty"`
	ExternalID          string               `bson:"external_id,omitempty"`
	Failure             *Termination         `bson:"failure,omitempty"`
	Fees                []Fee                `bson:"fees,omitempty"`
	Fulfillment         Fulfillment          `bson:"fulfillment"`
	Lines               []Line               `bson:"lines"`
	Metadata            []MetadataEntry      `bson:"metadata,omitempty"`
	Number              string               `bson:"number"`
	Payments            []Payment            `bson:"payments"`
	PrepMinutes         int                  `bson:"prep_minutes,omitempty"`
	Prepaid             *Prepaid             `bson:"prepaid,omitempty"`
	Refunded            order.Won            `bson:"refunded"`
	Refunds             []Refund             `bson:"refunds"`
	Shop                Shop                 `bson:"shop"`
	Status              order.Status         `bson:"status"`
	Substitutions       []Substitution       `bson:"substitutions,omitempty"`
	Timeline            []Event              `bson:"timeline"`
	Total               order.Won            `bson:"total"`
	UpdatedAt           time.Time            `bson:"updated_at"`
	Version             int                  `bson:"version"`
}

// Customer is the stored form of order.Customer.
type Customer struct {
	ID       string         `bson:"id"`
	Phone    string         `bson:"phone"`
	Language order.Language `bson:"language,omitempty"`
}

// Shop is the stored form of order.Shop.
type Shop struct {
	ID             string `bson:"id"`
	Name           string `bson:"name"`
	IssuesReceipts bool   `bson:"issues_receipts,omitempty"`
}

// MetadataEntry is the stored form of order.MetadataEntry.
type MetadataEntry struct {
	Key   string `bson:"key"`
	Value string `bson:"value"`
}

// Fulfillment is the stored form of order.Fulfillment.
type Fulfillment struct {
	Type         order.FulfillmentType `bson:"type"`
	Address      string                `bson:"address,omitempty"`
	Note         string                `bson:"note,omitempty"`
	Fee          order.Won             `bson:"fee"`
	Location     *Location             `bson:"location,omitempty"`
	ScheduledFor time.Time             `bson:"scheduled_for,omitempty"`
	ReleaseAt    time.Time             `bson:"release_at,omitempty"`
}

// Location is the stored form of order.Location.
type Location struct {
	Latitude  float64 `bson:"latitude"`
	Longitude float64 `bson:"longitude"`
}

// Line is the stored form of order.Line.
type Line struct {
	MenuID    string    `bson:"menu_id"`
	Name      string    `bson:"name"`
	UnitPrice order.Won `bson:"unit_price"`
	Quantity  int       `bson:"quantity"`
	Options   []Option  `bson:"options"`
	IsTaxFree bool      `bson:"tax_free,omitempty"`
	Note      string    `bson:"note,omitempty"`
}

// Substitution means that the event at Version replaced units with the line at SubstituteIndex.
type Substitution struct {
	Version         int          `bson:"version"`
	Replaced        RefundedLine `bson:"replaced"`
	SubstituteIndex int          `bson:"substitute_index"`
}

// CancellationRequest is a customer's request to cancel an accepted order.
type CancellationRequest struct {
	Status      order.CancellationRequestStatus `bson:"status"`
	Reason      order.Reason                    `bson:"reason"`
	RequestedAt time.Time                       `bson:"requested_at"`
}

// Option is the stored form of order.Option.
type Option struct {
	ID       string    `bson:"id"`
	Name     string    `bson:"name"`
	Price    order.Won `bson:"price"`
	Group    string    `bson:"group,omitempty"`
	Quantity int       `bson:"quantity,omitempty"`
}

// Termination describes a failure, a failed delivery or a cancellation. Message is Reason as a sentence in the
// customer's language.
type Termination struct {
	Message string       `bson:"message"`
	Note    string       `bson:"note,omitempty"`
	Reason  order.Reason `bson:"reason"`
}

// Event is an entry of the timeline. Code is a provider's error code.
type Event struct {
	Actor   Actor           `bson:"actor"`
	Amount  order.Won       `bson:"amount,omitempty"`
	At      time.Time       `bson:"at"`
	Code    string          `bson:"code,omitempty"`
	Reason  order.Reason    `bson:"reason,omitempty"`
	Type    order.EventType `bson:"type"`
	Version int             `bson:"version"`
}

// Actor is the stored form of order.Actor.
type Actor struct {
	Role order.Role `bson:"role"`
	ID   string     `bson:"id,omitempty"`
}
