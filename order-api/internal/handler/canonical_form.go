package handler

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/jumun/jumun/internal/order"
)

// encodeCanonicalForm returns the input of a request's fingerprint: normalized details as JSON with a fixed field
// order. Stored fingerprints must keep matching, so never change existing fields, and omit a new one when it is empty.
func encodeCanonicalForm(details *order.Details) []byte {
	form := canonicalForm{output: make([]byte, 0, 1024)}
	form.writeObject("", func() {
		form.writeObject("customer", func() {
			form.writeString("id", details.Customer.ID)
			form.writeString("phone", toCanonicalPhone(details.Customer.Phone))
			form.writeOptionalString("language", string(details.Customer.Language))
		})
		form.writeObject("shop", func() {
			form.writeString("id", details.Shop.ID)
			form.writeString("name", details.Shop.Name)
			form.writeFlag("issues_receipts", details.Shop.IssuesReceipts)
		})
		form.writeObject("fulfillment", func() { form.writeFulfillment(details.Fulfillment) })
		writeObjects(&form, "lines", details.Lines, form.writeLine)
		if coupon := details.Coupon; coupon != nil {
			form.writeObject("coupon", func() {
				form.writeString("code", coupon.Code)
				form.writeInteger("amount", int64(coupon.Amount))
				form.writeScope(coupon.DiscountScope)
			})
		}
		writeObjects(&form, "payments", details.Payments, form.writePayment)
		if receipt := details.CashReceipt; receipt != nil {
			form.writeObject("cash_receipt", func() { form.writeReceiptRequest(receipt) })
		}
		form.writeOptionalString("external_id", details.ExternalID)
		writeOptionalObjects(&form, "metadata", details.Metadata, func(entry order.MetadataEntry) {
			form.writeString("key", entry.Key)
			form.writeString("value", entry.Value)
		})
		writeOptionalObjects(&form, "fees", details.Fees, func(fee order.Fee) {
			form.writeString("name", fee.Name)
			form.writeInteger("amount", int64(fee.Amount))
			form.writeFlag("tax_free", fee.IsTaxFree)
		})
		writeOptionalObjects(&form, "discounts", details.Discounts, func(discount order.Discount) {
			form.writeString("name", discount.Name)
			form.writeInteger("amount", int64(discount.Amount))
			form.writeScope(discount.DiscountScope)
		})
	})
	return form.output
}

// toCanonicalPhone returns a normalized phone number unchanged, except that 0505-123-4567 becomes 050-5123-4567,
// which is the form in stored fingerprints.
func toCanonicalPhone(phone string) string {
	if !strings.HasPrefix(phone, "050") || len(phone) != len("0505-123-4567") {
		return phone
	}
	digits := strings.ReplaceAll(phone, "-", "")
	return digits[:3] + "-" + digits[3:7] + "-" + digits[7:]
}

// canonicalForm appends JSON members to output in the order of the calls.
type canonicalForm struct{ output []byte }

func (f *canonicalForm) writeFulfillment(fulfillment order.Fulfillment) {
	f.writeString("type", string(fulfillment.Type))
	f.writeOptionalString("address", fulfillment.Address)
	f.writeOptionalString("note", fulfillment.Note)
	f.writeInteger("fee", int64(fulfillment.Fee))
	if location := fulfillment.Location; location != nil {
		f.writeString("latitude", strconv.FormatFloat(location.Latitude, 'g', -1, 64))
		f.writeString("longitude", strconv.FormatFloat(location.Longitude, 'g', -1, 64))
	}
	if !fulfillment.ScheduledFor.IsZero() {
		f.writeInteger("scheduled_for", fulfillment.ScheduledFor.UnixMilli())
		f.writeInteger("release_at", fulfillment.ReleaseAt.UnixMilli())
	}
}

// writeScope omits the defaults, so that a retry may spell them out.
func (f *canonicalForm) writeScope(scope order.DiscountScope) {
	if scope.FundedBy != order.FundedByPlatform {
		f.writeOptionalString("funded_by", string(scope.FundedBy))
	}
	if scope.Target != order.TargetOrder {
		f.writeOptionalString("target", string(scope.Target))
	}
	if scope.LineIndex != nil {
		f.writeInteger("line_index", int64(*scope.LineIndex))
	}
}

func (f *canonicalForm) writeLine(line order.Line) {
	f.writeString("menu_id", line.MenuID)
	f.writeString("name", line.Name)
	f.writeInteger("unit_price", int64(line.UnitPrice))
	f.writeInteger("quantity", int64(line.Quantity))
	writeObjects(f, "options", line.Options, func(option order.Option) {
		f.writeString("id", option.ID)
		f.writeString("name", option.Name)
		f.writeInteger("price", int64(option.Price))
		f.writeOptionalString("group", option.Group)
		if option.Quantity != 0 {
			f.writeInteger("quantity", int64(option.Quantity))
		}
	})
	f.writeFlag("tax_free", line.IsTaxFree)
	f.writeOptionalString("note", line.Note)
}

func (f *canonicalForm) writePayment(payment order.Payment) {
	f.writeString("method", string(payment.Method))
	f.writeInteger("amount", int64(payment.Amount))
	f.writeOptionalString("payment_key", payment.Key)
	f.writeOptionalString("gateway_order_id", payment.GatewayOrderID)
}

func (f *canonicalForm) writeReceiptRequest(receipt *order.ReceiptRequest) {
	f.writeString("purpose", string(receipt.Purpose))
	f.writeObject("identity", func() {
		f.writeString("kind", string(receipt.Identity.Kind))
		f.writeString("number", receipt.Identity.Number)
	})
}

// writeName starts a member, or an array element if name is empty.
func (f *canonicalForm) writeName(name string) {
	if length := len(f.output); length > 0 && f.output[length-1] != '{' && f.output[length-1] != '[' {
		f.output = append(f.output, ',')
	}
	if name != "" {
		f.output = append(f.output, `"`+name+`":`...)
	}
}

func (f *canonicalForm) writeString(name, value string) {
	f.writeName(name)
	f.output, _ = jsontext.AppendQuote(f.output, value) // Fails only for invalid UTF-8, which decoding has rejected.
}

func (f *canonicalForm) writeOptionalString(name, value string) {
	if value != "" {
		f.writeString(name, value)
	}
}

// writeFlag writes a member only if isSet.
func (f *canonicalForm) writeFlag(name string, isSet bool) {
	if isSet {
		f.writeInteger(name, 1)
	}
}

func (f *canonicalForm) writeInteger(name string, value int64) {
	f.writeName(name)
	f.output = strconv.AppendInt(f.output, value, 10)
}

func (f *canonicalForm) writeObject(name string, writeMembers func()) {
	f.writeName(name)
	f.output = append(f.output, '{')
	writeMembers()
	f.output = append(f.output, '}')
}

// writeObjects writes an array with one object for each of items.
func writeObjects[T any](f *canonicalForm, name string, items []T, writeMembers func(T)) {
	f.writeName(name)
	f.output = append(f.output, '[')
	for _, item := range items {
		f.writeObject("", func() { writeMembers(item) })
	}
	f.output = append(f.output, ']')
}

func writeOptionalObjects[T any](f *canonicalForm, name string, items []T, writeMembers func(T)) {
	if len(items) > 0 {
		writeObjects(f, name, items, writeMembers)
	}
}
