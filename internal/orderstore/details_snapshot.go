package orderstore

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jumun/jumun/internal/order"
)

// The values of orders.snapshot_version.
const (
	// noSnapshot marks an order that is older than the snapshot. It is loaded from the normalised tables.
	noSnapshot = 0
	// snapshotVersion is the schema version of detailsSnapshot.
	snapshotVersion = 1
)

// detailsSnapshot is the stored format of orders.snapshot: a copy of the rows that insertDetailRows writes. It must
// hold no personal data, so that an erasure never has to rewrite it.
type detailsSnapshot struct {
	Lines     []snapshotLine     `json:"lines"`
	Payments  []snapshotPayment  `json:"payments"`
	Fees      []snapshotFee      `json:"fees,omitzero"`
	Discounts []snapshotDiscount `json:"discounts,omitzero"`
}

type snapshotLine struct {
	MenuID    string           `json:"id"`
	Name      string           `json:"name"`
	UnitPrice order.Won        `json:"price"`
	Quantity  int              `json:"quantity"`
	Options   []snapshotOption `json:"options,omitzero"`
	IsTaxFree bool             `json:"tax_free,omitzero"`
}

type snapshotOption struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Price    order.Won `json:"price"`
	Group    string    `json:"group,omitzero"`
	Quantity int       `json:"quantity,omitzero"`
}

type snapshotPayment struct {
	Method         order.Method `json:"method"`
	Amount         order.Won    `json:"amount"`
	Key            string       `json:"key,omitzero"`
	GatewayOrderID string       `json:"gateway_order_id,omitzero"`
}

type snapshotFee struct {
	Name      string    `json:"name"`
	Amount    order.Won `json:"amount"`
	IsTaxFree bool      `json:"tax_free,omitzero"`
}

type snapshotDiscount struct {
	Name   string      `json:"name"`
	Amount order.Won   `json:"amount"`
	Scope  storedScope `json:"scope"`
}

// storedScope is the stored format of an order.DiscountScope, also in orders.coupon_scope.
type storedScope struct {
	FundedBy  order.Funder         `json:"funded_by,omitzero"`
	Target    order.DiscountTarget `json:"target,omitzero"`
	LineIndex *int                 `json:"line_index,omitzero"`
}

func newDetailsSnapshot(details *order.Details) detailsSnapshot {
	return detailsSnapshot{
		Lines: mapSlice(details.Lines, func(line order.Line) snapshotLine {
			options := mapSlice(line.Options, func(o order.Option) snapshotOption { return snapshotOption(o) })
			return snapshotLine{
				MenuID: line.MenuID, Name: line.Name, UnitPrice: line.UnitPrice, Quantity: line.Quantity,
				Options: options, IsTaxFree: line.IsTaxFree,
			}
		}),
		Payments: mapSlice(details.Payments, func(p order.Payment) snapshotPayment { return snapshotPayment(p) }),
		Fees:     mapSlice(details.Fees, func(fee order.Fee) snapshotFee { return snapshotFee(fee) }),
		Discounts: mapSlice(details.Discounts, func(discount order.Discount) snapshotDiscount {
			return snapshotDiscount{discount.Name, discount.Amount, storedScope(discount.DiscountScope)}
		}),
	}
}

// decodeSnapshot parses data of a schema version. It returns order.ErrUnsupportedSchema for an unknown version.
func decodeSnapshot(version int, data []byte) (detailsSnapshot, error) {
	var snapshot detailsSnapshot
	if version != snapshotVersion {
		return snapshot, fmt.Errorf("%w version %d for the details snapshot: this release reads version %d",
			order.ErrUnsupportedSchema, version, snapshotVersion)
	}
	if err := json.Unmarshal(data, &snapshot); err != nil {
		return snapshot, fmt.Errorf("decode the details snapshot: %w", err)
	}
	return snapshot, nil
}

func (s *detailsSnapshot) encode() []byte {
	data, err := json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("encode the details snapshot: %v", err)) // It has no field that can fail.
	}
	return data
}

// copyTo sets the lines, payments, fees and discounts of details.
func (s *detailsSnapshot) copyTo(details *order.Details) {
	details.Lines = mapSlice(s.Lines, func(line snapshotLine) order.Line {
		options := mapSlice(line.Options, func(option snapshotOption) order.Option { return order.Option(option) })
		return order.Line{
			MenuID: line.MenuID, Name: line.Name, UnitPrice: line.UnitPrice, Quantity: line.Quantity,
			Options: options, IsTaxFree: line.IsTaxFree,
		}
	})
	details.Payments = mapSlice(s.Payments, func(p snapshotPayment) order.Payment { return order.Payment(p) })
	details.Fees = mapSlice(s.Fees, func(fee snapshotFee) order.Fee { return order.Fee(fee) })
	details.Discounts = mapSlice(s.Discounts, func(d snapshotDiscount) order.Discount {
		return order.Discount{Name: d.Name, Amount: d.Amount, DiscountScope: order.DiscountScope(d.Scope)}
	})
}

func (s *detailsSnapshot) isEqual(other *detailsSnapshot) bool {
	return bytes.Equal(s.encode(), other.encode())
}

// mapSlice returns the result of convert for each element of items, or nil if there are none.
func mapSlice[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
