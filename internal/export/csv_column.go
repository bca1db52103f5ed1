package export

import (
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
)

// csvColumn is a column's header, and the function that returns its unquoted cell.
type csvColumn struct {
	name       string
	formatCell func(*csvRow) string
}

var anonymousColumns = slices.Concat(orderColumns, lo.Map(order.Methods, newNetColumn), settlementColumns)

var orderColumns = []csvColumn{
	{"number", func(r *csvRow) string { return r.Number.String() }},
	newTextColumn("external_id", func(r *csvRow) string { return r.ExternalID }),
	{"status", func(r *csvRow) string { return string(r.Status) }},
	{"created_at", func(r *csvRow) string { return r.formatTime(r.GetCreatedAt()) }},
	{"updated_at", func(r *csvRow) string { return r.formatTime(r.GetUpdatedAt()) }},
	newTextColumn("shop_id", func(r *csvRow) string { return r.Shop.ID }),
	newTextColumn("shop_name", func(r *csvRow) string { return r.Shop.Name }),
	{"fulfillment", func(r *csvRow) string { return string(r.Fulfillment.Type) }},
	newTextColumn("items", (*csvRow).formatItems),
	newAmountColumn("delivery_fee", func(r *csvRow) order.Won { return r.Fulfillment.Fee }),
	newAmountColumn("total", func(r *csvRow) order.Won { return r.GetTotal() }),
	newAmountColumn("refunded", func(r *csvRow) order.Won { return r.SumRefunds().GetTotal() }),
	{"payment_methods", (*csvRow).formatPaymentMethods},

	{"sale_date", func(r *csvRow) string { return r.formatBookingDates(false) }},
	newAmountColumn("sales", func(r *csvRow) order.Won { return r.sale.GetAmount() }),
	{"refund_dates", func(r *csvRow) string { return r.formatBookingDates(true) }},
	newAmountColumn("refunds", func(r *csvRow) order.Won { return r.laterRefunds }),
	newAmountColumn("net", func(r *csvRow) order.Won { return r.sale.GetAmount() - r.laterRefunds }),
}

var settlementColumns = []csvColumn{
	newAmountColumn("shop_funded_discounts", func(r *csvRow) order.Won { return r.sale.ShopFundedDiscounts }),
	newAmountColumn("platform_funded_discounts", func(r *csvRow) order.Won { return r.sale.PlatformFundedDiscounts }),

	newTextColumn("payment_key", func(r *csvRow) string { return r.GetGatewayPayment().Key }),
	newAmountColumn("gateway_charged", func(r *csvRow) order.Won { return r.Saga.Charged }),
	newAmountColumn("gateway_refunded", func(r *csvRow) order.Won { return r.Saga.GetGatewayReturned() }),
	newAmountColumn("refunded_outside_gateway", func(r *csvRow) order.Won { return r.Saga.ReturnedOutsideGateway }),
}

var personalColumns = []csvColumn{
	newTextColumn("customer_id", func(r *csvRow) string { return r.Customer.ID }),
	newTextColumn("phone", func(r *csvRow) string { return r.Customer.Phone }),
	newTextColumn("address", func(r *csvRow) string { return r.Fulfillment.Address }),
	newTextColumn("location", (*csvRow).formatLocation),
	newTextColumn("delivery_note", func(r *csvRow) string { return r.Fulfillment.Note }),
	newTextColumn("cancellation_note", func(r *csvRow) string { return r.CancelNote }),
	newTextColumn("receipt_identity", (*csvRow).getReceiptIdentity),
	newTextColumn("metadata", (*csvRow).formatMetadata),
}

// newTextColumn returns a column that escapes its cells. Any text that a caller has supplied needs one.
func newTextColumn(name string, getText func(*csvRow) string) csvColumn {
	return csvColumn{name, func(r *csvRow) string { return escapeText(getText(r)) }}
}

func newAmountColumn(name string, getAmount func(*csvRow) order.Won) csvColumn {
	return csvColumn{name, func(r *csvRow) string { return strconv.FormatInt(int64(getAmount(r)), 10) }}
}

func newNetColumn(method order.Method, _ int) csvColumn {
	return newAmountColumn("net_"+string(method), func(r *csvRow) order.Won { return r.computeNet(method) })
}
