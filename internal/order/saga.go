package order

// Saga is the progress of an order's requests to the gateway and the benefits system.
type Saga struct {
	Hold           HoldStatus
	PointsReturned Won
	CouponReturned bool
	Charged        Won
	// Returned is the refunded part of the charge. ReturnedOutsideGateway is the part of it that
	// an operator paid by other means.
	Returned, ReturnedOutsideGateway Won
	// RefundsOnlyInFull means that the gateway cannot return a part of the charge.
	RefundsOnlyInFull bool
	// HasOpenVirtualAccount is true while a customer could deposit money for an order that has ended.
	HasOpenVirtualAccount bool
}

// GetGatewayReturned returns the part of Returned that the gateway paid.
func (s Saga) GetGatewayReturned() Won { return s.Returned - s.ReturnedOutsideGateway }

// HoldStatus is the state of the hold on an order's coupon and points. It is empty before the hold.
type HoldStatus string

// The states of a hold.
const (
	Held      HoldStatus = "held"
	Committed HoldStatus = "committed"
	Released  HoldStatus = "released"
)

// The saga:
//
//	step                            compensation
//	1. hold coupon and points       releasing the hold
//	2. confirm the payment (pivot)  returning the payment, if the order ended meanwhile
//	3. place or schedule the order
//	4. commit the hold              nothing: it is retried until done
//
// After that, each refund returns its own part through each provider.

// planBenefitsRequest returns the next request to ProviderBenefits, and whether the order needs it.
func (o *Order) planBenefitsRequest() (ProviderRequest, bool) {
	switch {
	case o.Status == Pending:
		return ProviderRequest{Kind: HoldBenefits, Amount: o.GetPointsAmount()}, o.usesBenefits() && o.Saga.Hold == ""
	case o.Saga.Hold == Held && o.hasStatus(Cancelled, Failed):
		return ProviderRequest{Kind: ReleaseBenefits, Amount: o.GetPointsAmount(), Coupon: o.Coupon != nil}, true
	case o.Saga.Hold == Held:
		return ProviderRequest{Kind: CommitBenefits, Amount: o.GetPointsAmount()}, true
	case o.Saga.Hold == Committed:
		points, _ := findNextRefund(o.Refunds, o.Saga.PointsReturned, Split.getPointsAmount)
		includesCoupon := o.Status == Cancelled && o.Coupon != nil && !o.Saga.CouponReturned
		request := ProviderRequest{Kind: ReturnBenefits, Amount: points, Coupon: includesCoupon}
		return request, points > 0 || includesCoupon
	default:
		return ProviderRequest{}, false
	}
}

// planPaymentsRequest returns the next request to ProviderPayments, and whether the order needs it.
func (o *Order) planPaymentsRequest() (ProviderRequest, bool) {
	var request ProviderRequest
	switch {
	case o.Status == Pending && o.areBenefitsSecured():
		request = ProviderRequest{Kind: ConfirmPayment, Amount: o.GetGatewayPayment().Amount}
	case o.Saga.HasOpenVirtualAccount:
		request = ProviderRequest{Kind: CloseVirtualAccount, Amount: o.GetGatewayPayment().Amount}
	default:
		amount := o.getNextGatewayRefund()
		request = ProviderRequest{Kind: ReturnPayment, Amount: amount.Total, TaxFree: amount.TaxFree}
	}
	return request, request.Amount > 0
}

// getNextGatewayRefund returns the amount that the gateway must return next, which is zero if there is none.
func (o *Order) getNextGatewayRefund() TaxedAmount {
	amount, index := findNextRefund(o.Refunds, o.Saga.Returned, Split.getGatewayAmount)
	switch {
	case o.Saga.Returned == o.Saga.Charged:
		return TaxedAmount{}
	case !o.wasConfirmed(), amount > 0 && o.Saga.RefundsOnlyInFull:
		return o.getGatewayBalance(0).scaleTo(o.Saga.Charged - o.Saga.Returned)
	case amount > 0:
		return o.getGatewayBalance(index).subtract(o.getGatewayBalance(index + 1)).scaleTo(amount)
	default:
		return TaxedAmount{}
	}
}

// GetGatewayShortfall returns the part of a ReturnPayment request that the gateway has yet to return, given the
// total that it reports as returned. Cancellations count whoever made them, also on the gateway's dashboard.
func (o *Order) GetGatewayShortfall(request ProviderRequest, gatewayReturned Won) Won {
	expectedTotal := o.Saga.GetGatewayReturned() + request.Amount
	return min(max(expectedTotal-gatewayReturned, 0), request.Amount)
}

func (o *Order) confirmIfPaid(command CommandContext) {
	if o.Status == Pending && o.areBenefitsSecured() && o.Saga.Charged == o.GetGatewayPayment().Amount {
		o.recordConfirmation(command)
	}
}

func (o *Order) areBenefitsSecured() bool { return !o.usesBenefits() || o.Saga.Hold == Held }
