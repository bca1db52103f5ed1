package handler

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
)

// ReviseOrder handles POST /v1/orders/{number}/revise.
func (h *Handler) ReviseOrder(c echo.Context, number string, params orderapi.ReviseOrderParams) error {
	apply := func(o *order.Order, command order.CommandContext, body orderapi.RevisionRequest) error {
		return o.Revise(command, orderrequest.ToRevisionRequest(body))
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// SubstituteLine handles POST /v1/orders/{number}/substitute.
func (h *Handler) SubstituteLine(c echo.Context, number string, params orderapi.SubstituteLineParams) error {
	key, err := parseIdempotencyKey(params.IdempotencyKey)
	if err != nil {
		return err
	}
	apply := func(o *order.Order, command order.CommandContext, body orderapi.SubstitutionRequest) error {
		return o.Substitute(command, key, orderrequest.ToSubstitutionRequest(body))
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// DelayOrder handles POST /v1/orders/{number}/delay.
func (h *Handler) DelayOrder(c echo.Context, number string, params orderapi.DelayOrderParams) error {
	apply := func(o *order.Order, command order.CommandContext, body orderapi.DelayRequest) error {
		return o.Delay(command, body.PrepMinutes)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// AssignCourier handles POST /v1/orders/{number}/assign.
func (h *Handler) AssignCourier(c echo.Context, number string, params orderapi.AssignCourierParams) error {
	apply := func(o *order.Order, command order.CommandContext, body orderapi.AssignmentRequest) error {
		return o.AssignCourier(command, body.CourierID)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// FailDelivery handles POST /v1/orders/{number}/fail-delivery.
func (h *Handler) FailDelivery(c echo.Context, number string, params orderapi.FailDeliveryParams) error {
	apply := func(o *order.Order, command order.CommandContext, body orderapi.DeliveryFailureRequest) error {
		return o.FailDelivery(command, order.Reason(body.Reason))
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// RequestCancellation handles POST /v1/orders/{number}/cancellation-request.
func (h *Handler) RequestCancellation(c echo.Context, number string, params orderapi.RequestCancellationParams) error {
	apply := func(o *order.Order, command order.CommandContext, body orderapi.CustomerCancellationRequest) error {
		return o.RequestCancellation(command, order.Reason(body.Reason))
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// ApproveCancellation handles POST /v1/orders/{number}/cancellation-request/approve.
func (h *Handler) ApproveCancellation(c echo.Context, number string, params orderapi.ApproveCancellationParams) error {
	apply := func(o *order.Order, command order.CommandContext, _ emptyBody) error {
		return o.ApproveCancellation(command)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}

// RejectCancellation handles POST /v1/orders/{number}/cancellation-request/reject.
func (h *Handler) RejectCancellation(c echo.Context, number string, params orderapi.RejectCancellationParams) error {
	apply := func(o *order.Order, command order.CommandContext, _ emptyBody) error {
		return o.RejectCancellation(command)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, apply)
}
