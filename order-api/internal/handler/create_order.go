package handler

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/sharding"
)

// PlaceOrder handles POST /v1/orders.
func (h *Handler) PlaceOrder(c echo.Context, params orderapi.PlaceOrderParams) error {
	actor := httpserver.GetActor(c)
	key, err := parseIdempotencyKey(params.IdempotencyKey)
	if err != nil {
		return err
	}
	request, err := httpserver.ReadBody[orderapi.CreateOrderRequest](c)
	if err != nil {
		return err
	}
	details := orderrequest.ToDetails(request)
	if err := details.Normalize(); err != nil {
		return err
	}
	if err := h.checkProviders(details); err != nil {
		return err
	}

	fingerprint, err := h.vault.ComputeFingerprint(encodeCanonicalForm(details))
	if err != nil {
		return fmt.Errorf("%w: %w", sharding.ErrUnavailable, err)
	}
	if details.CashReceipt != nil {
		details.CashReceipt.Identity.Encrypt(h.vault.Seal)
	}
	created, isReplay, err := h.store.Create(c.Request().Context(),
		orderstore.CreateRequest{Details: *details, Actor: actor, Key: key, Fingerprint: fingerprint})
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderLocation, "/v1/orders/"+created.Number.String())
	if isReplay {
		markReplayed(c)
	}
	return h.writeOrder(c, http.StatusCreated, created, created.Version)
}

// DrawKey handles POST /v1/idempotency-keys. Its name is the published operationId.
func (h *Handler) DrawKey(c echo.Context) error {
	request, err := httpserver.ReadBody[orderapi.KeyRequest](c)
	if err != nil {
		return err
	}
	if err := order.ValidateID("/customer_id", request.CustomerID); err != nil {
		return err
	}
	key, err := h.store.GenerateIdempotencyKey(request.CustomerID)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, orderapi.KeyResponse{Key: key})
}

// checkProviders returns a validation error if details need a provider that is not configured.
func (h *Handler) checkProviders(details *order.Details) error {
	newError := func(pointer, settingName string) error {
		detail := "needs a provider, and " + settingName + " is not set"
		return order.NewValidationError(order.FieldError{Pointer: pointer, Detail: detail})
	}
	switch {
	case details.GetGatewayPayment().Amount > 0 && !h.cfg.Payments.IsSet():
		return newError("/payments", "ORDER_PAYMENTS_URL")
	case details.GetPointsAmount() > 0 && !h.cfg.Benefits.IsSet():
		return newError("/payments", "ORDER_BENEFITS_URL")
	case details.Coupon != nil && !h.cfg.Benefits.IsSet():
		return newError("/coupon", "ORDER_BENEFITS_URL")
	case details.CashReceipt != nil && !h.cfg.Receipts.IsSet():
		return newError("/cash_receipt", "ORDER_RECEIPTS_URL")
	default:
		return nil
	}
}
