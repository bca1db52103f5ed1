package order

import (
	"fmt"
	"slices"
	"strings"
)

// RefundRequest holds the parameters of a partial refund: either an amount, or parts.
type RefundRequest struct {
	Amount Won
	RefundedParts
	Reason Reason
	Note   string
}

// RefundedParts are the units and fees that a refund returns. They are stored in event payloads.
type RefundedParts struct {
	Lines       []RefundedLine `json:"lines,omitempty"`
	DeliveryFee bool           `json:"delivery_fee,omitzero"`
	// FeeIndexes are indexes of Details.Fees.
	FeeIndexes []int `json:"fees,omitempty"`
}

func (p RefundedParts) isEmpty() bool { return len(p.Lines) == 0 && !p.hasFees() }

func (p RefundedParts) hasFees() bool { return p.DeliveryFee || len(p.FeeIndexes) > 0 }

// formatCanonical returns the input of Refund.RequestDigest. Stored digests must keep matching, so never change the
// existing parts, and append a new field only when it is set. It omits the note, whose digest could not be erased.
func (r RefundRequest) formatCanonical() string {
	lines := make([]string, len(r.Lines))
	for i, line := range r.Lines {
		lines[i] = fmt.Sprintf("{%d %d}", line.Index, line.Quantity)
	}
	text := fmt.Sprintf("%d [%s]%s", r.Amount, strings.Join(lines, " "), r.Reason)
	if r.hasFees() {
		text += fmt.Sprintf(" %t %d", r.DeliveryFee, r.FeeIndexes)
	}
	return text
}

// RefundedLine is a quantity of the line at the zero-based Index. It is stored in event payloads.
type RefundedLine struct {
	Index    int `json:"index"`
	Quantity int `json:"quantity"`
}

// Refund is a reduction of what the customer pays. It is stored in event payloads.
type Refund struct {
	Split Split `json:"split"`
	RefundedParts
	// TaxFree is the part of the split's total that includes no VAT.
	TaxFree Won `json:"tax_free,omitzero"`
	// CouponShare and DiscountShare are what the coupon and the discounts had paid of the parts' price. They are
	// not returned.
	CouponShare   Won `json:"coupon_share,omitzero"`
	DiscountShare Won `json:"discount_share,omitzero"`
	// Coupon means that the coupon itself is returned, which happens only on cancellation.
	Coupon bool `json:"coupon,omitzero"`
	// Manual means that Split.OnDelivery had been collected, and must be paid back manually.
	Manual bool `json:"manual,omitzero"`
	RequestDigests
}

func (r Refund) getTaxedAmount() TaxedAmount { return TaxedAmount{r.Split.GetTotal(), r.TaxFree} }

// hasNoEffect reports whether the refund removes neither money nor a unit, as for a fully discounted fee.
func (r Refund) hasNoEffect() bool { return r.Split.GetTotal() == 0 && len(r.Lines) == 0 }

// getManualAmount returns the part of the refund that no provider can return.
func (r Refund) getManualAmount() Won {
	if r.Manual {
		return r.Split.External + r.Split.OnDelivery
	}
	return r.Split.External
}

// SumRefunds returns the sum of the splits of all refunds.
func (o *Order) SumRefunds() Split {
	var total Split
	for _, refund := range o.Refunds {
		total = total.add(refund.Split)
	}
	return total
}

// GetBalance returns the amount that can still be refunded.
func (o *Order) GetBalance() Won { return o.GetTotal() - o.SumRefunds().GetTotal() }

// Refund records a partial refund, and cancels an open order that has no unit left. A repeat with the same
// idempotency key changes nothing. It returns ErrKeyReused if the requests differ, and another Error if request is
// invalid, exceeds the balance or is not allowed in the order's state.
func (o *Order) Refund(command CommandContext, key string, request RefundRequest, policy Policy) error {
	if err := o.validateRefundRequest(request); err != nil {
		return err
	}
	digests := newRequestDigests(key, request.formatCanonical())
	if i := slices.IndexFunc(o.Refunds, func(r Refund) bool { return r.KeyDigest == digests.KeyDigest }); i >= 0 {
		return digests.checkRepeat(o.Refunds[i].RequestDigests)
	}
	if err := o.checkRefundable(command, policy); err != nil {
		return err
	}

	remaining := o.replayAllocation()
	price, err := remaining.takeParts(request.RefundedParts)
	if err != nil {
		return err
	}
	if request.isEmpty() {
		price.TaxedAmount = o.getTaxedBalance(len(o.Refunds)).scaleTo(request.Amount)
	}
	cancelsOrder := o.Status != Completed && !remaining.hasUnits()
	if err := o.checkRefundAmount(price.Total, cancelsOrder); err != nil {
		return err
	}
	refund := o.newRefund(price)
	refund.RefundedParts, refund.RequestDigests = request.RefundedParts, digests
	o.recordEvent(command, EventRefunded, RefundedPayload{Reason: request.Reason, Refund: refund})
	o.addEventNote(request.Note)
	if cancelsOrder {
		o.recordCancellation(command, request.Reason)
	}
	return nil
}

// RefundPreview is the effect that a refund request would have.
type RefundPreview struct {
	Refund       Refund
	CancelsOrder bool
	// CancellationAmount is the remaining balance that the cancellation would return.
	CancellationAmount Won
}

// PreviewRefund returns the effect or the error of Refund, without changing the order.
func (o *Order) PreviewRefund(command CommandContext, request RefundRequest, policy Policy) (RefundPreview, error) {
	const unusedKey = "" // The API rejects an empty idempotency key.
	after := o.replayHistory(o.Version)
	if err := after.Refund(command, unusedKey, request, policy); err != nil {
		return RefundPreview{}, err
	}
	refund := after.Refunds[len(o.Refunds)]
	return RefundPreview{
		Refund: refund, CancelsOrder: after.Status == Cancelled,
		CancellationAmount: o.GetBalance() - refund.Split.GetTotal() - after.GetBalance(),
	}, nil
}

// checkRefundAmount returns an Error if amount exceeds the balance, or if the gateway cannot return its part.
func (o *Order) checkRefundAmount(amount Won, cancelsOrder bool) error {
	if amount > o.GetBalance() {
		return Errorf(CodeRefundExceedsBalance, "the refund is %d won, and only %d are left", amount, o.GetBalance())
	}
	gatewayAmount := o.splitAmount(amount).Gateway
	if o.Saga.RefundsOnlyInFull && !cancelsOrder && gatewayAmount > 0 && gatewayAmount < o.Saga.Charged {
		return Errorf(CodePartialRefundUnsupported,
			"the gateway can return this payment of %d won only in full, and the refund is %d: cancel the order",
			o.Saga.Charged, gatewayAmount)
	}
	return nil
}

// newRefund returns a refund of price, split among the payments. price must not exceed the balance.
func (o *Order) newRefund(price netPrice) Refund {
	split := o.splitAmount(price.Total)
	return Refund{
		Split: split, Manual: o.Status == Completed && split.OnDelivery > 0,
		TaxFree:     price.FitInto(o.getTaxedBalance(len(o.Refunds))).TaxFree,
		CouponShare: price.discount.coupon, DiscountShare: price.discount.discounts,
	}
}

func (o *Order) validateRefundRequest(request RefundRequest) error {
	var v validator
	validateEnum(&v, fieldPath{field: "/reason"}, request.Reason, requestReasons...)
	switch {
	case request.isEmpty():
		validateRange(&v, fieldPath{field: "/amount"}, request.Amount, 1, maxWon)
	case request.Amount != 0:
		v.addError(fieldPath{field: "/amount"}, "cannot be given together with lines, delivery_fee or fees")
	}
	for i, line := range validateListLength(&v, fieldPath{field: "/lines"}, request.Lines, maxLines) {
		o.validateUnits(&v, fieldPath{list: "/lines", index: i}, line)
	}
	v.addErrorUnless(!request.DeliveryFee || o.Fulfillment.Fee > 0, fieldPath{field: "/delivery_fee"},
		"cannot be refunded, because the order has no delivery fee")
	for i, index := range validateListLength(&v, fieldPath{field: "/fees"}, request.FeeIndexes, maxFees) {
		if index < 0 || index >= len(o.Fees) {
			v.addError(fieldPath{list: "/fees", index: i},
				fmt.Sprintf("is %d, and the order has %d fees, counted from 0", index, len(o.Fees)))
		}
	}
	v.validateText(fieldPath{field: "/note"}, request.Note, maxNoteLength)
	return v.getError()
}

func (o *Order) validateUnits(v *validator, path fieldPath, units RefundedLine) {
	validateRange(v, path.withField("/index"), units.Index, 0, len(o.Lines)+len(o.Substitutions)-1)
	validateRange(v, path.withField("/quantity"), units.Quantity, 1, maxQuantity)
}

func (o *Order) checkRefundable(command CommandContext, policy Policy) error {
	if err := o.checkVersion(command); err != nil {
		return err
	}
	if !o.hasStatus(Accepted, Ready, Dispatched) && (o.Status != Completed || command.Actor.Role != RoleSupport) {
		return Errorf(CodeWrongStatus, "the role %s cannot refund an order that is %s", command.Actor.Role, o.Status)
	}
	if len(o.Refunds) >= maxRefunds {
		return Errorf(CodeWrongStatus, "an order takes %d refunds at most; cancel it to return the rest", maxRefunds)
	}
	return o.checkCancelPeriod(command.At, policy)
}
