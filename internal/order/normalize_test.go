package order_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/order"
)

func listInvalidPointers(details *order.Details) (pointers []string) {
	if invalid, found := errors.AsType[*order.Error](details.Normalize()); found {
		for _, field := range invalid.Fields {
			pointers = append(pointers, field.Pointer)
		}
	}
	return pointers
}

func TestNormalize_ReportsPointerOfInvalidField(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		pointer    string
		invalidate func(*order.Details)
	}{
		{"/customer/id", func(d *order.Details) { d.Customer.ID = "c-1 " }},
		{"/customer/id", func(d *order.Details) { d.Customer.ID = strings.Repeat("가", 65) }},
		{"/customer/language", func(d *order.Details) { d.Customer.Language = "fr" }},
		{"/shop/name", func(d *order.Details) { d.Shop.Name = " " }},
		{"/fulfillment/address", func(d *order.Details) { d.Fulfillment.Address = "" }},
		{"/fulfillment/note", func(d *order.Details) { d.Fulfillment.Note = "a\x00b" }},
		{"/lines", func(d *order.Details) { d.Lines = nil }},
		{"/lines", func(d *order.Details) { d.Lines = make([]order.Line, 101) }},
		{"/lines", func(d *order.Details) { d.Lines[0].UnitPrice, d.Lines[0].Quantity = 100_000_000, 999 }},
		{"/lines/0/quantity", func(d *order.Details) { d.Lines[0].Quantity = 1000 }},
		{"/lines/0/options/0/price", func(d *order.Details) {
			d.Lines[0].Options = []order.Option{{ID: "o", Name: "n", Price: -100_000_001}}
		}},
		{"/lines/0/options/0/quantity", func(d *order.Details) {
			d.Lines[0].Options = []order.Option{{ID: "o", Name: "n", Quantity: 1000}}
		}},
		{"/external_id", func(d *order.Details) { d.ExternalID = strings.Repeat("x", 65) }},
		{"/metadata", func(d *order.Details) { d.Metadata = []order.MetadataEntry{{Key: ""}} }},
		{"/metadata/a~1b", func(d *order.Details) { d.Metadata = []order.MetadataEntry{{Key: "a/b", Value: "\x00"}} }},
		{"/fulfillment/location/latitude", func(d *order.Details) {
			d.Fulfillment.Location = &order.Location{Latitude: 126.9, Longitude: 37.5}
		}},
		{"/fees/0/amount", func(d *order.Details) { d.Fees = []order.Fee{{Name: "n", Amount: -1}} }},
		{"/coupon/target", func(d *order.Details) {
			d.Coupon = &order.Coupon{Code: "C", Amount: 1, DiscountScope: order.DiscountScope{Target: "fee"}}
		}},
		{"/coupon/amount", func(d *order.Details) { d.Coupon = &order.Coupon{Code: "C", Amount: 9001} }},
		{"/payments", func(d *order.Details) { d.Payments[0].Amount-- }},
		{"/payments/0/payment_key", func(d *order.Details) { d.Payments[0].Method = order.Card }},
		{"/payments/0/gateway_order_id", func(d *order.Details) {
			d.Payments[0] = order.Payment{Method: order.Card, Amount: 9000, Key: "k", GatewayOrderID: "cart 17"}
		}},
		{"/payments/1/method", func(d *order.Details) {
			d.Payments = append(d.Payments, newPayment(order.CardOnDelivery, 1))
		}},
	} {
		details := newCashDetails(9000)
		testCase.invalidate(&details)
		require.Equal(t, []string{testCase.pointer}, listInvalidPointers(&details))
	}
}

func TestNormalize_FormatsPhoneNumbers(t *testing.T) {
	t.Parallel()
	for input, expected := range map[string]string{
		"01023456789": "010-2345-6789", " 010 2345 6789 ": "010-2345-6789", "010.2345.6789": "010-2345-6789",
		"+82 10-2345-6789": "010-2345-6789", "+82 (0)10 2345 6789": "010-2345-6789", "821023456789": "010-2345-6789",
		"０１０－２３４５－６７８９": "010-2345-6789", "\u202a010\u20132345\u00a06789\u202c": "010-2345-6789",
		"011-234-5678": "011-234-5678", "(02) 345-6789": "02-345-6789", "031 2345 6789": "031-2345-6789",
		"050712345678": "0507-1234-5678", "+1 (415) 555-0100": "+14155550100",
		"": "", "12345": "", "010-2345-67890": "", "010-CALL-NOW": "", "010+23456789": "", "013-3456-7890": "",
		"010-5550-0101\ufe0f": "010-5550-0101", "0505-123-4567": "0505-123-4567", "1023456789": "010-2345-6789",
		"+44 (0)20 7946 0958": "+442079460958", "+1 415 555": "", "010-2345-6789 ext 3": "",
	} {
		details := newCashDetails(9000)
		details.Customer.Phone = input
		require.Equal(t, expected == "", details.Normalize() != nil, input)
		require.Equal(t, expected, details.Customer.Phone, input)
	}
}

func TestNormalize_ValidatesIdentityNumbers(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		purpose  order.Purpose
		kind     order.IdentityKind
		input    string
		expected string
	}{
		{order.BusinessExpense, order.BusinessIdentity, "124-81-00998", "1248100998"},
		{order.BusinessExpense, order.BusinessIdentity, "1248100997", ""},
		{order.BusinessExpense, order.BusinessIdentity, "000-00-00000", ""},
		{order.IncomeDeduction, order.BusinessIdentity, "1248100998", ""},
		{order.IncomeDeduction, order.MobileIdentity, "+82 10 2345 6789", "01023456789"},
		{order.IncomeDeduction, order.MobileIdentity, "02-345-6789", ""},
		{order.IncomeDeduction, order.CardIdentity, "1544 2020 1234 5678 90", "154420201234567890"},
		{order.IncomeDeduction, order.CardIdentity, "123456789012", ""},
		{order.IncomeDeduction, order.CardIdentity, "900101-1234567", ""},
	} {
		details := newCashDetails(9000)
		details.CashReceipt = &order.ReceiptRequest{
			Purpose: testCase.purpose, Identity: order.Identity{Kind: testCase.kind, Number: testCase.input},
		}
		if err := details.Normalize(); testCase.expected == "" {
			require.Error(t, err, testCase.input)
			require.NotContains(t, err.Error(), testCase.input)
		} else {
			require.NoError(t, err, testCase.input)
			require.Equal(t, testCase.expected, details.CashReceipt.Identity.Number)
		}
	}
}

func TestNormalize_IsIdempotent(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		details := newCashDetails(9000)
		const phonePattern = `(\+82|\+|0|01|02|050)[ -]?[0-9]{2,4}[ .-]?[0-9]{3,4}[ -]?[0-9]{2,4}`
		details.Customer.Phone = rapid.StringMatching(phonePattern).Draw(t, "phone")
		if details.Normalize() == nil {
			normalizedPhone := details.Customer.Phone
			require.NoError(t, details.Normalize())
			require.Equal(t, normalizedPhone, details.Customer.Phone)
		}
	})
}
