package payment

import (
	"context"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider/benefits"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
)

// Benefits is the saga.Provider for coupons and points. The ID of an order's hold is its number.
type Benefits struct{ *benefits.Client }

// Send implements saga.Provider.
func (b Benefits) Send(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (order.ProviderResult, error) {
	holdID := o.Number.String()
	switch request.Kind {
	case order.HoldBenefits:
		return b.holdBenefits(ctx, o)
	case order.CommitBenefits:
		return saga.ToResult(b.Commit(ctx, holdID))
	case order.ReleaseBenefits:
		return saga.ToResult(b.Release(ctx, holdID))
	default:
		return saga.ToResult(b.GiveBack(ctx, holdID, request.Key, int64(request.Amount), request.Coupon))
	}
}

// holdBenefits reserves the order's coupon and points, and maps a rejection to the order's failure reason.
func (b Benefits) holdBenefits(ctx context.Context, o *order.Order) (order.ProviderResult, error) {
	hold := benefits.Hold{ID: o.Number.String(), CustomerID: o.Customer.ID, Points: int64(o.GetPointsAmount())}
	if o.Coupon != nil {
		hold.CouponCode, hold.CouponAmount = o.Coupon.Code, int64(o.Coupon.Amount)
	}
	result, err := saga.ToResult(b.Hold(ctx, hold))
	switch result.RejectionCode {
	case benefits.CodeInsufficientPoints:
		result.Reason = order.InsufficientPoints
	case benefits.CodeCouponUnavailable:
		result.Reason = order.CouponUnavailable
	case "":
	default:
		result.Reason = order.PaymentDeclined
	}
	return result, err
}
