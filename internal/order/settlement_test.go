package order_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

func TestSettlement_IsManualOnlyForCollectedMoney(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newCashDetails(9000))
	require.NoError(t, o.Accept(shopCommand, 0))
	recordRefund(t, o, "before", order.RefundRequest{Amount: 1000})
	require.NoError(t, o.Complete(shopCommand, policy))
	recordRefund(t, o, "after", order.RefundRequest{Amount: 2000})
	require.Equal(t, order.RefundSettled, o.GetRefundStatus(0))
	require.Equal(t, order.RefundManual, o.GetRefundStatus(1))
	require.Empty(t, o.ListNotifications(o.Version))

	require.Equal(t, order.CodeWrongStatus, order.GetErrorCode(o.SettleManualRefund(shopCommand, 0)))
	require.Equal(t, order.CodeNotFound, order.GetErrorCode(o.SettleManualRefund(shopCommand, 2)))
	require.NoError(t, o.SettleManualRefund(shopCommand, 1))
	require.NoError(t, o.SettleManualRefund(shopCommand, 1))
	require.Equal(t, 6, o.Version)
	require.Equal(t, order.RefundSettled, o.GetRefundStatus(1))
	require.Equal(t, []order.Notification{{Event: o.History[4], To: order.RoleCustomer}}, o.ListNotifications(6))
}

func TestRefund_CancelsAnOpenOrderWithNoLineLeft(t *testing.T) {
	t.Parallel()
	details := newMixedDetails()
	details.Fulfillment.Fee, details.Payments[0].Amount = 3000, 13_000
	o := createOrder(t, details)
	completeAllRequests(t, o)
	require.NoError(t, o.Accept(shopCommand, 0))
	recordRefund(t, o, "first", newUnitRefundRequest(0))
	require.Equal(t, order.Accepted, o.Status)
	recordRefund(t, o, "last", newUnitRefundRequest(1))
	require.Equal(t, order.Cancelled, o.Status)
	completeAllRequests(t, o)
	requireFullyRefunded(t, o)
	require.True(t, o.Saga.CouponReturned)
}

func TestResolve_CountsAManualPaymentOnce(t *testing.T) {
	t.Parallel()
	for name, gatewayReturned := range map[string]order.Won{"OnTheDashboard": 3000, "ByOtherMeans": 0, "Both": 1000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := createOrderInStatus(t, order.Completed)
			recordRefund(t, o, "first", order.RefundRequest{Amount: 3000})
			recordRefund(t, o, "second", order.RefundRequest{Amount: 2000})
			result := order.ProviderResult{RejectionCode: "NOT_CANCELABLE_PAYMENT"}
			o.RecordResult(acquireLease(t, o, order.ProviderPayments), result, startTime)

			resolution := order.Resolution{
				Provider: order.ProviderPayments, GatewayReturned: gatewayReturned, WallClock: startTime,
			}
			require.Equal(t, order.CodeInvalid, order.GetErrorCode(o.Resolve(supportCommand, resolution, policy)))
			resolution.Note = "paid by hand"
			require.NoError(t, o.Resolve(supportCommand, resolution, policy))
			require.Equal(t, order.RefundSettled, o.GetRefundStatus(0))
			require.Equal(t, order.RefundPending, o.GetRefundStatus(1))

			next := acquireLease(t, o, order.ProviderPayments)
			require.EqualValues(t, 2000, o.GetGatewayShortfall(next, gatewayReturned))
			require.Zero(t, o.GetGatewayShortfall(next, gatewayReturned+2000))
			require.ErrorIs(t, o.Resolve(supportCommand, resolution, policy), order.ErrLeased)
		})
	}
}

func TestResolve_RejectsAConfirmationWhoseChargeIsNotReturned(t *testing.T) {
	t.Parallel()
	o := createOrderInStatus(t, order.Pending)
	o.ReleaseLease(acquireLease(t, o, order.ProviderPayments), order.ErrChargeConflict, startTime)
	resolution := order.Resolution{
		Provider: order.ProviderPayments, Note: "returned", GatewayReturned: 8000, WallClock: startTime,
	}
	require.Equal(t, order.CodeWrongStatus, order.GetErrorCode(o.Resolve(supportCommand, resolution, policy)))
	resolution.GatewayReturned = 9000
	require.NoError(t, o.Resolve(supportCommand, resolution, policy))
	require.Equal(t, order.Failed, o.Status)
	require.False(t, o.HasWorkFor(order.ProviderPayments, policy))
}
