package load

import (
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
)

// checkAmounts returns an error that lists every amount of o that contradicts its prices, discounts and payments.
// The expected amounts are computed independently of the code under test.
func checkAmounts(o api.Order) error {
	c := amountChecker{order: o}
	c.checkTotal()
	for _, refund := range o.Refunds {
		c.checkRefund(refund)
	}
	c.checkRefundedPayments()
	c.checkReceiptTaxes()
	return errors.Join(c.mismatches...)
}

// amountChecker collects the mismatches among the amounts of one order.
type amountChecker struct {
	order      api.Order
	mismatches []error
}

func (c *amountChecker) checkEqual(label string, actual, expected api.Won) {
	if actual != expected {
		c.mismatches = append(c.mismatches, fmt.Errorf("%s: %d, expected %d", label, actual, expected))
	}
}

func (c *amountChecker) checkRange(label string, actual, limit api.Won) {
	if actual < 0 || actual > limit {
		c.mismatches = append(c.mismatches, fmt.Errorf("%s: %d, expected 0 to %d", label, actual, limit))
	}
}

func (c *amountChecker) checkTotal() {
	o := c.order
	total := o.Fulfillment.Fee - lo.FromPtr(o.Coupon).Amount
	total += lo.SumBy(o.Lines[:len(o.Lines)-len(o.Substitutions)], getLinePrice)
	total += lo.SumBy(o.Fees, func(fee api.Fee) api.Won { return fee.Amount })
	total -= lo.SumBy(o.Discounts, func(discount api.Discount) api.Won { return discount.Amount })
	c.checkEqual("total", o.Total, total)
	c.checkEqual("payments", lo.SumBy(o.Payments, func(payment api.Payment) api.Won { return payment.Amount }), total)
}

func (c *amountChecker) checkRefund(refund api.Refund) {
	label := fmt.Sprintf("refund at version %d, ", refund.Version)
	c.checkEqual(label+"split", sumSplit(refund.Split), refund.Amount)
	c.checkRange(label+"tax_free", refund.TaxFree, refund.Amount)
	if price := getGrossPrice(c.order, refund); price > 0 {
		c.checkEqual(label+"amount and discount shares", refund.Amount+refund.CouponShare+refund.DiscountShare, price)
	}
}

// checkRefundedPayments checks that no payment is refunded beyond its amount, and that an order that was cancelled or
// has failed is refunded in full. If it ended while pending, only its external payment has a refund.
func (c *amountChecker) checkRefundedPayments() {
	o, refunded := c.order, sumRefundSplits(c.order)
	external := findPayment(o, api.PaymentMethodExternal).Amount
	c.checkEqual("refunded", o.Refunded, sumSplit(refunded))
	c.checkRange("refunded externally", refunded.External, external)
	c.checkRange("refunded on delivery", refunded.OnDelivery,
		findPayment(o, api.PaymentMethodCashOnDelivery, api.PaymentMethodCardOnDelivery).Amount)
	if o.Status != api.StatusCancelled && o.Status != api.StatusFailed {
		return
	}
	if countEvents(o, order.EventPlaced)+countEvents(o, order.EventScheduled) > 0 {
		c.checkEqual("refunded after the cancellation", o.Refunded, o.Total)
	} else {
		c.checkEqual("refunded without a confirmation", o.Refunded, external)
	}
}

// checkReceiptTaxes checks that the VAT of all receipt entries is an eleventh of their taxable part, so that both the
// VAT and the tax-free part are zero after a full refund.
func (c *amountChecker) checkReceiptTaxes() {
	var amount, taxFree, vat api.Won
	for _, entry := range lo.FromPtr(c.order.CashReceipt).Entries {
		amount, taxFree, vat = amount+entry.Amount, taxFree+entry.TaxFree, vat+entry.Vat
	}
	c.checkRange("receipt tax_free", taxFree, amount)
	c.checkEqual("receipt VAT", vat, (amount-taxFree+5)/11)
}

// getGrossPrice returns the price before discounts of the units and fees that refund returns, or for a substitution
// the difference between the two lines. It returns zero for a refund by amount or of the balance.
func getGrossPrice(o api.Order, refund api.Refund) (price api.Won) {
	for _, substitution := range o.Substitutions {
		if substitution.Version == refund.Version {
			replacedPrice := getUnitPrice(o.Lines[substitution.Index]) * api.Won(substitution.Quantity)
			return replacedPrice - getLinePrice(o.Lines[substitution.SubstituteIndex])
		}
	}
	for _, line := range refund.Lines {
		price += getUnitPrice(o.Lines[line.Index]) * api.Won(line.Quantity)
	}
	for _, index := range refund.Fees {
		price += o.Fees[index].Amount
	}
	if refund.DeliveryFee {
		price += o.Fulfillment.Fee
	}
	return price
}

// checkPreview returns an error unless the last of refunds has the amounts of preview, and did not cancel the order.
func checkPreview(preview orderapi.RefundAmounts, refunds []api.Refund) error {
	refund := lo.LastOrEmpty(refunds)
	actual := orderapi.RefundAmounts{
		Amount: refund.Amount, Split: refund.Split, TaxFree: refund.TaxFree,
		CouponShare: refund.CouponShare, DiscountShare: refund.DiscountShare,
	}
	if actual != preview {
		return fmt.Errorf("refund is %+v, but its preview was %+v", actual, preview)
	}
	return nil
}

func getLinePrice(line api.Line) api.Won { return getUnitPrice(line) * api.Won(line.Quantity) }

func sumSplit(split api.Split) api.Won {
	return split.Gateway + split.OnDelivery + split.External + split.Points
}

func sumRefundSplits(o api.Order) (sum api.Split) {
	for _, refund := range o.Refunds {
		sum.Gateway += refund.Split.Gateway
		sum.OnDelivery += refund.Split.OnDelivery
		sum.External += refund.Split.External
		sum.Points += refund.Split.Points
	}
	return sum
}
