package handler

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

// newReleasedDetails sets every field of format version 1.
func newReleasedDetails() *order.Details {
	options := []order.Option{{ID: "o-1", Name: "<치즈>", Price: 500}}
	return &order.Details{
		Customer:    order.Customer{ID: "c-1", Phone: "0505-123-4567", Language: order.English},
		Shop:        order.Shop{ID: "s-1", Name: `"김밥"`},
		Fulfillment: order.Fulfillment{Type: order.Delivery, Address: "포은로 100", Note: "a\nb", Fee: 3000},
		Lines:       []order.Line{{MenuID: "m-1", Name: "라면", UnitPrice: 4000, Quantity: 2, Options: options}},
		Coupon:      &order.Coupon{Code: "SALE", Amount: 1000},
		Payments:    []order.Payment{{Method: order.Card, Amount: 11_000, Key: "k", GatewayOrderID: "order-1"}},
		CashReceipt: &order.ReceiptRequest{
			Purpose: order.IncomeDeduction, Identity: order.Identity{Kind: order.MobileIdentity, Number: "01012345678"},
		},
	}
}

func TestCanonicalForm_MatchesFormatVersion1(t *testing.T) {
	t.Parallel()
	require.Equal(t, `{"customer":{"id":"c-1","phone":"050-5123-4567","language":"en"},`+
		`"shop":{"id":"s-1","name":"\"김밥\""},`+
		`"fulfillment":{"type":"delivery","address":"포은로 100","note":"a\nb","fee":3000},`+
		`"lines":[{"menu_id":"m-1","name":"라면","unit_price":4000,"quantity":2,`+
		`"options":[{"id":"o-1","name":"<치즈>","price":500}]}],"coupon":{"code":"SALE","amount":1000},`+
		`"payments":[{"method":"card","amount":11000,"payment_key":"k","gateway_order_id":"order-1"}],`+
		`"cash_receipt":{"purpose":"income_deduction","identity":{"kind":"mobile","number":"01012345678"}}}`,
		string(encodeCanonicalForm(newReleasedDetails())))

	explicitDefaults := newReleasedDetails()
	explicitDefaults.Coupon.FundedBy, explicitDefaults.Coupon.Target = order.FundedByPlatform, order.TargetOrder
	require.Equal(t, encodeCanonicalForm(newReleasedDetails()), encodeCanonicalForm(explicitDefaults))

	emptyLine := `{"menu_id":"","name":"","unit_price":0,"quantity":0,"options":[]}`
	require.Equal(t, `{"customer":{"id":"","phone":""},"shop":{"id":"","name":""},"fulfillment":{"type":"","fee":0},`+
		`"lines":[`+emptyLine+`,`+emptyLine+`],"payments":[]}`,
		string(encodeCanonicalForm(&order.Details{Lines: make([]order.Line, 2)})))
}

// A field that the form omits would let two different requests pass as a retry of each other.
func TestCanonicalForm_DependsOnEveryField(t *testing.T) {
	t.Parallel()
	details := newReleasedDetails()
	details.Metadata, details.Fees = make([]order.MetadataEntry, 1), make([]order.Fee, 1)
	details.Discounts = []order.Discount{{DiscountScope: order.DiscountScope{LineIndex: new(0)}}}
	details.Coupon.LineIndex, details.Fulfillment.Location = new(0), &order.Location{}
	previousForm := string(encodeCanonicalForm(details))
	var checkValue func(path string, value reflect.Value)
	checkValue = func(path string, value reflect.Value) {
		switch value.Kind() {
		case reflect.Pointer:
			checkValue(path, value.Elem())
			return
		case reflect.Slice:
			checkValue(path, value.Index(0))
			return
		case reflect.Struct:
			if fieldTime, isTime := reflect.TypeAssert[time.Time](value); isTime {
				value.Set(reflect.ValueOf(fieldTime.Add(time.Millisecond)))
				break
			}
			for field, fieldValue := range value.Fields() {
				if field.Name != "Ciphertext" { // It is derived from the request after fingerprinting.
					checkValue(path+"."+field.Name, fieldValue)
				}
			}
			return
		case reflect.String:
			value.SetString(value.String() + "x")
		case reflect.Int, reflect.Int64:
			value.SetInt(value.Int() + 1)
		case reflect.Float64:
			value.SetFloat(value.Float() + 1e-9)
		case reflect.Bool:
			value.SetBool(!value.Bool())
		default:
			require.Failf(t, "unsupported field", "%s has kind %s, or the test does not set it", path, value.Kind())
		}
		form := string(encodeCanonicalForm(details))
		require.NotEqual(t, previousForm, form, path)
		previousForm = form
	}
	checkValue("Details", reflect.ValueOf(details))
}

func TestToCanonicalPhone_RegroupsOnlyShortSafeNumbers(t *testing.T) {
	t.Parallel()
	require.Equal(t, "050-5123-4567", toCanonicalPhone("0505-123-4567"))
	require.Equal(t, "0507-1234-5678", toCanonicalPhone("0507-1234-5678"))
	require.Equal(t, "010-2345-6789", toCanonicalPhone("010-2345-6789"))
}
