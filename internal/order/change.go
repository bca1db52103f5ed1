package order

import "github.com/samber/lo"

// maxChangesPerType bounds the events of each type that can repeat, and so the size of an order.
const maxChangesPerType = 50

// checkChange returns an Error unless command may record an event of eventType, which needs one of statuses.
func (o *Order) checkChange(command CommandContext, eventType EventType, statuses ...Status) error {
	if err := o.checkVersion(command); err != nil {
		return err
	}
	if !o.hasStatus(statuses...) {
		return Errorf(CodeWrongStatus, "the order is %s, and the role %s can make this change only while it is %s",
			o.Status, command.Actor.Role, joinNames(statuses, " or "))
	}
	if lo.CountBy(o.History, func(event Event) bool { return event.Type == eventType }) >= maxChangesPerType {
		return Errorf(CodeWrongStatus, "an order takes %d events of the type %s at most", maxChangesPerType, eventType)
	}
	return nil
}

// recordOnceWithReason records an event that an order has at most once, and whose payload is its reason.
func (o *Order) recordOnceWithReason(
	command CommandContext, eventType EventType, payload EventPayload, statuses ...Status,
) error {
	if previous, isRepeat := o.FindFirstEvent(eventType); isRepeat {
		if previous.Payload != payload {
			return Errorf(CodeAlreadyApplied,
				"the order already has %s, with the reason %s", eventType, previous.GetReason())
		}
		return nil
	}
	if err := o.checkChange(command, eventType, statuses...); err != nil {
		return err
	}
	o.recordEvent(command, eventType, payload)
	return nil
}

// RevisionRequest holds the parameters of Revise. A nil field keeps its value, except that a new address removes the
// location of the previous one.
type RevisionRequest struct {
	Address, Note *string
	Location      *Location
}

var revisableStatusesByRole = map[Role][]Status{
	RoleCustomer: {Pending, Scheduled, Placed},
	RoleSupport:  {Pending, Scheduled, Placed, Accepted, Ready},
}

// Revise changes the address, the note or the location. They are personal data, so the event holds no values, and
// earlier versions show the new ones. A request that changes no value does nothing.
func (o *Order) Revise(command CommandContext, request RevisionRequest) error {
	revised := o.Fulfillment
	revised.Address = lo.FromPtrOr(request.Address, revised.Address)
	revised.Note = lo.FromPtrOr(request.Note, revised.Note)
	if request.Location != nil || revised.Address != o.Fulfillment.Address {
		revised.Location = request.Location
	}
	var v validator
	v.addErrorUnless(request != RevisionRequest{}, fieldPath{field: "/fulfillment"},
		"must have an address, a note or a location")
	if !o.IsErased() {
		revised.validateDestination(&v)
	}
	if err := v.getError(); err != nil || revised.hasSameDestination(o.Fulfillment) {
		return err
	}
	if err := o.checkChange(command, EventRevised, revisableStatusesByRole[command.Actor.Role]...); err != nil {
		return err
	}
	o.Fulfillment = revised
	o.recordEvent(command, EventRevised, nil)
	return nil
}

func (f Fulfillment) hasSameDestination(other Fulfillment) bool {
	return f.Address == other.Address && f.Note == other.Note &&
		(f.Location == nil) == (other.Location == nil) && lo.FromPtr(f.Location) == lo.FromPtr(other.Location)
}

// Delay replaces the shop's estimate, which counts from the acceptance. The current estimate changes nothing.
func (o *Order) Delay(command CommandContext, prepMinutes int) error {
	var v validator
	validateRange(&v, fieldPath{field: "/prep_minutes"}, prepMinutes, 1, maxPrepMinutes)
	if err := v.getError(); err != nil || prepMinutes == o.PrepMinutes {
		return err
	}
	if err := o.checkChange(command, EventDelayed, Accepted); err != nil {
		return err
	}
	o.recordEvent(command, EventDelayed, DelayedPayload{PrepMinutes: prepMinutes})
	return nil
}
