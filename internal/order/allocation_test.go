package order_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/order"
)

func newDiscount(amount order.Won, target order.DiscountTarget, lineIndex *int) order.Discount {
	scope := order.DiscountScope{Target: target, LineIndex: lineIndex}
	return order.Discount{Name: "할인", Amount: amount, DiscountScope: scope}
}

// withPayment returns details that are paid in full with method.
func withPayment(details order.Details, method order.Method) order.Details {
	details.Payments = []order.Payment{newPayment(method, details.GetTotal())}
	return details
}

func newPartsRequest(parts order.RefundedParts) order.RefundRequest {
	return order.RefundRequest{RefundedParts: parts, Reason: order.SoldOut}
}

func newSubstitution(index int, price order.Won) order.SubstitutionRequest {
	return order.SubstitutionRequest{
		Replaced: order.RefundedLine{Index: index, Quantity: 1},
		Line:     order.Line{MenuID: "m-2", Name: "라면", UnitPrice: price, Quantity: 1},
	}
}

func TestRefund_KeepsLinePriceUnderDeliveryCoupon(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{10_000, 10_000})
	details.Fulfillment.Fee = 3000
	details.Coupon = &order.Coupon{Code: "FREE", Amount: 3000}
	untargeted := createAcceptedOrder(t, withPayment(details, order.Card))
	require.EqualValues(t, 8500, recordRefund(t, untargeted, "line", newUnitRefundRequest(0)).Split.Gateway)

	details.Coupon = &order.Coupon{Code: "FREE", Amount: 3000}
	details.Coupon.Target = order.TargetDelivery
	o := createAcceptedOrder(t, withPayment(details, order.Card))
	require.EqualValues(t, 10_000, recordRefund(t, o, "line", newUnitRefundRequest(0)).Split.Gateway)
	refund := recordRefund(t, o, "fee", newPartsRequest(order.RefundedParts{DeliveryFee: true}))
	require.Zero(t, refund.Split)
	require.EqualValues(t, 3000, refund.CouponShare)
	require.Empty(t, listRecipients(o, o.Version))
}

func TestRefund_SpreadsOrderDiscountOverNetPrices(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{22_000, 10_000})
	details.Lines[1].IsTaxFree = true
	details.Discounts = []order.Discount{newDiscount(2000, order.TargetLine, new(0))}
	details.Coupon = &order.Coupon{Code: "C", Amount: 3000}
	o := createCompletedOrder(t, withPayment(details, order.Card))

	taxable := recordRefund(t, o, "0", newUnitRefundRequest(0))
	require.Equal(t, []order.Won{18_000, 0, 2000, 2000},
		[]order.Won{taxable.Split.Gateway, taxable.TaxFree, taxable.CouponShare, taxable.DiscountShare})
	taxFree := recordRefund(t, o, "1", newUnitRefundRequest(1))
	require.Equal(t, []order.Won{9000, 9000, 1000, 0},
		[]order.Won{taxFree.Split.Gateway, taxFree.TaxFree, taxFree.CouponShare, taxFree.DiscountShare})
}

func TestRefund_ReturnsEachFeeOnce(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{10_000})
	details.Fulfillment.Fee, details.Fees = 3000, []order.Fee{{Name: "포장비", Amount: 500}}
	o := createAcceptedOrder(t, withPayment(details, order.Card))
	for key, parts := range map[string]order.RefundedParts{
		"delivery": {DeliveryFee: true}, "fee": {FeeIndexes: []int{0}},
	} {
		recordRefund(t, o, key, newPartsRequest(parts))
		err := o.Refund(supportCommand, key+" again", newPartsRequest(parts), policy)
		require.Equal(t, order.CodeRefundExceedsBalance, order.GetErrorCode(err))
		require.ErrorIs(t, o.Refund(supportCommand, key, newPartsRequest(order.RefundedParts{
			DeliveryFee: true, FeeIndexes: []int{0},
		}), policy), order.ErrKeyReused)
	}
	require.EqualValues(t, 10_000, o.GetBalance())
}

func TestReceipt_OmitsTaxFreePartFromVAT(t *testing.T) {
	t.Parallel()
	details := withReceipt(newDetails([]order.Won{11_000}))
	details.Fees = []order.Fee{{Name: "컵 보증금", Amount: 1000, IsTaxFree: true}}
	o := createCompletedOrder(t, withPayment(details, order.CashOnDelivery))
	recordRefund(t, o, "deposit", newPartsRequest(order.RefundedParts{FeeIndexes: []int{0}}))
	completeAllRequests(t, o)
	require.Equal(t, []order.ReceiptEntry{
		{Amount: 12_000, VAT: 1000, TaxFree: 1000, Key: o.Receipt.Entries[0].Key},
		{Amount: -1000, VAT: 0, TaxFree: -1000, Key: o.Receipt.Entries[1].Key},
	}, o.Receipt.Entries)
}

func TestReceipt_ReportsTaxFreePartThatCardDoesNotKeep(t *testing.T) {
	t.Parallel()
	details := withReceipt(newDetails([]order.Won{10_000, 5000, 5000},
		newPayment(order.Card, 10_000), newPayment(order.CashOnDelivery, 10_000)))
	details.Lines[0].IsTaxFree = true
	o := createAcceptedOrder(t, details)
	recordRefund(t, o, "taxable", newUnitRefundRequest(1))
	require.NoError(t, o.Complete(shopCommand, policy))
	requests := completeAllRequests(t, o)
	require.Equal(t, []order.RequestKind{order.ReturnPayment, order.IssueReceipt}, listKinds(requests))
	require.Zero(t, requests[0].TaxFree, "the card keeps its tax-free 5,000")
	require.Equal(t, []order.Won{10_000, 5000, 455},
		[]order.Won{requests[1].Amount, requests[1].TaxFree, requests[1].VAT})
}

func TestReceipt_OmitsCashThatShopReports(t *testing.T) {
	t.Parallel()
	details := withReceipt(newDetails([]order.Won{200_000},
		newPayment(order.BankTransfer, 50_000), newPayment(order.CashOnDelivery, 150_000)))
	details.Shop.IssuesReceipts = true
	o := createCompletedOrder(t, details)
	completeAllRequests(t, o)
	balance, _ := o.Receipt.GetBalance()
	require.EqualValues(t, 50_000, balance.Total)
}

func TestReceipt_FollowsTaxOfSubstitute(t *testing.T) {
	t.Parallel()
	details := withReceipt(newDetails([]order.Won{11_000}))
	details.Lines[0].IsTaxFree = true
	o := createAcceptedOrder(t, withPayment(details, order.CashOnDelivery))
	require.NoError(t, o.Substitute(shopCommand, "key", newSubstitution(0, 5500)))
	require.NoError(t, o.Complete(shopCommand, policy))
	completeAllRequests(t, o)
	balance, vat := o.Receipt.GetBalance()
	require.Equal(t, order.TaxedAmount{Total: 5500}, balance)
	require.EqualValues(t, 500, vat)
}

func TestNormalize_RejectsDiscountAboveItsTarget(t *testing.T) {
	t.Parallel()
	for expected, discounts := range map[string][]order.Discount{
		"/discounts/0/amount must not exceed its target: the delivery fee costs 3000 won, and its discounts are 3001": {
			newDiscount(3000, order.TargetDelivery, nil), newDiscount(1, order.TargetDelivery, nil),
		},
		"/discounts/0/amount must not exceed its target: line 1 costs 4000 won, and its discounts are 4001": {
			newDiscount(4001, order.TargetLine, new(1)),
		},
		"/discounts/1/amount must not exceed its target: the order costs 14000 won, and its discounts are 14001": {
			newDiscount(3000, order.TargetDelivery, nil), newDiscount(14_001, "", nil),
		},
		"/discounts/0/line_index is required for the target line":    {newDiscount(1, order.TargetLine, nil)},
		"/discounts/0/line_index belongs only to the target line":    {newDiscount(1, "", new(0))},
		"/discounts/0/line_index must be a whole number from 0 to 1": {newDiscount(1, order.TargetLine, new(2))},
	} {
		details := newDetails([]order.Won{10_000, 4000})
		details.Fulfillment.Fee, details.Discounts = 3000, discounts
		require.EqualError(t, details.Normalize(), expected)
	}
}

func TestNormalize_RejectsNegativeUnitPrice(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{1000})
	details.Lines[0].Options = []order.Option{{ID: "o", Name: "빼기", Price: -500, Quantity: 2}}
	require.NoError(t, details.Normalize())
	details.Lines[0].Options[0].Quantity = 3
	require.EqualError(t, details.Normalize(),
		"/lines/0/options bring the unit price of 1000 won to -500, and it must stay at 0 or more")
}

// partsLedger tracks what is left of an order independently of its allocation.
type partsLedger struct {
	o *order.Order
	// remainingUnits is indexed like Order.ListLines.
	remainingUnits []int
	keyCount       int
}

func newPartsLedger(o *order.Order) *partsLedger {
	ledger := &partsLedger{o: o}
	for _, line := range o.Lines {
		ledger.remainingUnits = append(ledger.remainingUnits, line.Quantity)
	}
	return ledger
}

func (l *partsLedger) generateKey() string {
	l.keyCount++
	return strconv.Itoa(l.keyCount)
}

// refundParts refunds parts, whose price before discounts is grossPrice, and requires that a repeat under a new key
// fails if isLastPart.
func (l *partsLedger) refundParts(t *rapid.T, parts order.RefundedParts, grossPrice order.Won, isLastPart bool) {
	preview, err := l.o.PreviewRefund(supportCommand, newPartsRequest(parts), policy)
	require.NoError(t, err)
	refund := recordRefund(t, l.o, l.generateKey(), newPartsRequest(parts))
	require.Equal(t, refund.Split, preview.Refund.Split)
	require.Equal(t, grossPrice, refund.Split.GetTotal()+refund.CouponShare+refund.DiscountShare)
	if isLastPart {
		require.Error(t, l.o.Refund(supportCommand, l.generateKey(), newPartsRequest(parts), policy))
	}
}

func (l *partsLedger) refundUnits(t *rapid.T, index, quantity int) {
	l.remainingUnits[index] -= quantity
	parts := order.RefundedParts{Lines: []order.RefundedLine{{Index: index, Quantity: quantity}}}
	price := l.o.ListLines()[index].GetPriceWithOptions() * order.Won(quantity)
	l.refundParts(t, parts, price, l.remainingUnits[index] == 0)
}

func (l *partsLedger) substituteUnits(t *rapid.T, index, quantity int) {
	price := l.o.ListLines()[index].GetPriceWithOptions() * order.Won(quantity)
	request := newSubstitution(index, 0)
	request.Replaced.Quantity, request.Line.Quantity = quantity, rapid.IntRange(1, 3).Draw(t, "new quantity")
	request.Line.UnitPrice = drawAmount(t, 0, price/order.Won(request.Line.Quantity))
	request.Line.IsTaxFree = rapid.Bool().Draw(t, "substitute is tax-free")
	require.NoError(t, l.o.Substitute(shopCommand, l.generateKey(), request))
	l.remainingUnits[index] -= quantity
	l.remainingUnits = append(l.remainingUnits, request.Line.Quantity)
}

// changeOpenOrder refunds and substitutes random units, and leaves at least one so that the order stays open.
func (l *partsLedger) changeOpenOrder(t *rapid.T) {
	for range rapid.IntRange(0, 8).Draw(t, "change count") {
		index := rapid.IntRange(0, len(l.remainingUnits)-1).Draw(t, "line")
		switch unitCount := l.remainingUnits[index]; {
		case unitCount > 1 && rapid.Bool().Draw(t, "is refund"):
			l.refundUnits(t, index, rapid.IntRange(1, unitCount-1).Draw(t, "quantity"))
		case unitCount > 0:
			l.substituteUnits(t, index, rapid.IntRange(1, unitCount).Draw(t, "quantity"))
		}
	}
}

func (l *partsLedger) refundRemainingParts(t *rapid.T) {
	var steps []func()
	for index, unitCount := range l.remainingUnits {
		for range unitCount {
			steps = append(steps, func() { l.refundUnits(t, index, 1) })
		}
	}
	for index, fee := range l.o.Fees {
		parts := order.RefundedParts{FeeIndexes: []int{index}}
		steps = append(steps, func() { l.refundParts(t, parts, fee.Amount, true) })
	}
	if fee := l.o.Fulfillment.Fee; fee > 0 {
		steps = append(steps, func() { l.refundParts(t, order.RefundedParts{DeliveryFee: true}, fee, true) })
	}
	for _, step := range rapid.Permutation(steps).Draw(t, "sequence") {
		step()
	}
}

func TestAllocation_PartsSumToTotalAfterRefundsAndSubstitutions(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		o := createAcceptedOrder(t, drawDetails(t))
		ledger := newPartsLedger(o)
		ledger.changeOpenOrder(t)
		require.NoError(t, o.Complete(shopCommand, policy))
		ledger.refundRemainingParts(t)

		require.Zero(t, o.GetBalance())
		require.Equal(t, o.GetGatewayPayment().Amount, o.SumRefunds().Gateway)
		require.Equal(t, o.GetOnDeliveryPayment().Amount, o.SumRefunds().OnDelivery)
		require.Equal(t, o.GetPointsAmount(), o.SumRefunds().Points)
		for _, refund := range o.Refunds {
			split := refund.Split
			require.GreaterOrEqual(t, min(split.Gateway, split.OnDelivery, split.External, split.Points, refund.TaxFree,
				split.GetTotal()-refund.TaxFree, refund.CouponShare, refund.DiscountShare), order.Won(0))
		}
		requireGatewayTaxFreeNetsToZero(t, o, completeAllRequests(t, o))
		requireFullyRefunded(t, o)
		require.Equal(t, o.State, order.Replay(orderNumber, o.Details, o.History).State)
	})
}

// requireGatewayTaxFreeNetsToZero requires that requests return as much tax-free money as a cancellation of the
// unchanged order does.
func requireGatewayTaxFreeNetsToZero(t *rapid.T, o *order.Order, requests []order.ProviderRequest) {
	sumTaxFree := func(requests []order.ProviderRequest) (sum order.Won) {
		for _, request := range requests {
			if request.Kind == order.ReturnPayment {
				require.True(t, 0 <= request.TaxFree && request.TaxFree <= request.Amount, "%+v", request)
				sum += request.TaxFree
			}
		}
		return sum
	}
	unchanged := createAcceptedOrder(t, o.Details)
	require.NoError(t, unchanged.Cancel(supportCommand, cancelRequest, policy))
	require.Equal(t, sumTaxFree(completeAllRequests(t, unchanged)), sumTaxFree(requests))
}

// computeReleasedCouponShares is the rule of release 2d678cb for single units of the lines at indexes.
func computeReleasedCouponShares(details order.Details, indexes []int) (shares []order.Won) {
	subtotal := details.GetSubtotal()
	discount := min(details.Coupon.Amount, subtotal)
	remainingPrice, remainingDiscount := subtotal, discount
	for _, index := range indexes {
		price := details.Lines[index].UnitPrice
		remainingPrice -= price
		share := min(remainingDiscount, max(discount*price/subtotal, remainingDiscount-remainingPrice))
		remainingDiscount -= share
		shares = append(shares, share)
	}
	return shares
}

func TestAllocation_KeepsCouponSharesOfReleasedOrders(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		details := newDetails(make([]order.Won, rapid.IntRange(1, 6).Draw(t, "lines")))
		var indexes []int
		for i := range details.Lines {
			details.Lines[i].UnitPrice = drawAmount(t, 1, 30_000)
			indexes = append(indexes, i)
		}
		details.Fulfillment.Fee = drawAmount(t, 1, 4000)
		details.Coupon = &order.Coupon{Code: "C", Amount: drawAmount(t, 1, details.GetTotal()-1)}
		o := createCompletedOrder(t, withPayment(details, order.Card))
		indexes = rapid.Permutation(indexes).Draw(t, "sequence")
		for i, expected := range computeReleasedCouponShares(details, indexes) {
			refund := recordRefund(t, o, strconv.Itoa(i), newUnitRefundRequest(indexes[i]))
			require.Equal(t, expected, refund.CouponShare)
		}
	})
}
