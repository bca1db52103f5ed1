package order

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

const maxPaymentKeyLength = 200

var gatewayOrderIDPattern = regexp.MustCompile(`^[\w-]{6,64}$`)

// paymentGroups partitions the methods. An order has at most one payment of each group.
var paymentGroups = [][]Method{{Card, BankTransfer}, onDeliveryMethods, {External}, {Points}}

// Normalize rewrites the phone and identity numbers and the times in their canonical form, sets defaults, and leaves
// other text unchanged. It returns a CodeInvalid error that lists the invalid fields.
func (d *Details) Normalize() error {
	var v validator
	if d.ExternalID != "" {
		v.validateID(fieldPath{field: "/external_id"}, d.ExternalID, maxIDLength)
	}
	for _, entry := range validateListLength(&v, fieldPath{field: "/metadata"}, d.Metadata, maxMetadataEntries) {
		entry.validate(&v)
	}
	d.Customer.normalize(&v)
	v.validateID(fieldPath{field: "/shop/id"}, d.Shop.ID, maxIDLength)
	v.validateRequiredText(fieldPath{field: "/shop/name"}, d.Shop.Name, maxNameLength)
	d.Fulfillment.normalize(&v)

	v.addErrorUnless(len(d.Lines) > 0, fieldPath{field: "/lines"}, "must have at least one entry")
	for i, line := range validateListLength(&v, fieldPath{field: "/lines"}, d.Lines, maxLines) {
		line.validate(&v, fieldPath{list: "/lines", index: i})
	}
	for i, fee := range validateListLength(&v, fieldPath{field: "/fees"}, d.Fees, maxFees) {
		validateNamedAmount(&v, fieldPath{list: "/fees", index: i}, fee.Name, fee.Amount)
	}
	for i, discount := range validateListLength(&v, fieldPath{field: "/discounts"}, d.Discounts, maxDiscounts) {
		path := fieldPath{list: "/discounts", index: i}
		validateNamedAmount(&v, path, discount.Name, discount.Amount)
		discount.validate(&v, path, len(d.Lines))
		d.Discounts[i].DiscountScope = discount.withDefaults()
	}
	if d.Coupon != nil {
		d.Coupon.validate(&v, fieldPath{object: "/coupon"}, len(d.Lines))
		v.validateID(fieldPath{field: "/coupon/code"}, d.Coupon.Code, maxIDLength)
		validateRange(&v, fieldPath{field: "/coupon/amount"}, d.Coupon.Amount, 1, maxWon)
	}
	for i, payment := range validateListLength(&v, fieldPath{field: "/payments"}, d.Payments, maxPayments) {
		payment.validate(&v, fieldPath{list: "/payments", index: i}, d.Payments[:i])
	}
	if d.CashReceipt != nil {
		d.CashReceipt.normalize(&v)
	}
	// The totals could overflow unless every amount is within its limits.
	if len(v.fieldErrors) == 0 {
		d.validateTotals(&v)
	}
	return v.getError()
}

func (c *Customer) normalize(v *validator) {
	v.validateID(fieldPath{field: "/customer/id"}, c.ID, maxIDLength)
	c.Phone = formatPhone(c.Phone)
	v.addErrorUnless(c.Phone != "", fieldPath{field: "/customer/phone"},
		"must be a phone number, such as 010-1234-5678 or +14155550100")
	if c.Language != "" {
		validateEnum(v, fieldPath{field: "/customer/language"}, c.Language, Korean, English)
	}
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (e MetadataEntry) validate(v *validator) {
	var keyValidator validator
	keyValidator.validateID(fieldPath{}, e.Key, maxIDLength)
	if len(keyValidator.fieldErrors) > 0 {
		v.addError(fieldPath{field: "/metadata"},
			fmt.Sprintf("has the key %.70q, and a key %s", e.Key, keyValidator.fieldErrors[0].Detail))
		return
	}
	v.validateText(fieldPath{object: "/metadata/", field: pointerEscaper.Replace(e.Key)}, e.Value, maxNoteLength)
}

func validateNamedAmount(v *validator, path fieldPath, name string, amount Won) {
	v.validateRequiredText(path.withField("/name"), name, maxNameLength)
	validateRange(v, path.withField("/amount"), amount, 0, maxWon)
}

func (f *Fulfillment) normalize(v *validator) {
	validateEnum(v, fieldPath{field: "/fulfillment/type"}, f.Type, Delivery, Pickup)
	f.validateDestination(v)
	validateRange(v, fieldPath{field: "/fulfillment/fee"}, f.Fee, 0, maxWon)
	f.normalizeSchedule(v)
}

// validateDestination validates the fields that Revise can change.
func (f *Fulfillment) validateDestination(v *validator) {
	addressPath := fieldPath{field: "/fulfillment/address"}
	if f.Type == Delivery {
		v.validateRequiredText(addressPath, f.Address, maxNameLength)
	} else {
		v.validateText(addressPath, f.Address, maxNameLength)
	}
	v.validateText(fieldPath{field: "/fulfillment/note"}, f.Note, maxNoteLength)
	if f.Location != nil {
		v.addErrorUnless(math.Abs(f.Location.Latitude) <= 90, fieldPath{field: "/fulfillment/location/latitude"},
			"must be a number from -90 to 90")
		v.addErrorUnless(math.Abs(f.Location.Longitude) <= 180, fieldPath{field: "/fulfillment/location/longitude"},
			"must be a number from -180 to 180")
	}
}

func (l Line) validate(v *validator, path fieldPath) {
	previousErrorCount := len(v.fieldErrors)
	v.validateID(path.withField("/menu_id"), l.MenuID, maxIDLength)
	v.validateRequiredText(path.withField("/name"), l.Name, maxNameLength)
	validateRange(v, path.withField("/unit_price"), l.UnitPrice, 0, maxWon)
	validateRange(v, path.withField("/quantity"), l.Quantity, 1, maxQuantity)
	v.validateText(path.withField("/note"), l.Note, maxNoteLength)
	for i, option := range validateListLength(v, path.withField("/options"), l.Options, maxOptions) {
		optionPath := path
		optionPath.innerList, optionPath.innerIndex = "/options", i
		option.validate(v, optionPath)
	}
	if price := l.GetPriceWithOptions(); price < 0 && len(v.fieldErrors) == previousErrorCount {
		v.addError(path.withField("/options"),
			fmt.Sprintf("bring the unit price of %d won to %d, and it must stay at 0 or more", l.UnitPrice, price))
	}
}

func (o Option) validate(v *validator, path fieldPath) {
	v.validateID(path.withField("/id"), o.ID, maxIDLength)
	v.validateRequiredText(path.withField("/name"), o.Name, maxNameLength)
	validateRange(v, path.withField("/price"), o.Price, -maxWon, maxWon)
	v.validateText(path.withField("/group"), o.Group, maxNameLength)
	validateRange(v, path.withField("/quantity"), cmp.Or(o.Quantity, 1), 1, maxQuantity)
}

func (p Payment) validate(v *validator, path fieldPath, previousPayments []Payment) {
	validateEnum(v, path.withField("/method"), p.Method, Methods...)
	validateRange(v, path.withField("/amount"), p.Amount, 1, maxWon)
	for _, group := range paymentGroups {
		isInGroup := func(other Payment) bool { return slices.Contains(group, other.Method) }
		v.addErrorUnless(!isInGroup(p) || !slices.ContainsFunc(previousPayments, isInGroup), path.withField("/method"),
			"repeats a kind of payment: an order takes one each of gateway, on delivery, external and points")
	}
	keyPath, orderIDPath := path.withField("/payment_key"), path.withField("/gateway_order_id")
	if p.Method != Card && p.Method != BankTransfer {
		v.addErrorUnless(p.Key == "", keyPath, "belongs only to card and bank_transfer")
		v.addErrorUnless(p.GatewayOrderID == "", orderIDPath, "belongs only to card and bank_transfer")
		return
	}
	v.validateID(keyPath, p.Key, maxPaymentKeyLength)
	v.addErrorUnless(p.GatewayOrderID == "" || gatewayOrderIDPattern.MatchString(p.GatewayOrderID), orderIDPath,
		"must be 6 to 64 letters, digits, hyphens or underscores, as the gateway demands")
}

func (d *Details) validateTotals(v *validator) {
	if grossAmount := d.getGrossAmount(); grossAmount > maxWon {
		v.addError(fieldPath{field: "/lines"},
			fmt.Sprintf("come to %d won with the fees, and the limit is %d", grossAmount, maxWon))
		return
	}
	d.validateDiscountAmounts(v)
	if len(v.fieldErrors) == 0 && d.SumPayments() != d.GetTotal() {
		v.addError(fieldPath{field: "/payments"},
			fmt.Sprintf("add up to %d won, and the total is %d", d.SumPayments(), d.GetTotal()))
	}
}
