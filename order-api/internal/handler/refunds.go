package handler

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
	"github.com/jumun/jumun/internal/orderview"
)

// RefundOrder handles POST /v1/orders/{number}/refunds.
func (h *Handler) RefundOrder(c echo.Context, number string, params orderapi.RefundOrderParams) error {
	key, err := parseIdempotencyKey(params.IdempotencyKey)
	if err != nil {
		return err
	}
	refund := func(o *order.Order, command order.CommandContext, body orderapi.RefundRequest) error {
		return o.Refund(command, key, orderrequest.ToRefundRequest(body), h.policy)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusCreated, refund)
}

// SettleRefund handles POST /v1/orders/{number}/refunds/{index}/settle.
func (h *Handler) SettleRefund(c echo.Context, number string, index int, params orderapi.SettleRefundParams) error {
	settle := func(o *order.Order, command order.CommandContext, _ emptyBody) error {
		return o.SettleManualRefund(command, index)
	}
	return executeCommand(h, c, number, params.IfMatch, http.StatusOK, settle)
}

// PreviewRefund handles POST /v1/orders/{number}/refunds/preview.
func (h *Handler) PreviewRefund(c echo.Context, number string, params orderapi.PreviewRefundParams) error {
	body, err := httpserver.ReadOptionalBody[orderapi.RefundRequest](c)
	if err != nil {
		return err
	}
	o, err := h.loadOrder(c, number)
	if err != nil {
		return err
	}
	command := order.CommandContext{
		Actor: httpserver.GetActor(c), At: h.cfg.Now(), IfVersion: parseIfMatch(params.IfMatch),
	}
	preview, err := o.PreviewRefund(command, orderrequest.ToRefundRequest(body), h.policy)
	if err != nil {
		return err
	}
	httpserver.SetVersionETag(c, o.Version)
	return c.JSON(http.StatusOK, orderview.ToRefundAmounts(preview))
}
