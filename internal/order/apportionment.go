package order

// apportionment spreads a part over a whole in proportion, as the whole is taken piece by piece.
type apportionment struct{ whole, part, remainingWhole, remainingPart Won }

// newApportionment returns an apportionment of part, which must not exceed whole.
func newApportionment(whole, part Won) apportionment { return apportionment{whole, part, whole, part} }

// takeShare takes amount from the whole, and returns its share of the part. Shares round down, and the last piece takes
// the remainder; what exceeds its amount goes to the pieces before it. Stored refunds depend on this rounding.
func (a *apportionment) takeShare(amount Won) Won {
	if a.part == 0 {
		return 0
	}
	a.remainingWhole -= amount
	share := min(a.remainingPart, max(a.part*amount/a.whole, a.remainingPart-a.remainingWhole))
	a.remainingPart -= share
	return share
}

// discountPool spreads a reduction over a price.
type discountPool struct{ total, coupon apportionment }

// newDiscountPool returns a pool of discount, which must not exceed price.
func newDiscountPool(price Won, discount reduction) discountPool {
	return discountPool{
		total:  newApportionment(price, discount.getTotal()),
		coupon: newApportionment(discount.getTotal(), discount.coupon),
	}
}

// takeShare takes amount from the price, and returns its share of the reduction.
func (p *discountPool) takeShare(amount Won) reduction {
	share := p.total.takeShare(amount)
	couponShare := p.coupon.takeShare(share)
	return reduction{coupon: couponShare, discounts: share - couponShare}
}
