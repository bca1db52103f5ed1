package handler

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/delivery"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/readmodel/document"
)

const (
	// providerTimeout keeps a tracking response under a second.
	providerTimeout = 700 * time.Millisecond
	// statusUnknown means that the provider has no record of the order.
	statusUnknown = "unknown"
)

// TrackOrder responds with an order and its status at the delivery service and the gateway, which it queries
// concurrently. A provider that fails is listed as unavailable, and does not fail the request.
func (h *Handler) TrackOrder(c echo.Context, numberText string) error {
	ctx := c.Request().Context()
	number, err := httpserver.ParseNumber(numberText)
	if err != nil {
		return err
	}
	found, err := h.findOrder(ctx, httpserver.GetActor(c), number)
	if err != nil {
		return err
	}
	payment, _ := lo.Find(found.Payments, func(payment document.Payment) bool { return payment.Key != "" })
	isDelivery, isPrepaid := found.Fulfillment.Type == order.Delivery, payment.Amount > 0

	if err := httpserver.LogAccess(c, found.Number); err != nil {
		return err
	}
	tracking := internalapi.Tracking{Order: h.toOrderResponse(c, found)}
	var lookups sync.WaitGroup
	if isDelivery && h.delivery != nil {
		lookups.Go(func() { tracking.Delivery = h.fetchDelivery(ctx, found) })
	}
	if isPrepaid && h.gateway != nil {
		lookups.Go(func() { tracking.Payment = h.fetchPayment(ctx, found, payment) })
	}
	lookups.Wait()

	if isDelivery && tracking.Delivery == nil {
		tracking.Unavailable = append(tracking.Unavailable, internalapi.PartDelivery)
	}
	if isPrepaid && tracking.Payment == nil {
		tracking.Unavailable = append(tracking.Unavailable, internalapi.PartPayment)
	}
	return c.JSON(http.StatusOK, &tracking)
}

// fetchDelivery returns the delivery of o, or nil if the request fails. The provider's client logs the error.
func (h *Handler) fetchDelivery(ctx context.Context, o *document.Order) *internalapi.LiveDelivery {
	live, err := h.delivery.GetStatus(ctx, o.Number)
	switch {
	case provider.IsRejection(err, delivery.CodeUnknownOrder):
		return &internalapi.LiveDelivery{Status: statusUnknown}
	case err != nil:
		return nil
	case live.ETA.IsZero():
		return &internalapi.LiveDelivery{Status: live.Status}
	default:
		return &internalapi.LiveDelivery{Status: live.Status, Eta: &live.ETA}
	}
}

// fetchPayment returns the gateway's state of payment, or nil if the request fails. It returns statusUnknown for
// a payment of another order, because two orders can have the same payment key. They can also have the same
// gateway_order_id, so a charge under such an id is shown only after o has recorded it.
func (h *Handler) fetchPayment(
	ctx context.Context, o *document.Order, payment document.Payment,
) *internalapi.LivePayment {
	live, err := h.gateway.Lookup(ctx, payment.Key)
	switch {
	case err != nil && !toss.IsPaymentNotFound(err):
		return nil
	case live.OrderID != cmp.Or(payment.GatewayOrderID, o.Number) || live.TotalAmount != int64(payment.Amount),
		live.IsCharged() && payment.GatewayOrderID != "" && o.Prepaid.Charged == 0,
		o.Failure != nil && o.Failure.Reason == order.PaymentMismatch:
		return &internalapi.LivePayment{Status: statusUnknown}
	default:
		return &internalapi.LivePayment{
			Status: live.Status, Amount: live.TotalAmount, Balance: live.BalanceAmount,
		}
	}
}
