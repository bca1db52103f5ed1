package order

// AssignCourier makes courierID the only courier of the order, in place of any earlier one. The current courier changes
// nothing. It returns a CodeWrongStatus error for a pickup order, and after a failed delivery.
func (o *Order) AssignCourier(command CommandContext, courierID string) error {
	if err := ValidateID("/courier_id", courierID); err != nil || courierID == o.CourierID {
		return err
	}
	if o.Fulfillment.Type == Pickup {
		return Errorf(CodeWrongStatus, "a pickup order has no courier")
	}
	if o.HasUnresolvedDeliveryFailure() {
		return Errorf(CodeWrongStatus, "the delivery has failed, so the order takes no other courier")
	}
	if err := o.checkChange(command, EventCourierAssigned, Placed, Accepted, Ready, Dispatched); err != nil {
		return err
	}
	o.recordEvent(command, EventCourierAssigned, CourierAssignedPayload{CourierID: courierID})
	return nil
}

// FailDelivery records that a dispatched order could not be handed over. That stops the completion timer, and leaves
// the order for support to cancel or complete. A repeat with another reason returns a CodeAlreadyApplied error.
func (o *Order) FailDelivery(command CommandContext, reason Reason) error {
	var v validator
	validateEnum(&v, fieldPath{field: "/reason"}, reason, deliveryFailureReasons...)
	if err := v.getError(); err != nil {
		return err
	}
	return o.recordOnceWithReason(command, EventDeliveryFailed, DeliveryFailedPayload{Reason: reason}, Dispatched)
}

// HasUnresolvedDeliveryFailure reports whether the delivery has failed, and support has yet to end the order.
func (o *Order) HasUnresolvedDeliveryFailure() bool {
	return o.Status == Dispatched && o.HasEvent(EventDeliveryFailed)
}
