package handler

import (
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// GetOrder handles GET /v1/orders/{number}.
func (h *Handler) GetOrder(c echo.Context, number string, params orderapi.GetOrderParams) error {
	if params.Version != nil && *params.Version < 1 {
		return httpserver.NewMalformedError("version must be 1 or more")
	}
	o, err := h.loadOrder(c, number)
	if err != nil {
		return err
	}
	if actor := httpserver.GetActor(c); actor.Role == order.RoleDelivery && !auth.IsActiveCourier(actor, o) {
		return order.Errorf(order.CodeForbidden, "the role delivery may read only an open order that is assigned to it")
	}
	return h.writeOrder(c, http.StatusOK, o, lo.FromPtrOr(params.Version, o.Version))
}

// GetEvents handles GET /v1/orders/{number}/events.
func (h *Handler) GetEvents(c echo.Context, number string) error {
	o, err := h.loadOrder(c, number)
	if err != nil {
		return err
	}
	orderDocument := document.BuildOrder(o)
	if err := httpserver.LogAccess(c, orderDocument.Number); err != nil {
		return err
	}
	view := h.views.SelectView(httpserver.GetActor(c).Role, &orderDocument)
	return c.JSON(http.StatusOK, orderapi.History{Events: view.ToHistoryResponse(&orderDocument, o.EventNotes)})
}

// loadOrder reads an order from its shard. It returns order.ErrNotFound for one that the caller may not see.
func (h *Handler) loadOrder(c echo.Context, numberText string) (*order.Order, error) {
	actor := httpserver.GetActor(c)
	number, err := httpserver.ParseNumber(numberText)
	if err != nil {
		return nil, err
	}
	o, err := h.store.Get(c.Request().Context(), number)
	if err == nil && !auth.CanViewOrder(actor, o) {
		return nil, order.ErrNotFound
	}
	return o, err
}
