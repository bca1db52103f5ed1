package load

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
)

// newSubstitutedOrder returns an externally paid order with a 10% discount, a substitution and a refund of its fees.
func newSubstitutedOrder() api.Order {
	return api.Order{
		Status: api.StatusCompleted, Total: 21_500, Refunded: 7100,
		Lines: []api.Line{
			{UnitPrice: 9000, Quantity: 2, Options: []api.Option{{Price: 1000, Quantity: new(2)}, {Price: -1000}}},
			{UnitPrice: 6000, Quantity: 1},
		},
		Fulfillment:   api.Fulfillment{Fee: 3000},
		Fees:          []api.Fee{{Amount: 500}},
		Discounts:     []api.Discount{{Amount: 2000}},
		Payments:      []api.Payment{{Method: api.PaymentMethodExternal, Amount: 21_500}},
		Substitutions: []api.Substitution{{Index: 0, Quantity: 1, SubstituteIndex: 1, Version: 3}},
		Timeline:      []api.Event{{Version: 1, Type: "order.placed"}, {Version: 5, Type: "order.refunded"}},
		Refunds: []api.Refund{
			{Version: 3, Amount: 3600, DiscountShare: 400, Split: api.Split{External: 3600}, Status: "manual"},
			{
				Version: 5, Amount: 3500, DeliveryFee: true, Fees: []int{0}, Split: api.Split{External: 3500},
				Status: "manual",
			},
		},
	}
}

func TestCheckAmounts_ReportsEachMismatch(t *testing.T) {
	t.Parallel()
	require.NoError(t, checkAmounts(newSubstitutedOrder()))

	for expected, mutate := range map[string]func(*api.Order){
		"total: 21500, expected 19500":                func(o *api.Order) { o.Lines[0].Options[0].Quantity = nil },
		"payments: 100":                               func(o *api.Order) { o.Payments[0].Amount = 100 },
		"version 3, split: 0":                         func(o *api.Order) { o.Refunds[0].Split = api.Split{} },
		"version 3, tax_free: -1":                     func(o *api.Order) { o.Refunds[0].TaxFree = -1 },
		"version 3, amount and discount shares: 3600": func(o *api.Order) { o.Refunds[0].DiscountShare = 0 },
		"shares: 3500, expected 3000":                 func(o *api.Order) { o.Refunds[1].Fees = nil },
		"refunded: 0":                                 func(o *api.Order) { o.Refunded = 0 },
		"refunded externally: 7100":                   func(o *api.Order) { o.Payments[0].Method = "card" },
		"refunded on delivery: 1":                     func(o *api.Order) { o.Refunds[0].Split.OnDelivery = 1 },
		"after the cancellation: 7100":                func(o *api.Order) { o.Status = api.StatusCancelled },
		"without a confirmation: 7100":                func(o *api.Order) { o.Status, o.Timeline = "failed", nil },
		"receipt VAT: 1100, expected 1000": func(o *api.Order) {
			o.CashReceipt = &api.CashReceipt{Entries: []api.ReceiptEntry{{Amount: 12_100, TaxFree: 1100, Vat: 1100}}}
		},
		"receipt tax_free: 1": func(o *api.Order) {
			o.CashReceipt = &api.CashReceipt{Entries: []api.ReceiptEntry{{Amount: 5, TaxFree: 1}, {Amount: -5}}}
		},
	} {
		o := newSubstitutedOrder()
		mutate(&o)
		require.ErrorContains(t, checkAmounts(o), expected)
	}
}

func TestCheckPreview_ComparesLastRefund(t *testing.T) {
	t.Parallel()
	refunds := newSubstitutedOrder().Refunds
	preview := orderapi.RefundAmounts{Amount: 3500, Split: api.Split{External: 3500}}
	require.NoError(t, checkPreview(preview, refunds))
	require.Error(t, checkPreview(preview, refunds[:1]))
}
