package order

import "time"

// CancellationRequestTimeout is how long a shop may take to answer a cancellation request.
const CancellationRequestTimeout = 5 * time.Minute

// CancellationRequestStatus is the state of a customer's request to cancel an accepted order. It is empty if there is
// none. An order has at most one request.
type CancellationRequestStatus string

// The states of a cancellation request.
const (
	CancellationOpen     CancellationRequestStatus = "open"
	CancellationApproved CancellationRequestStatus = "approved"
	CancellationRejected CancellationRequestStatus = "rejected"
	CancellationExpired  CancellationRequestStatus = "expired"
)

// RequestCancellation asks the shop to cancel the order. A repeat changes nothing, also after the answer.
func (o *Order) RequestCancellation(command CommandContext, reason Reason) error {
	var v validator
	validateEnum(&v, fieldPath{field: "/reason"}, reason, listRequestReasons(command.Actor.Role)...)
	if err := v.getError(); err != nil {
		return err
	}
	payload := CancellationRequestedPayload{Reason: reason}
	return o.recordOnceWithReason(command, EventCancellationRequested, payload, Accepted, Ready)
}

// ApproveCancellation cancels the order, with the reason of its open request. A repeat changes nothing.
func (o *Order) ApproveCancellation(command CommandContext) error {
	if o.CancellationRequest == CancellationApproved {
		return nil
	}
	request, err := o.findOpenCancellationRequest(command)
	if err == nil {
		o.recordCancellation(command, request.GetReason())
	}
	return err
}

// RejectCancellation closes the open request, and the order continues. A repeat changes nothing.
func (o *Order) RejectCancellation(command CommandContext) error {
	if o.CancellationRequest == CancellationRejected {
		return nil
	}
	_, err := o.findOpenCancellationRequest(command)
	if err == nil {
		o.closeCancellationRequest(command, EventCancellationRejected)
	}
	return err
}

// findOpenCancellationRequest returns the event of the request, or an Error if command cannot answer one.
func (o *Order) findOpenCancellationRequest(command CommandContext) (Event, error) {
	if err := o.checkVersion(command); err != nil {
		return Event{}, err
	}
	request, found := o.FindFirstEvent(EventCancellationRequested)
	deadline := request.At.Add(CancellationRequestTimeout)
	switch {
	case !found:
		return Event{}, Errorf(CodeWrongStatus, "the order has no cancellation request")
	case o.CancellationRequest != CancellationOpen:
		return Event{}, Errorf(CodeWrongStatus, "the cancellation request is already %s", o.CancellationRequest)
	case !command.At.Before(deadline):
		return Event{}, Errorf(CodeWrongStatus, "the cancellation request expired at %s", formatTime(deadline))
	default:
		return request, nil
	}
}

// closeCancellationRequest records an event of eventType if a request is open.
func (o *Order) closeCancellationRequest(command CommandContext, eventType EventType) {
	if o.CancellationRequest == CancellationOpen {
		o.recordEvent(command, eventType, nil)
	}
}
