package order

import "slices"

// allocation gives each unit and fee of an order its price net of discounts, and its tax-free part. Every amount that
// depends on a discount or on tax comes from it. The take methods remove what they price, so all pieces sum to the
// order's total.
type allocation struct {
	// lines is indexed like Order.ListLines.
	lines []allocatedLine
	// taxable and taxFree spread the discounts on the order over the lines, at their prices net of their own discounts.
	taxable, taxFree discountPool
	deliveryFee      allocatedFee
	fees             []allocatedFee
	// orderedTotal is the order's total with its tax-free part, before any refund or substitution.
	orderedTotal TaxedAmount
}

type allocatedLine struct {
	unitPrice      Won
	remainingUnits int
	isTaxFree      bool
	ownDiscounts   discountPool
	// isSubstitute means that ownDiscounts already includes the line's share of the discounts on the order.
	isSubstitute bool
}

type allocatedFee struct {
	price   netPrice
	isTaken bool
}

// netPrice is what the customer pays for some units and fees. discount is what the discounts pay for them.
type netPrice struct {
	TaxedAmount
	discount reduction
}

func newNetPrice(price Won, discount reduction, isTaxFree bool) netPrice {
	net := netPrice{TaxedAmount{Total: price - discount.getTotal()}, discount}
	if isTaxFree {
		net.TaxFree = net.Total
	}
	return net
}

func (p netPrice) add(other netPrice) netPrice {
	return netPrice{p.TaxedAmount.add(other.TaxedAmount), p.discount.add(other.discount)}
}

// newAllocation returns the allocation of valid details. The discounts on the order reduce the lines. What exceeds
// those reduces the delivery fee, and then the other fees in sequence.
func newAllocation(d *Details) *allocation {
	a, sums := &allocation{}, d.sumReductions()
	var linesPrice netPrice
	for i, line := range d.Lines {
		a.addLine(line, sums.lines[i], false)
		linesPrice = linesPrice.add(newNetPrice(line.getPrice(), sums.lines[i], line.IsTaxFree))
	}

	remainingDiscount := sums.order.getTotal()
	orderDiscount := newDiscountPool(remainingDiscount, sums.order)
	takeOrderDiscount := func(limit Won) reduction {
		amount := min(limit, remainingDiscount)
		remainingDiscount -= amount
		return orderDiscount.takeShare(amount)
	}
	linesDiscount := newDiscountPool(linesPrice.Total, takeOrderDiscount(linesPrice.Total))
	taxFreeDiscount := linesDiscount.takeShare(linesPrice.TaxFree)
	taxablePrice := linesPrice.Total - linesPrice.TaxFree
	a.taxFree = newDiscountPool(linesPrice.TaxFree, taxFreeDiscount)
	a.taxable = newDiscountPool(taxablePrice, linesDiscount.takeShare(taxablePrice))
	a.orderedTotal = TaxedAmount{Total: d.GetTotal(), TaxFree: linesPrice.TaxFree - taxFreeDiscount.getTotal()}

	deliveryDiscount := sums.delivery.add(takeOrderDiscount(d.Fulfillment.Fee - sums.delivery.getTotal()))
	a.deliveryFee.price = newNetPrice(d.Fulfillment.Fee, deliveryDiscount, false)
	for _, fee := range d.Fees {
		price := newNetPrice(fee.Amount, takeOrderDiscount(fee.Amount), fee.IsTaxFree)
		a.fees = append(a.fees, allocatedFee{price: price})
		a.orderedTotal.TaxFree += price.TaxFree
	}
	return a
}

// replayAllocation returns the allocation of what the order's refunds and substitutions have left.
func (o *Order) replayAllocation() *allocation {
	a := newAllocation(&o.Details)
	for _, event := range o.History {
		// The errors are ignored because each command succeeded in this state.
		switch payload := event.Payload.(type) {
		case RefundedPayload:
			_, _ = a.takeParts(payload.Refund.RefundedParts)
		case SubstitutedPayload:
			_, _, _ = a.substituteUnits(payload.Replaced, payload.Line)
		}
	}
	return a
}

func (a *allocation) addLine(line Line, discount reduction, isSubstitute bool) {
	a.lines = append(a.lines, allocatedLine{
		unitPrice: line.GetPriceWithOptions(), remainingUnits: line.Quantity, isTaxFree: line.IsTaxFree,
		ownDiscounts: newDiscountPool(line.getPrice(), discount), isSubstitute: isSubstitute,
	})
}

func (a *allocation) hasUnits() bool {
	return slices.ContainsFunc(a.lines, func(line allocatedLine) bool { return line.remainingUnits > 0 })
}

// takeParts removes parts, and returns their price. It returns a CodeRefundExceedsBalance error if one is not left.
func (a *allocation) takeParts(parts RefundedParts) (netPrice, error) {
	price, err := a.takeUnits(parts.Lines...)
	if err != nil {
		return netPrice{}, err
	}
	if parts.DeliveryFee {
		if a.deliveryFee.isTaken {
			return netPrice{}, Errorf(CodeRefundExceedsBalance, "the delivery fee has already been refunded")
		}
		a.deliveryFee.isTaken = true
		price = price.add(a.deliveryFee.price)
	}
	for _, index := range parts.FeeIndexes {
		if a.fees[index].isTaken {
			return netPrice{}, Errorf(CodeRefundExceedsBalance, "fee %d can be refunded only once", index)
		}
		a.fees[index].isTaken = true
		price = price.add(a.fees[index].price)
	}
	return price, nil
}

func (a *allocation) takeUnits(units ...RefundedLine) (netPrice, error) {
	// The discounts on the order are taken once for all units, so that they are rounded once.
	var ordered, substitutes netPrice
	for _, taken := range units {
		line := &a.lines[taken.Index]
		if taken.Quantity > line.remainingUnits {
			return netPrice{}, Errorf(CodeRefundExceedsBalance,
				"line %d has %d units left, and the quantity is %d", taken.Index, line.remainingUnits, taken.Quantity)
		}
		line.remainingUnits -= taken.Quantity
		gross := line.unitPrice * Won(taken.Quantity)
		price := newNetPrice(gross, line.ownDiscounts.takeShare(gross), line.isTaxFree)
		if line.isSubstitute {
			substitutes = substitutes.add(price)
		} else {
			ordered = ordered.add(price)
		}
	}
	taxablePrice := ordered.Total - ordered.TaxFree
	return substitutes.add(netPrice{discount: ordered.discount}).
		add(newNetPrice(taxablePrice, a.taxable.takeShare(taxablePrice), false)).
		add(newNetPrice(ordered.TaxFree, a.taxFree.takeShare(ordered.TaxFree), true)), nil
}

// substituteUnits replaces units with line, whose price must not be higher, and returns the prices of both.
// line keeps their discounts in proportion to its price.
func (a *allocation) substituteUnits(units RefundedLine, line Line) (replaced, substitute netPrice, err error) {
	replaced, err = a.takeUnits(units)
	if err != nil {
		return netPrice{}, netPrice{}, err
	}
	replacedDiscount := newDiscountPool(replaced.Total+replaced.discount.getTotal(), replaced.discount)
	discount := replacedDiscount.takeShare(line.getPrice())
	a.addLine(line, discount, true)
	return replaced, newNetPrice(line.getPrice(), discount, line.IsTaxFree), nil
}
