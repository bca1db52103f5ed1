package handler

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
	"github.com/jumun/jumun/internal/orderstore"
)

// emptyBody is the body of a command that has no fields.
type emptyBody struct{}

// AcceptOrder handles POST /v1/orders/{number}/accept.
func (h *Handler) AcceptOrder(c echo.Context, number string, params orderapi.AcceptOrderParams) error {
	accept := func(o *order.Order, command order.CommandContext, body orderapi.AcceptRequest) error {
		return o.Accept(command, body.PrepMinutes)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, accept)
}

// MarkOrderReady handles POST /v1/orders/{number}/ready.
func (h *Handler) MarkOrderReady(c echo.Context, number string, params orderapi.MarkOrderReadyParams) error {
	markReady := func(o *order.Order, command order.CommandContext, _ emptyBody) error { return o.MarkReady(command) }
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, markReady)
}

// DispatchOrder handles POST /v1/orders/{number}/dispatch.
func (h *Handler) DispatchOrder(c echo.Context, number string, params orderapi.DispatchOrderParams) error {
	dispatch := func(o *order.Order, command order.CommandContext, _ emptyBody) error { return o.Dispatch(command) }
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, dispatch)
}

// CompleteOrder handles POST /v1/orders/{number}/complete.
func (h *Handler) CompleteOrder(c echo.Context, number string, params orderapi.CompleteOrderParams) error {
	complete := func(o *order.Order, command order.CommandContext, _ emptyBody) error {
		return o.Complete(command, h.policy)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, complete)
}

// CancelOrder handles POST /v1/orders/{number}/cancel.
func (h *Handler) CancelOrder(c echo.Context, number string, params orderapi.CancelOrderParams) error {
	cancel := func(o *order.Order, command order.CommandContext, body orderapi.CancelRequest) error {
		return o.Cancel(command, orderrequest.ToCancelRequest(body), h.policy)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, cancel)
}

// EraseOrder handles POST /v1/orders/{number}/erase.
func (h *Handler) EraseOrder(c echo.Context, number string, params orderapi.EraseOrderParams) error {
	erase := func(o *order.Order, command order.CommandContext, _ emptyBody) error {
		return o.Erase(command, h.policy)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, erase)
}

// RepublishOrder handles POST /v1/orders/{number}/republish.
func (h *Handler) RepublishOrder(c echo.Context, numberText string) error {
	number, err := httpserver.ParseNumber(numberText)
	if err != nil {
		return err
	}
	if _, err := h.store.Republish(c.Request().Context(), number, orderstore.DefaultRepublishHandlers); err != nil {
		return err
	}
	return c.NoContent(http.StatusAccepted)
}

// commandFunc applies a request's body to a locked order.
type commandFunc[Body any] func(o *order.Order, command order.CommandContext, body Body) error

// executeCommand decodes the body, applies it to the order in one transaction, and responds with successStatus and the
// order. It returns order.ErrNotFound for an order that the caller may not see.
func executeCommand[Body any](
	h *Handler, c echo.Context, numberText string, ifMatch *string, successStatus int, apply commandFunc[Body],
) error {
	number, err := httpserver.ParseNumber(numberText)
	if err != nil {
		return err
	}
	body, err := httpserver.ReadOptionalBody[Body](c)
	if err != nil {
		return err
	}
	actor := httpserver.GetActor(c)
	var previousVersion int
	updated, err := h.store.Update(c.Request().Context(), number, func(o *order.Order, now time.Time) error {
		if !auth.CanViewOrder(actor, o) {
			return order.ErrNotFound
		}
		previousVersion = o.Version
		return apply(o, order.CommandContext{Actor: actor, At: now, IfVersion: parseIfMatch(ifMatch)}, body)
	})
	if err != nil {
		return err
	}
	if updated.Version == previousVersion {
		markReplayed(c)
	}
	return h.writeOrder(c, successStatus, updated, updated.Version)
}
