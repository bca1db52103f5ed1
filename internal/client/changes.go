package client

import (
	"context"
	"net/http"

	"github.com/jumun/jumun/api/orderapi"
)

// ReviseOrder changes the address, the note or the location.
func (s Session) ReviseOrder(ctx context.Context, number string, changes orderapi.Destination) (Response, error) {
	return s.sendCommand(ctx, number, "/revise", "", orderapi.RevisionRequest{Fulfillment: changes})
}

// SubstituteLine replaces units with another line, under an idempotency key.
func (s Session) SubstituteLine(
	ctx context.Context, number, key string, body orderapi.SubstitutionRequest,
) (Response, error) {
	return s.sendCommand(ctx, number, "/substitute", key, body)
}

// DelayOrder replaces the shop's estimate.
func (s Session) DelayOrder(ctx context.Context, number string, prepMinutes int) (Response, error) {
	return s.sendCommand(ctx, number, "/delay", "", orderapi.DelayRequest{PrepMinutes: prepMinutes})
}

// AssignCourier makes courierID the only courier of the order.
func (s Session) AssignCourier(ctx context.Context, number, courierID string) (Response, error) {
	return s.sendCommand(ctx, number, "/assign", "", orderapi.AssignmentRequest{CourierID: courierID})
}

// FailDelivery records that a dispatched order could not be handed over.
func (s Session) FailDelivery(ctx context.Context, number, reason string) (Response, error) {
	return s.sendCommand(ctx, number, "/fail-delivery", "", orderapi.DeliveryFailureRequest{Reason: reason})
}

// RequestCancellation asks the shop to cancel an accepted order.
func (s Session) RequestCancellation(ctx context.Context, number, reason string) (Response, error) {
	return s.sendCommand(ctx, number, "/cancellation-request", "", orderapi.CustomerCancellationRequest{Reason: reason})
}

// ApproveCancellation approves the open cancellation request, which cancels the order.
func (s Session) ApproveCancellation(ctx context.Context, number string) (Response, error) {
	return s.sendCommand(ctx, number, "/cancellation-request/approve", "", nil)
}

// RejectCancellation rejects the open cancellation request.
func (s Session) RejectCancellation(ctx context.Context, number string) (Response, error) {
	return s.sendCommand(ctx, number, "/cancellation-request/reject", "", nil)
}

// PreviewRefund returns the amounts that RefundOrder would refund, and changes nothing.
func (s Session) PreviewRefund(
	ctx context.Context, number string, refund orderapi.RefundRequest,
) (amounts orderapi.RefundAmounts, err error) {
	s.headersOnly = false
	path := buildOrderPath(number) + "/refunds/preview"
	err = s.sendRequest(ctx, request{s.client.api, http.MethodPost, path, "", refund}, &amounts)
	return amounts, err
}
