package order

import "slices"

// RefundStatus indicates whether a refund has been paid.
type RefundStatus string

// The refund statuses.
const (
	RefundSettled  RefundStatus = "settled"
	RefundPending  RefundStatus = "pending"
	RefundRejected RefundStatus = "refused"
	// RefundManual means that only external or collected money is left, which must be paid back manually.
	RefundManual RefundStatus = "manual"
)

// GetRefundStatus returns the status of the refund at index in Refunds.
func (o *Order) GetRefundStatus(index int) RefundStatus {
	refund, refunds := o.Refunds[index], o.Refunds[:index+1]
	gatewayAmount, _ := findNextRefund(refunds, o.Saga.Returned, Split.getGatewayAmount)
	pointsAmount, _ := findNextRefund(refunds, o.Saga.PointsReturned, Split.getPointsAmount)
	isGatewayPending := refund.Split.Gateway > 0 && gatewayAmount > 0
	isBenefitsPending := refund.Coupon && !o.Saga.CouponReturned || refund.Split.Points > 0 && pointsAmount > 0
	switch {
	case isGatewayPending && o.GetRejectionCode(ProviderPayments) != "",
		isBenefitsPending && o.GetRejectionCode(ProviderBenefits) != "":
		return RefundRejected
	case isGatewayPending || isBenefitsPending:
		return RefundPending
	case refund.getManualAmount() > 0 && !slices.Contains(o.settledRefundIndexes, index):
		return RefundManual
	default:
		return RefundSettled
	}
}

// SettleManualRefund records that the manual part of the refund at index has been paid back.
// A repeat changes nothing. It returns an Error if there is no such refund, or if it has no such part.
func (o *Order) SettleManualRefund(command CommandContext, index int) error {
	if index < 0 || index >= len(o.Refunds) {
		return Errorf(CodeNotFound,
			"the order has %d refunds, counted from 0, and none at index %d", len(o.Refunds), index)
	}
	if slices.Contains(o.settledRefundIndexes, index) {
		return nil
	}
	if err := o.checkVersion(command); err != nil {
		return err
	}
	amount := o.Refunds[index].getManualAmount()
	if amount == 0 {
		return Errorf(CodeWrongStatus,
			"refund %d is %s, and has nothing to pay back manually", index, o.GetRefundStatus(index))
	}
	o.recordEvent(command, EventRefundSettled, RefundSettledPayload{RefundIndex: index, Amount: amount})
	return nil
}

// ListRefundEvents returns the events that granted Refunds, in the same order.
func (o *Order) ListRefundEvents() (events []Event) {
	for _, event := range o.History {
		if _, hasRefund := event.GetRefund(); hasRefund {
			events = append(events, event)
		}
	}
	return events
}
