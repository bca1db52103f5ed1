package order

import "time"

// CancelRequest holds the parameters of Cancel.
type CancelRequest struct {
	Reason Reason
	Note   string
}

// Cancel cancels the order and refunds its balance, which the saga then returns. A repeat changes nothing.
// It returns an Error if request is invalid, or if the version, the status or the order's age forbids it.
func (o *Order) Cancel(command CommandContext, request CancelRequest, policy Policy) error {
	var v validator
	validateEnum(&v, fieldPath{field: "/reason"}, request.Reason, listRequestReasons(command.Actor.Role)...)
	v.validateText(fieldPath{field: "/note"}, request.Note, maxNoteLength)
	if err := v.getError(); err != nil {
		return err
	}
	if o.Status == Cancelled {
		return nil
	}
	if err := o.checkVersion(command); err != nil {
		return err
	}
	if !o.hasStatus(cancellableStatusesByRole[command.Actor.Role]...) {
		return Errorf(CodeWrongStatus, "the role %s cannot cancel an order that is %s", command.Actor.Role, o.Status)
	}
	if err := o.checkCancelPeriod(command.At, policy); err != nil {
		return err
	}
	o.CancelNote = request.Note
	o.recordCancellation(command, request.Reason)
	return nil
}

var cancellableStatusesByRole = map[Role][]Status{
	RoleCustomer: {Pending, Scheduled, Placed},
	RoleShop:     {Placed, Accepted, Ready},
	RoleSupport:  {Pending, Scheduled, Placed, Accepted, Ready, Dispatched, Completed},
}

// checkCancelPeriod counts the period from the creation or, for a scheduled order, from the release. It does not
// apply to a failed delivery, which could otherwise only be completed.
func (o *Order) checkCancelPeriod(now time.Time, policy Policy) error {
	deadline := selectLaterTime(o.GetCreatedAt(), o.Fulfillment.ReleaseAt).Add(policy.CancellationPeriod)
	if now.After(deadline) && !o.HasUnresolvedDeliveryFailure() {
		return Errorf(CodeCancelPeriodOver, "the order could be cancelled or refunded until %s", formatTime(deadline))
	}
	return nil
}

// recordCancellation cancels the order, which approves its open cancellation request.
func (o *Order) recordCancellation(command CommandContext, reason Reason) {
	payload := CancelledPayload{Reason: reason}
	if o.Status == Pending {
		payload.Refund = o.newExternalRefund()
	} else if o.GetBalance() > 0 || o.Coupon != nil {
		payload.Refund = new(o.newRefund(netPrice{TaxedAmount: o.getTaxedBalance(len(o.Refunds))}))
		payload.Refund.Coupon = o.Coupon != nil
	}
	o.closeCancellationRequest(command, EventCancellationApproved)
	o.recordEvent(command, EventCancelled, payload)
}

func (o *Order) recordFailure(command CommandContext, reason Reason) {
	o.recordEvent(command, EventFailed, FailedPayload{Reason: reason, Refund: o.newExternalRefund()})
}

// newExternalRefund returns the refund of a pending order's external payment, or nil if it has none. The saga
// compensates the other payments of such an order.
func (o *Order) newExternalRefund() *Refund {
	amount := o.getExternalAmount()
	if amount == 0 {
		return nil
	}
	return &Refund{Split: Split{External: amount}, TaxFree: o.getTaxedBalance(0).scaleTo(amount).TaxFree}
}
