package order_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

func TestRefund_DeductsCouponShareAndUsesGatewayFirst(t *testing.T) {
	t.Parallel()
	o := createCompletedOrder(t, newMixedDetails())
	require.Equal(t, order.Split{Gateway: 7500}, recordRefund(t, o, "a", newUnitRefundRequest(0)).Split)
	require.Equal(t, order.Split{Gateway: 2500, Points: 5000}, recordRefund(t, o, "b", newUnitRefundRequest(1)).Split)
	completeAllRequests(t, o)
	require.False(t, o.Saga.CouponReturned, "only a cancellation returns the coupon")

	require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))
	completeAllRequests(t, o)
	require.True(t, o.Saga.CouponReturned)
}

func TestRefund_AssignsCouponRemainderToLastUnit(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{1000, 1000, 1000}, newPayment(order.CashOnDelivery, 1000))
	details.Coupon = &order.Coupon{Code: "C", Amount: 2000}
	o := createCompletedOrder(t, details)
	for i, expected := range []order.Won{334, 334, 332} {
		require.Equal(t, expected, recordRefund(t, o, string(rune('a'+i)), newUnitRefundRequest(i)).Split.GetTotal())
	}
}

func TestRefund_IsIdempotentByKey(t *testing.T) {
	t.Parallel()
	o := createCompletedOrder(t, newCashDetails(9000))
	request := order.RefundRequest{Amount: 4000, Reason: order.SoldOut}
	recordRefund(t, o, "k", request)
	require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))

	version := o.Version
	require.NoError(t, o.Refund(shopCommand, "k", request, policy))
	require.Equal(t, version, o.Version)
	request.Amount++
	require.ErrorIs(t, o.Refund(supportCommand, "k", request, policy), order.ErrKeyReused)
}

func TestRefund_RejectsInvalidRequests(t *testing.T) {
	t.Parallel()
	duplicateLines := []order.RefundedLine{{Index: 0, Quantity: 1}, {Index: 0, Quantity: 1}}
	for name, testCase := range map[string]struct {
		command  order.CommandContext
		request  order.RefundRequest
		expected order.Code
	}{
		"above balance": {supportCommand, order.RefundRequest{Amount: 9001}, order.CodeRefundExceedsBalance},
		"duplicate line": {supportCommand,
			newPartsRequest(order.RefundedParts{Lines: duplicateLines}), order.CodeRefundExceedsBalance},
		"no such line":  {supportCommand, newUnitRefundRequest(1), order.CodeInvalid},
		"empty request": {supportCommand, order.RefundRequest{}, order.CodeInvalid},
		"amount and lines": {supportCommand,
			order.RefundRequest{Amount: 1, RefundedParts: newUnitRefundRequest(0).RefundedParts}, order.CodeInvalid},
		"shop, completed": {shopCommand, newUnitRefundRequest(0), order.CodeWrongStatus},
	} {
		o := createCompletedOrder(t, newCashDetails(9000))
		testCase.request.Reason = order.Other
		err := o.Refund(testCase.command, "k", testCase.request, policy)
		require.Equal(t, testCase.expected, order.GetErrorCode(err), name)
		require.Empty(t, o.Refunds, name)
	}
}
