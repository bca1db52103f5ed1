package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/order"
)

func newSettleRequest(actor order.Actor, o api.Order, index string) apiRequest {
	return newTransitionRequest(actor, o, "refunds/"+index+"/settle")
}

// createManualRefund completes a cash order of 10,000 won, refunds 2,000, and returns the order.
func (f fixture) createManualRefund() api.Order {
	f.t.Helper()
	o := f.applyTransitions(f.placeOrder(newBaseCart(newCashPayment(10_000))), "accept", "complete")
	return f.waitUntilProcessed(f.refundOrder(o, newAmountRefund(2000)))
}

func TestManualRefund_IsOnlyForCollectedMoney(t *testing.T) {
	f := newSharedFixture(t)
	cardOnDelivery := api.Payment{Method: api.PaymentMethodCardOnDelivery, Amount: 10_000}
	for _, testCase := range []struct {
		name, transitions string
		payment           api.Payment
		expected          api.RefundStatus
	}{
		{"CashAfterCompletion", "accept complete", newCashPayment(10_000), api.RefundStatusManual},
		{"CardOnDeliveryAfterCompletion", "accept complete", cardOnDelivery, api.RefundStatusManual},
		{"CashBeforeCompletion", "accept", newCashPayment(10_000), api.RefundStatusSettled},
		{"PrepaidCardAfterCompletion", "accept complete", newCardPayment("", 10_000), api.RefundStatusSettled},
	} {
		f.runSubtest(testCase.name, func(f fixture) {
			o := f.applyTransitionsAndWait(f.placeOrder(newBaseCart(testCase.payment)),
				strings.Fields(testCase.transitions)...)
			o = f.waitUntilProcessed(f.refundOrder(o, newAmountRefund(2000)))
			require.Equal(f.t, []api.RefundStatus{testCase.expected}, listRefundStatuses(o))
			if testCase.expected != api.RefundStatusManual {
				f.requireProblem(http.StatusConflict, "wrong_status", newSettleRequest(supportActor, o, "0"))
				require.Equal(f.t, o, f.getOrder(o))
			}
		})
	}
}

func TestManualRefund_IsSettledOnceByShopOrSupport(t *testing.T) {
	f := newSharedFixture(t)
	o := f.refundOrder(f.createManualRefund(), newAmountRefund(1000))
	first := f.requireStatus(http.StatusOK, newSettleRequest(getShopActor(o), o, "1"))
	require.False(t, first.isReplayed())
	require.Equal(
		t,
		[]api.RefundStatus{api.RefundStatusManual, api.RefundStatusSettled},
		listRefundStatuses(first.order),
	)

	repeat := f.requireStatus(http.StatusOK, newSettleRequest(getShopActor(o), o, "1"))
	require.True(t, repeat.isReplayed())
	require.Equal(t, first.order, repeat.order)

	o = f.waitUntilProcessed(f.requireStatus(http.StatusOK, newSettleRequest(supportActor, o, "0")).order)
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled, api.RefundStatusSettled}, listRefundStatuses(o))
	require.Equal(t, 2, countEvents(o, "order.refund_settled"))
}

func TestManualRefund_RejectsOtherRoles(t *testing.T) {
	f := newSharedFixture(t)
	o := f.createManualRefund()
	f.requireProblem(http.StatusUnauthorized, "unauthorized", newSettleRequest(order.Actor{}, o, "0"))
	for _, actor := range []order.Actor{checkoutActor, getCustomerActor(o), deliveryActor, readerActor} {
		f.requireProblem(http.StatusForbidden, "forbidden", newSettleRequest(actor, o, "0"))
	}
	otherShop := order.Actor{Role: order.RoleShop, ID: "other-shop"}
	f.requireProblem(http.StatusNotFound, "not_found", newSettleRequest(otherShop, o, "0"))
	require.Equal(t, o, f.getOrder(o))
}

func TestManualRefund_RejectsBadIndexAndStaleVersion(t *testing.T) {
	f := newSharedFixture(t)
	o := f.createManualRefund()
	for _, index := range []string{"1", "-1"} {
		f.requireProblem(http.StatusNotFound, "not_found", newSettleRequest(supportActor, o, index))
	}
	for _, index := range []string{"first", "0.5", "99999999999999999999"} {
		response := f.requireStatus(http.StatusBadRequest, newSettleRequest(supportActor, o, index))
		require.Contains(t, response.problem.Detail, "index")
	}
	request := newSettleRequest(supportActor, o, "0")
	request.ifMatch = `"1"`
	f.requireProblem(http.StatusPreconditionFailed, "stale_version", request)
	require.Equal(t, o, f.getOrder(o))
}
