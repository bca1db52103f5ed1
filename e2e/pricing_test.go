package e2e

import (
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func (f fixture) previewRefund(o api.Order, body string) (amounts orderapi.RefundAmounts) {
	f.t.Helper()
	response := f.requireStatus(http.StatusOK, newChangeRequest(getShopActor(o), o, "refunds/preview", body))
	require.NoError(f.t, json.Unmarshal([]byte(response.body), &amounts))
	return amounts
}

func (f fixture) placeAcceptedOrder(cart orderapi.CreateOrderRequest) api.Order {
	f.t.Helper()
	return f.applyTransitionsAndWait(f.placeOrder(cart), "accept")
}

func TestPricing_MatchesDocumentedNetPrices(t *testing.T) {
	f := newSharedFixture(t)
	cart := newFullCart(t)
	o := f.placeAcceptedOrder(cart)
	document, err := f.As(readerActor.Role, readerActor.ID).ReadDocument(t.Context(), o.Number, o.Version)
	require.NoError(t, err)
	require.Equal(t, o, document)
	require.Equal(t, []api.Won{28_500, 28_500}, []api.Won{o.Total, o.AmountDue})
	require.Equal(t, cart.ExternalID, o.ExternalID)
	require.Equal(t, cart.Metadata, o.Metadata)
	require.Equal(t, cart.Fulfillment, o.Fulfillment)
	require.Equal(t, cart.Fees, o.Fees)
	require.Equal(t, cart.Lines[0], o.Lines[0])

	for _, c := range []struct {
		parts                          string
		amount, discountShare, taxFree api.Won
	}{
		{`"lines":[{"index":0,"quantity":2}]`, 18_000, 4000, 0},
		{`"lines":[{"index":1,"quantity":1}]`, 9000, 1000, 9000},
		{`"delivery_fee":true`, 0, 3000, 0},
		{`"fees":[0,1]`, 1500, 0, 1000},
	} {
		expected := orderapi.RefundAmounts{
			Amount: c.amount, DiscountShare: c.discountShare, TaxFree: c.taxFree,
			Split: api.Split{OnDelivery: c.amount},
		}
		require.Equal(t, expected, f.previewRefund(o, `{"reason":"sold_out",`+c.parts+`}`), c.parts)
	}
	require.Equal(t, o, f.getOrder(o), "a preview must not change the order")
}

func TestPricing_MatchesDocumentedSubstitutionAndRefund(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeAcceptedOrder(newFullCart(t))
	difference := f.applyChange(getShopActor(o), o, "substitute", fullOrderSubstitution).Refunds[0]
	require.Equal(t, "substituted", difference.Reason)
	require.Equal(t, []api.Won{9000 - 5400, 9000 - 5400}, []api.Won{difference.Amount, difference.TaxFree})

	require.EqualValues(t, 9000+500, f.previewRefund(o, fullOrderRefund).Amount)
	o = f.requireStatus(http.StatusCreated, newChangeRequest(getShopActor(o), o, "refunds", fullOrderRefund)).order
	require.Equal(t, "재료 소진", o.Refunds[1].Note)
	require.Equal(t, []api.Won{9500, 28_500, 15_400}, []api.Won{o.Refunds[1].Amount, o.Total, o.AmountDue})

	o = f.applyTransitionsAndWait(o, "complete", "cancel")
	require.Equal(t,
		[]api.ReceiptEntry{{Amount: 15_400, TaxFree: 6400, Vat: 818}, {Amount: -15_400, TaxFree: -6400, Vat: -818}},
		o.CashReceipt.Entries)
	require.Equal(t, []sandbox.Receipt{{Amount: 15_400, TaxFree: 6400}, {Amount: -15_400, TaxFree: -6400}},
		f.GetLedger(t, o.Number).Receipts)
}

func TestPricing_SendsTaxFreeAmountToGateway(t *testing.T) {
	f := newSharedFixture(t)
	cart, payment := newFullCart(t), newCardPayment("", 28_500)
	cart.Payments, cart.CashReceipt = []api.Payment{payment}, nil
	o := f.placeAcceptedOrder(cart)
	requireReturned := func(amount, taxFree int64) {
		t.Helper()
		f.waitUntilProcessed(o)
		ledger := f.GetLedger(t, payment.GatewayOrderID)
		require.Equal(t, []int64{amount, taxFree}, []int64{ledger.Refunded, ledger.RefundedTaxFree})
	}
	f.refundOrder(o, newLineRefund(0))
	requireReturned(9000, 0)
	f.refundOrder(o, newLineRefund(1))
	requireReturned(18_000, 9000)
	f.applyTransitions(o, "cancel")
	requireReturned(28_500, 10_000)
}

func TestPricing_DeliveryCouponDoesNotReduceLineRefund(t *testing.T) {
	f := newSharedFixture(t)
	cart := newCart(newCardPayment("", 20_000))
	cart.Fulfillment.Fee = 3000
	cart.Coupon = &api.Coupon{Code: rand.Text(), Amount: 3000, Target: api.DiscountTargetDelivery}
	o := f.refundOrder(f.placeAcceptedOrder(cart), newLineRefund(0))
	f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 20_000, refunded: 10_000, coupon: 3000})
}

func TestPricing_DepositHasNoVAT(t *testing.T) {
	f := newSharedFixture(t)
	cart := withReceipt(testMobileNumber, newBaseCart(newCashPayment(12_000)))
	cart.Lines[0].UnitPrice, cart.Fees = 11_000, []api.Fee{{Name: "컵 보증금", Amount: 1000, TaxFree: true}}
	o := f.applyTransitionsAndWait(f.placeOrder(cart), "accept", "complete")
	require.Equal(t, []api.ReceiptEntry{{Amount: 12_000, TaxFree: 1000, Vat: 1000}}, o.CashReceipt.Entries)
	require.Equal(t, []sandbox.Receipt{{Amount: 12_000, TaxFree: 1000}}, f.GetLedger(t, o.Number).Receipts)
}

func TestPricing_RefundsDeliveryFeeOnce(t *testing.T) {
	f := newSharedFixture(t)
	cart := newBaseCart(newCardPayment("", 13_000))
	cart.Lines[0].UnitPrice, cart.Fulfillment.Fee = 10_000, 3000
	refund := orderapi.RefundRequest{Reason: "other", DeliveryFee: true}
	o := f.refundOrder(f.placeAcceptedOrder(cart), refund)
	f.requireProblem(http.StatusConflict, "refund_exceeds_balance", newRefundRequest(supportActor, o, refund))
	f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 13_000, refunded: 3000})
}

func TestPricing_ShowsAmountDueToCourier(t *testing.T) {
	f := newSharedFixture(t)
	cart := newCart(newCashPayment(10_000))
	cart.Lines[0].UnitPrice, cart.Lines[1].UnitPrice = 3000, 7000
	o := f.refundOrder(f.placeAcceptedOrder(cart), newLineRefund(0))
	f.assignCourier(o)
	require.EqualValues(t, 7000, f.requireStatus(http.StatusOK, newGetRequest(deliveryActor, o, "")).order.AmountDue)
}

func TestRefund_IsRejectedIfGatewayCannotRefundInPart(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeAcceptedOrder(newCart(newCardPayment(sandbox.PrefixNoPartial, 10_000)))
	refund := encodeJSON(newLineRefund(0))
	for route, body := range map[string]string{
		"refunds": refund, "refunds/preview": refund, "substitute": encodeJSON(newSubstitution(0, 4000, "")),
	} {
		request := newChangeRequest(getShopActor(o), o, route, body)
		f.requireProblem(http.StatusConflict, "partial_refund_unsupported", request)
	}
	require.Equal(t, o, f.getOrder(o))
	f.requireOutcome(f.applyTransitions(o, "cancel"), api.StatusCancelled,
		ledgerTotals{charged: 10_000, refunded: 10_000})
}

func TestRefund_OfExternalPaymentIsManual(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeOrder(newCart(api.Payment{Method: api.PaymentMethodExternal, Amount: 10_000}))
	require.Equal(t, api.StatusPlaced, o.Status)
	require.Zero(t, o.AmountDue)
	o = f.waitUntilProcessed(f.refundOrder(f.applyTransitions(o, "accept"), newLineRefund(0)))
	require.Equal(t, api.Split{External: 5000}, o.Refunds[0].Split)
	require.Equal(t, []api.RefundStatus{api.RefundStatusManual}, listRefundStatuses(o))
	require.NotContains(t, f.getNotifications(o), "refunded customer")

	o = f.applyTransitionsAndWait(o, "refunds/0/settle")
	require.Contains(t, f.getNotifications(o), "refunded customer")
	o = f.requireOutcome(f.applyTransitions(o, "cancel"), api.StatusCancelled, ledgerTotals{})
	require.Equal(t, []api.RefundStatus{api.RefundStatusSettled, api.RefundStatusManual}, listRefundStatuses(o))
}
