package document

import (
	"time"

	"github.com/jumun/jumun/internal/order"
)

// Coupon is the stored form of order.Coupon.
type Coupon struct {
	Code   string        `bson:"code"`
	Amount order.Won     `bson:"amount"`
	Scope  DiscountScope `bson:",inline"`
}

// Discount is the stored form of order.Discount.
type Discount struct {
	Name   string        `bson:"name"`
	Amount order.Won     `bson:"amount"`
	Scope  DiscountScope `bson:",inline"`
}

// DiscountScope is the stored form of order.DiscountScope.
type DiscountScope struct {
	FundedBy  order.Funder         `bson:"funded_by,omitempty"`
	Target    order.DiscountTarget `bson:"target,omitempty"`
	LineIndex *int                 `bson:"line_index,omitempty"`
}

// Fee is the stored form of order.Fee.
type Fee struct {
	Name      string    `bson:"name"`
	Amount    order.Won `bson:"amount"`
	IsTaxFree bool      `bson:"tax_free,omitempty"`
}

// Payment is the stored form of order.Payment.
type Payment struct {
	Method         order.Method `bson:"method"`
	Amount         order.Won    `bson:"amount"`
	Key            string       `bson:"payment_key,omitempty"`
	GatewayOrderID string       `bson:"gateway_order_id,omitempty"`
}

// Prepaid holds the amounts that the gateway and the benefits provider have confirmed.
type Prepaid struct {
	Charged     order.Won `bson:"charged"`
	CouponSpent bool      `bson:"coupon_spent"`
	PointsSpent order.Won `bson:"points_spent"`
	Returned    order.Won `bson:"returned"`
}

// Refund is a refund with its settlement status, and the version, time and reason of the event that granted it.
type Refund struct {
	Amount        order.Won          `bson:"amount"`
	At            time.Time          `bson:"at"`
	CouponShare   order.Won          `bson:"coupon_share"`
	DeliveryFee   bool               `bson:"delivery_fee,omitempty"`
	DiscountShare order.Won          `bson:"discount_share,omitempty"`
	FeeIndexes    []int              `bson:"fees,omitempty"`
	Lines         []RefundedLine     `bson:"lines,omitempty"`
	Note          string             `bson:"note,omitempty"`
	Reason        order.Reason       `bson:"reason"`
	Split         Split              `bson:"split"`
	Status        order.RefundStatus `bson:"status"`
	TaxFree       order.Won          `bson:"tax_free,omitempty"`
	Version       int                `bson:"version"`
}

// RefundedLine is the stored form of order.RefundedLine.
type RefundedLine struct {
	Index    int `bson:"index"`
	Quantity int `bson:"quantity"`
}

// Split is the stored form of order.Split.
type Split struct {
	Gateway    order.Won `bson:"gateway"`
	OnDelivery order.Won `bson:"on_delivery"`
	Points     order.Won `bson:"points"`
	External   order.Won `bson:"external,omitempty"`
}

// CashReceipt is a requested or self-issued cash receipt. Failure is the provider's code for a rejected entry.
type CashReceipt struct {
	Entries    []ReceiptEntry `bson:"entries"`
	Failure    string         `bson:"failure,omitempty"`
	Identity   Identity       `bson:"identity"`
	Purpose    order.Purpose  `bson:"purpose"`
	SelfIssued bool           `bson:"self_issued"`
}

// Identity is the recipient of a cash receipt. Number is masked except for its last four digits.
type Identity struct {
	Kind   order.IdentityKind `bson:"kind"`
	Number string             `bson:"number"`
}

// ReceiptEntry is the issue of a cash receipt or, with negative amounts, a cancellation.
type ReceiptEntry struct {
	Amount  order.Won `bson:"amount"`
	VAT     order.Won `bson:"vat"`
	TaxFree order.Won `bson:"tax_free,omitempty"`
}
