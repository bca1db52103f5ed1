package orderview

import (
	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
)

func toCoupon(coupon *document.Coupon) *api.Coupon {
	if coupon == nil {
		return nil
	}
	return &api.Coupon{
		Code: coupon.Code, Amount: api.Won(coupon.Amount), FundedBy: api.Funder(coupon.Scope.FundedBy),
		Target: api.DiscountTarget(coupon.Scope.Target), LineIndex: coupon.Scope.LineIndex,
	}
}

func toDiscount(discount document.Discount, _ int) api.Discount {
	return api.Discount{
		Name: discount.Name, Amount: api.Won(discount.Amount), FundedBy: api.Funder(discount.Scope.FundedBy),
		Target: api.DiscountTarget(discount.Scope.Target), LineIndex: discount.Scope.LineIndex,
	}
}

func toFee(fee document.Fee, _ int) api.Fee {
	return api.Fee{Name: fee.Name, Amount: api.Won(fee.Amount), TaxFree: fee.IsTaxFree}
}

// computeAmountDue returns the payment on delivery less its part of the refunds, or 0 if o has ended.
func computeAmountDue(o *document.Order) api.Won {
	if o.Status.HasEnded() {
		return 0
	}
	var amount order.Won
	for _, payment := range o.Payments {
		if payment.Method.IsOnDelivery() {
			amount = payment.Amount
		}
	}
	for _, refund := range o.Refunds {
		amount -= refund.Split.OnDelivery
	}
	return api.Won(amount)
}

func (v View) toPayment(payment document.Payment, _ int) api.Payment {
	return api.Payment{
		Method: api.PaymentMethod(payment.Method), Amount: api.Won(payment.Amount),
		PaymentKey: v.filterInternal(payment.Key), GatewayOrderID: v.filterInternal(payment.GatewayOrderID),
	}
}

func toPrepaid(prepaid *document.Prepaid) *api.Prepaid {
	if prepaid == nil {
		return nil
	}
	return &api.Prepaid{
		Charged: api.Won(prepaid.Charged), Returned: api.Won(prepaid.Returned),
		PointsSpent: api.Won(prepaid.PointsSpent), CouponSpent: prepaid.CouponSpent,
	}
}

func (v View) toRefunds(o *document.Order) []api.Refund {
	return lo.Map(o.Refunds, func(refund document.Refund, _ int) api.Refund {
		return api.Refund{
			Version:       refund.Version,
			At:            refund.At,
			Reason:        api.Reason(refund.Reason),
			Note:          v.filterByAuthor(o.Timeline[refund.Version-1].Actor.Role, refund.Note),
			Status:        api.RefundStatus(refund.Status),
			Amount:        api.Won(refund.Amount),
			TaxFree:       api.Won(refund.TaxFree),
			CouponShare:   api.Won(refund.CouponShare),
			DiscountShare: api.Won(refund.DiscountShare),
			Split:         toSplit(order.Split(refund.Split)),
			DeliveryFee:   refund.DeliveryFee,
			Fees:          refund.FeeIndexes,
			Lines: lo.Map(refund.Lines, func(line document.RefundedLine, _ int) api.RefundedLine {
				return api.RefundedLine{Index: line.Index, Quantity: line.Quantity}
			}),
		}
	})
}

func toSplit(split order.Split) api.Split {
	return api.Split{
		Gateway: api.Won(split.Gateway), OnDelivery: api.Won(split.OnDelivery), Points: api.Won(split.Points),
		External: api.Won(split.External),
	}
}

// ToRefundAmounts returns the response for preview, which is the same for every role that may refund.
func ToRefundAmounts(preview order.RefundPreview) orderapi.RefundAmounts {
	refund := preview.Refund
	return orderapi.RefundAmounts{
		Amount: api.Won(refund.Split.GetTotal()), Split: toSplit(refund.Split), TaxFree: api.Won(refund.TaxFree),
		CouponShare: api.Won(refund.CouponShare), DiscountShare: api.Won(refund.DiscountShare),
		CancelsOrder: preview.CancelsOrder, CancellationAmount: int64(preview.CancellationAmount),
	}
}

func (v View) toCashReceipt(receipt *document.CashReceipt) *api.CashReceipt {
	if receipt == nil {
		return nil
	}
	return &api.CashReceipt{
		Purpose: api.Purpose(receipt.Purpose), SelfIssued: receipt.SelfIssued, Failure: receipt.Failure,
		Identity: api.Identity{
			Kind: api.IdentityKind(receipt.Identity.Kind), Number: v.filterContact(receipt.Identity.Number),
		},
		Entries: lo.Map(receipt.Entries, func(entry document.ReceiptEntry, _ int) api.ReceiptEntry {
			return api.ReceiptEntry{
				Amount: api.Won(entry.Amount), Vat: api.Won(entry.VAT), TaxFree: api.Won(entry.TaxFree),
			}
		}),
	}
}
