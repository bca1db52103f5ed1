package order

import (
	"cmp"
	"fmt"
)

// Discount reduces the price of its target. Unlike a Coupon, it needs no hold.
type Discount struct {
	Name   string
	Amount Won
	DiscountScope
}

// Coupon is a discount that the benefits provider holds, commits and returns.
type Coupon struct {
	Code   string
	Amount Won
	DiscountScope
}

// DiscountScope specifies who pays for a discount, and what it reduces. An empty field has its default.
type DiscountScope struct {
	FundedBy Funder
	Target   DiscountTarget
	// LineIndex is an index of Details.Lines for TargetLine, and nil otherwise.
	LineIndex *int
}

// Funder is the party that pays for a discount. The default is FundedByPlatform.
type Funder string

// The funders.
const (
	FundedByPlatform Funder = "platform"
	FundedByShop     Funder = "shop"
)

// DiscountTarget is the part of an order that a discount reduces. The default is TargetOrder.
type DiscountTarget string

// The targets.
const (
	TargetOrder    DiscountTarget = "order"
	TargetDelivery DiscountTarget = "delivery"
	TargetLine     DiscountTarget = "line"
)

func (s DiscountScope) withDefaults() DiscountScope {
	return DiscountScope{cmp.Or(s.FundedBy, FundedByPlatform), cmp.Or(s.Target, TargetOrder), s.LineIndex}
}

func (s DiscountScope) validate(v *validator, path fieldPath, lineCount int) {
	s = s.withDefaults()
	validateEnum(v, path.withField("/funded_by"), s.FundedBy, FundedByPlatform, FundedByShop)
	validateEnum(v, path.withField("/target"), s.Target, TargetOrder, TargetDelivery, TargetLine)
	indexPath := path.withField("/line_index")
	switch {
	case s.Target != TargetLine:
		v.addErrorUnless(s.LineIndex == nil, indexPath, "belongs only to the target line")
	case s.LineIndex == nil:
		v.addError(indexPath, "is required for the target line")
	default:
		validateRange(v, indexPath, *s.LineIndex, 0, lineCount-1)
	}
}

// reduction is a sum of discounts, or a part of one.
type reduction struct{ coupon, discounts Won }

func (r reduction) getTotal() Won { return r.coupon + r.discounts }

func (r reduction) add(other reduction) reduction {
	return reduction{r.coupon + other.coupon, r.discounts + other.discounts}
}

func (r reduction) subtract(part reduction) reduction {
	return reduction{r.coupon - part.coupon, r.discounts - part.discounts}
}

// reductionsByTarget holds the sums of an order's discounts and coupon.
type reductionsByTarget struct {
	order, delivery reduction
	// lines is indexed like Details.Lines.
	lines []reduction
}

// selectTarget returns the sum for the target of scope.
func (r *reductionsByTarget) selectTarget(scope DiscountScope) *reduction {
	switch scope.Target {
	case TargetLine:
		return &r.lines[*scope.LineIndex]
	case TargetDelivery:
		return &r.delivery
	default:
		return &r.order
	}
}

func (d *Details) sumReductions() *reductionsByTarget {
	sums := &reductionsByTarget{lines: make([]reduction, len(d.Lines))}
	for _, discount := range d.Discounts {
		sums.selectTarget(discount.DiscountScope).discounts += discount.Amount
	}
	if d.Coupon != nil {
		sums.selectTarget(d.Coupon.DiscountScope).coupon += d.Coupon.Amount
	}
	return sums
}

// validateDiscountAmounts adds an error for each discount whose target is reduced below zero. All other fields must
// be valid.
func (d *Details) validateDiscountAmounts(v *validator) {
	if len(d.Discounts) == 0 && d.Coupon == nil {
		return
	}
	sums := d.sumReductions()
	validateAmount := func(path fieldPath, scope DiscountScope) {
		sum := sums.selectTarget(scope).getTotal()
		var name string
		var price Won
		switch scope.Target {
		case TargetDelivery:
			name, price = "the delivery fee", d.Fulfillment.Fee
		case TargetLine:
			name, price = fmt.Sprintf("line %d", *scope.LineIndex), d.Lines[*scope.LineIndex].getPrice()
		default:
			name, price = "the order", d.GetTotal()+sum
		}
		if sum > price {
			v.addError(path.withField("/amount"),
				fmt.Sprintf("must not exceed its target: %s costs %d won, and its discounts are %d", name, price, sum))
		}
	}
	for i, discount := range d.Discounts {
		validateAmount(fieldPath{list: "/discounts", index: i}, discount.DiscountScope)
	}
	if d.Coupon != nil {
		validateAmount(fieldPath{object: "/coupon"}, d.Coupon.DiscountScope)
	}
}
