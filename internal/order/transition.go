package order

const maxPrepMinutes = 240

// Accept records that the shop will prepare the order. prepMinutes is its estimate, or zero for none.
// A repeat with another estimate returns a CodeAlreadyApplied error.
func (o *Order) Accept(command CommandContext, prepMinutes int) error {
	var v validator
	validateRange(&v, fieldPath{field: "/prep_minutes"}, prepMinutes, 0, maxPrepMinutes)
	if err := v.getError(); err != nil {
		return err
	}
	accepted, isRepeat := o.FindFirstEvent(EventAccepted)
	if isRepeat && prepMinutes != 0 && prepMinutes != accepted.GetPrepMinutes() {
		return Errorf(CodeAlreadyApplied, "the order was already accepted with prep_minutes %d, not %d",
			accepted.GetPrepMinutes(), prepMinutes)
	}
	return o.recordTransition(command, EventAccepted, AcceptedPayload{PrepMinutes: prepMinutes}, Placed)
}

// MarkReady records that an accepted order has been prepared.
func (o *Order) MarkReady(command CommandContext) error {
	return o.recordTransition(command, EventReady, nil, Accepted)
}

// Dispatch records that a rider has collected the order. It returns a CodeWrongStatus error for a pickup order.
func (o *Order) Dispatch(command CommandContext) error {
	if o.Fulfillment.Type == Pickup {
		return Errorf(CodeWrongStatus, "a pickup order is never dispatched")
	}
	return o.recordTransition(command, EventDispatched, nil, Accepted, Ready)
}

// Complete records that the customer has received the order, and has paid what was due on delivery. After a failed
// delivery it returns a CodeWrongStatus error to every role but support.
func (o *Order) Complete(command CommandContext, policy Policy) error {
	if o.HasUnresolvedDeliveryFailure() && command.Actor.Role != RoleSupport {
		return Errorf(CodeWrongStatus, "the delivery has failed, so only support can complete the order")
	}
	return o.recordTransition(command, EventCompleted, o.newCompletedPayload(policy), Accepted, Ready, Dispatched)
}

// recordTransition records an event of eventType if the status is one of sourceStatuses, and otherwise returns
// a CodeWrongStatus error. It does nothing if the history has such an event, so that a command can be retried.
// An order that leaves the shop rejects its open cancellation request.
func (o *Order) recordTransition(
	command CommandContext, eventType EventType, payload EventPayload, sourceStatuses ...Status,
) error {
	if o.HasEvent(eventType) {
		return nil
	}
	if err := o.checkVersion(command); err != nil {
		return err
	}
	if !o.hasStatus(sourceStatuses...) {
		targetStatus := eventDefinitions[eventType].status
		return Errorf(CodeWrongStatus, "an order that is %s cannot become %s", o.Status, targetStatus)
	}
	if eventType == EventDispatched || eventType == EventCompleted {
		o.closeCancellationRequest(CommandContext{Actor: System, At: command.At}, EventCancellationRejected)
	}
	o.recordEvent(command, eventType, payload)
	return nil
}
