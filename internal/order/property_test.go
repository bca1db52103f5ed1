package order_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

func drawAmount(t *rapid.T, lowest, highest order.Won) order.Won {
	return order.Won(rapid.Int64Range(int64(lowest), int64(highest)).Draw(t, "amount"))
}

// drawDiscountScope returns a random scope, and the price of its target that the discounts of details leave.
func drawDiscountScope(t *rapid.T, details order.Details) (order.DiscountScope, order.Won) {
	var scope order.DiscountScope
	var price order.Won
	switch index := rapid.IntRange(-2, len(details.Lines)-1).Draw(t, "target"); index {
	case -2:
		return scope, details.GetTotal()
	case -1:
		scope.Target, price = order.TargetDelivery, details.Fulfillment.Fee
	default:
		scope.Target, scope.LineIndex = order.TargetLine, &index
		price = details.Lines[index].GetPriceWithOptions() * order.Won(details.Lines[index].Quantity)
	}
	for _, discount := range details.Discounts {
		if assert.ObjectsAreEqual(scope, discount.DiscountScope) {
			price -= discount.Amount
		}
	}
	return scope, min(price, details.GetTotal())
}

func drawDetails(t *rapid.T) order.Details {
	details := withReceipt(newDetails(make([]order.Won, rapid.IntRange(1, 5).Draw(t, "lines"))))
	for i := range details.Lines {
		line := &details.Lines[i]
		line.UnitPrice, line.Quantity = drawAmount(t, 0, 30_000), rapid.IntRange(1, 4).Draw(t, "quantity")
		line.IsTaxFree = rapid.Bool().Draw(t, "line is tax-free")
		line.Options = []order.Option{{
			ID: "o", Name: "곱빼기", Price: drawAmount(t, -line.UnitPrice/3, 1000),
			Quantity: rapid.IntRange(0, 3).Draw(t, "option quantity"),
		}}
	}
	details.Fulfillment.Fee = drawAmount(t, 0, 4000)
	for range rapid.IntRange(0, 3).Draw(t, "fees") {
		fee := order.Fee{Name: "포장비", Amount: drawAmount(t, 0, 2000), IsTaxFree: rapid.Bool().Draw(t, "tax-free")}
		details.Fees = append(details.Fees, fee)
	}
	for range rapid.IntRange(0, 4).Draw(t, "discounts") {
		scope, limit := drawDiscountScope(t, details)
		discount := newDiscount(drawAmount(t, 0, limit), scope.Target, scope.LineIndex)
		details.Discounts = append(details.Discounts, discount)
	}
	scope, limit := drawDiscountScope(t, details)
	if amount := drawAmount(t, 0, limit); amount > 0 {
		details.Coupon = &order.Coupon{Code: "C", Amount: amount, DiscountScope: scope}
	}
	remainingAmount := details.GetTotal()
	methodGroups := [][]order.Method{
		{order.Points}, {order.External}, {order.Card, order.BankTransfer},
		{order.CashOnDelivery, order.CardOnDelivery},
	}
	for i, methods := range methodGroups {
		amount := remainingAmount
		if i < len(methodGroups)-1 {
			amount = drawAmount(t, 0, remainingAmount)
		}
		remainingAmount -= amount
		if amount > 0 {
			method := rapid.SampledFrom(methods).Draw(t, "method")
			details.Payments = append(details.Payments, newPayment(method, amount))
		}
	}
	return details
}

func requireFullyRefunded(t require.TestingT, o *order.Order) {
	amount, vat := o.Receipt.GetBalance()
	require.Zero(t, amount)
	require.Zero(t, vat)
	require.Equal(t, o.Saga.Charged, o.Saga.Returned)
	if o.Saga.Hold != "" {
		require.Equal(t, o.GetPointsAmount(), o.Saga.PointsReturned)
	}
	for i, refund := range o.Refunds {
		if refund.Manual || refund.Split.External > 0 {
			require.Equal(t, order.RefundManual, o.GetRefundStatus(i))
			require.NoError(t, o.SettleManualRefund(supportCommand, i))
		}
		require.Equal(t, order.RefundSettled, o.GetRefundStatus(i))
	}
}

// simulation applies random commands, timeouts and delayed provider results to one order.
type simulation struct {
	o *order.Order
	// pendingProviders are the providers that have an outbox entry.
	pendingProviders []order.Provider
	keys             []string
}

func (s *simulation) updateOrder(apply func(o *order.Order)) {
	before := *s.o
	apply(s.o)
	s.recordEntries(outbox.ListNewEntries(&before, s.o, policy))
}

func (s *simulation) recordEntries(entries []outbox.Entry) {
	for _, entry := range entries {
		s.pendingProviders = append(s.pendingProviders, entry.Handler.GetProvider())
	}
}

// runProviderStep leases a request, records its result or deletes the outbox entry. Without an entry it does nothing.
func (s *simulation) runProviderStep(t *rapid.T, provider order.Provider, mayReject bool) {
	if !slices.Contains(s.pendingProviders, provider) {
		return
	}
	request, isPending := s.o.FindPendingRequest(provider)
	switch {
	case isPending:
		result := newSuccessResult(request)
		if mayReject && rapid.IntRange(0, 9).Draw(t, "rejection") == 9 {
			result = order.ProviderResult{RejectionCode: "NO", Reason: order.PaymentDeclined}
		}
		s.updateOrder(func(o *order.Order) { o.RecordResult(request, result, startTime) })
	case s.o.HasWorkFor(provider, policy):
		key := acquireLease(t, s.o, provider).Key
		require.NotContains(t, s.keys, key)
		s.keys = append(s.keys, key)
	default:
		s.pendingProviders = slices.DeleteFunc(s.pendingProviders, func(pending order.Provider) bool {
			return pending == provider
		})
	}
}

func (s *simulation) runRandomAction(t *rapid.T, step int) {
	o, key := s.o, strconv.Itoa(step)
	switch rapid.IntRange(0, 11).Draw(t, "action") {
	case 0, 1:
		s.updateOrder(func(o *order.Order) { _ = o.Accept(shopCommand, 0) })
	case 2:
		s.updateOrder(func(o *order.Order) { _ = o.Complete(shopCommand, policy) })
	case 3, 4:
		request := newUnitRefundRequest(rapid.IntRange(0, len(o.ListLines())-1).Draw(t, "line"))
		if rapid.Bool().Draw(t, "by amount") {
			request = order.RefundRequest{Amount: drawAmount(t, 1, o.GetTotal()+1)}
		}
		request.Reason = order.Other
		s.updateOrder(func(o *order.Order) { _ = o.Refund(supportCommand, key, request, policy) })
	case 5:
		index := rapid.IntRange(0, len(o.ListLines())-1).Draw(t, "line")
		request := newSubstitution(index, drawAmount(t, 0, o.ListLines()[index].GetPriceWithOptions()))
		request.Line.IsTaxFree = rapid.Bool().Draw(t, "substitute is tax-free")
		s.updateOrder(func(o *order.Order) { _ = o.Substitute(shopCommand, key, request) })
	case 11:
		s.updateOrder(func(o *order.Order) { o.Expire(startTime.Add(48*time.Hour), policy, false) })
	default:
		for _, provider := range rapid.SliceOfN(rapid.SampledFrom(allProviders), 1, 6).Draw(t, "providers") {
			s.runProviderStep(t, provider, true)
		}
	}
}

func TestOrder_KeepsAmountInvariantsInRandomLifecycles(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		o := createOrder(t, drawDetails(t))
		s := &simulation{o: o}
		s.recordEntries(outbox.ListNewEntries(nil, o, policy))
		for step := range 60 - rapid.IntRange(0, 60).Draw(t, "omitted step count") {
			s.runRandomAction(t, step)
			refunded := o.SumRefunds()
			require.LessOrEqual(t, refunded.Gateway, o.GetGatewayPayment().Amount)
			require.LessOrEqual(t, refunded.OnDelivery, o.GetOnDeliveryPayment().Amount)
			require.LessOrEqual(t, refunded.Points, o.GetPointsAmount())
			for _, refund := range o.Refunds {
				require.True(t, 0 <= refund.TaxFree && refund.TaxFree <= refund.Split.GetTotal(), "%+v", refund)
			}
			require.LessOrEqual(t, o.Saga.Returned, o.Saga.Charged)
			require.LessOrEqual(t, o.Saga.PointsReturned, o.GetPointsAmount())
		}

		s.updateOrder(func(o *order.Order) { _ = o.Cancel(supportCommand, cancelRequest, policy) })
		hasEntry := func(provider order.Provider) bool { return slices.Contains(s.pendingProviders, provider) }
		for slices.ContainsFunc(allProviders, hasEntry) {
			for _, provider := range allProviders {
				s.runProviderStep(t, provider, false)
			}
		}
		requireFullyRefunded(t, o)
		require.Empty(t, o.PendingRequests)
		require.Equal(t, o.Coupon != nil && o.Saga.Hold != "", o.Saga.CouponReturned)
		require.Equal(t, o.State, order.Replay(orderNumber, o.Details, o.History).State)
	})
}
