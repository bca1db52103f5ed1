package handler

import (
	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// markReplayed marks the response as the replay of an earlier request, which changed nothing.
func markReplayed(c echo.Context) { c.Response().Header().Set("Idempotent-Replayed", "true") }

// writeOrder responds with the caller's view of a version of current, and its ETag.
func (h *Handler) writeOrder(c echo.Context, status int, current *order.Order, version int) error {
	actor := httpserver.GetActor(c)
	orderDocument := document.BuildOrder(current)
	view := h.views.SelectView(actor.Role, &orderDocument)
	if version != current.Version {
		past, err := current.GetAtVersion(version)
		if err != nil {
			return err
		}
		orderDocument = document.BuildOrder(past)
	}
	isCourier := auth.IsActiveCourier(actor, current)
	if actor.Role == order.RoleDispatcher || actor.Role == order.RoleDelivery && !isCourier {
		httpserver.SetVersionETag(c, version)
		return c.JSON(status, orderview.ToProgress(&orderDocument))
	}
	if err := httpserver.LogAccess(c, orderDocument.Number); err != nil {
		return err
	}
	httpserver.SetVersionETag(c, version)
	if isCourier {
		return c.JSON(status, orderview.ToCourierProgress(&orderDocument))
	}
	return c.JSON(status, new(view.ToOrderResponse(&orderDocument)))
}
