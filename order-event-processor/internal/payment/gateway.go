// Package payment translates the saga's requests for the payment gateway and the benefits system, and their responses
// into final results. The order package decides the saga's steps.
package payment

import (
	"context"
	"errors"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
)

// Gateway charges and refunds through Toss Payments.
type Gateway struct {
	*toss.Payments
	// ListOrdersByPaymentKey returns the orders with paymentKey that have recorded a charge or have a pending request.
	ListOrdersByPaymentKey func(ctx context.Context, paymentKey string) ([]*order.Order, error)
}

// Send implements saga.Provider.
func (g Gateway) Send(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (order.ProviderResult, error) {
	if request.Kind == order.ConfirmPayment {
		return g.confirmPayment(ctx, o, request)
	}
	return g.cancelPayment(ctx, o, request)
}

// cancelPayment refunds the amount that the gateway has not yet refunded, or closes a virtual account. It does not
// rely on the idempotency key, which covers neither a changed secret key nor a cancellation on the dashboard.
func (g Gateway) cancelPayment(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (order.ProviderResult, error) {
	body, isNeeded, err := g.planCancellation(ctx, o, request)
	if err != nil || !isNeeded {
		return saga.ToResult(err)
	}
	payment, cancelErr := g.Cancel(ctx, request.GetIdempotencyKey(), o.GetGatewayPayment().Key, body)
	if cancelErr == nil {
		// A shard that was restored from a backup can give the key of a smaller refund to this one.
		if body.Amount != nil && o.GetGatewayShortfall(request, order.Won(payment.GetReturnedAmount())) > 0 {
			cause := errors.New("the gateway replayed the response to a smaller refund")
			return order.ProviderResult{}, saga.RetireKey(cause)
		}
		return order.ProviderResult{}, nil
	}
	_, isNeeded, err = g.planCancellation(ctx, o, request)
	if err != nil || !isNeeded {
		return saga.ToResult(err)
	}
	return saga.ResolveFailure(request, toss.ClassifyFailure(cancelErr))
}

// planCancellation looks the payment up, and returns the cancellation that completes request, if one is needed.
func (g Gateway) planCancellation(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (body toss.CancelRequest, isNeeded bool, err error) {
	payment, err := g.Lookup(ctx, o.GetGatewayPayment().Key)
	if err != nil {
		return body, false, fmt.Errorf("look up the payment: %w", err)
	}
	body.Reason = "주문 환불 " + o.Number.String()
	if request.Kind == order.CloseVirtualAccount {
		hasBalance := payment.IsCharged() && payment.BalanceAmount > 0
		return body, payment.Status == toss.StatusWaitingForDeposit || hasBalance, nil
	}
	shortfall := o.GetGatewayShortfall(request, order.Won(payment.GetReturnedAmount()))
	amount := order.TaxedAmount{Total: shortfall, TaxFree: min(request.TaxFree, shortfall)}
	if payment.TaxFreeAmount != nil {
		// The checkout or the dashboard may have left another tax-free balance than the order implies.
		amount = amount.FitInto(
			order.TaxedAmount{Total: order.Won(payment.BalanceAmount), TaxFree: order.Won(*payment.TaxFreeAmount)})
	}
	body.Amount, body.TaxFreeAmount = new(int64(amount.Total)), int64(amount.TaxFree)
	body.RefundableAmount = payment.BalanceAmount
	return body, shortfall > 0, nil
}
