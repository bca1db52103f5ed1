package faults

import (
	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
)

// partSet is a set of the parts of an order that a refund or a substitution takes, one bit each.
type partSet uint8

// The parts. A request takes otherLines only together with firstLine, so no price depends on earlier requests.
const (
	firstLine partSet = 1 << iota
	otherLines
	deliveryFee
	otherFees

	allLines = firstLine | otherLines
)

// netPrices are an order's amounts after discounts, in won, as docs/pricing.md specifies them.
type netPrices struct {
	FirstLine, OtherLines, DeliveryFee, OtherFees int64
	// Substitute is the price of the line that newSubstitution puts in place of the first line.
	Substitute int64
	// TaxFree is the part of the order's total that includes no VAT.
	TaxFree int64
}

func computeNetPrices(details orderapi.CreateOrderRequest) netPrices {
	prices := netPrices{DeliveryFee: details.Fulfillment.Fee}
	linePrices := make([]int64, len(details.Lines))
	for i, line := range details.Lines {
		linePrices[i] = computeLinePrice(line)
	}
	var orderDiscount int64
	applyDiscount := func(amount int64, target api.DiscountTarget, lineIndex *int) {
		switch target {
		case "line":
			linePrices[*lineIndex] -= amount
		case "delivery":
			prices.DeliveryFee -= amount
		default:
			orderDiscount += amount
		}
	}
	for _, discount := range details.Discounts {
		applyDiscount(discount.Amount, discount.Target, discount.LineIndex)
	}
	if coupon := details.Coupon; coupon != nil {
		applyDiscount(coupon.Amount, coupon.Target, coupon.LineIndex)
	}
	takeOrderDiscount := func(price int64) int64 {
		amount := min(price, orderDiscount)
		orderDiscount -= amount
		return amount
	}

	linesPrice, taxFreePrice := sumAmounts(linePrices), int64(0)
	for i, line := range details.Lines {
		if line.TaxFree {
			taxFreePrice += linePrices[i]
		}
	}
	linesDiscount := takeOrderDiscount(linesPrice)
	taxFreeDiscount := computeShare(linesDiscount, taxFreePrice, linesPrice)
	firstLineDiscount := computeShare(linesDiscount-taxFreeDiscount, linePrices[0], linesPrice-taxFreePrice)
	if details.Lines[0].TaxFree {
		firstLineDiscount = computeShare(taxFreeDiscount, linePrices[0], taxFreePrice)
	}
	prices.FirstLine = linePrices[0] - firstLineDiscount
	prices.OtherLines = linesPrice - linesDiscount - prices.FirstLine
	prices.TaxFree = taxFreePrice - taxFreeDiscount
	prices.DeliveryFee -= takeOrderDiscount(prices.DeliveryFee)
	for _, fee := range details.Fees {
		price := fee.Amount - takeOrderDiscount(fee.Amount)
		prices.OtherFees += price
		if fee.TaxFree {
			prices.TaxFree += price
		}
	}

	replacedPrice, substitutePrice := computeLinePrice(details.Lines[0]), newSubstitution(details).Line.UnitPrice
	prices.Substitute = substitutePrice - computeShare(replacedPrice-prices.FirstLine, substitutePrice, replacedPrice)
	return prices
}

// sumParts returns the net price of parts.
func (p netPrices) sumParts(parts partSet) (total int64) {
	for bit, price := range []int64{p.FirstLine, p.OtherLines, p.DeliveryFee, p.OtherFees} {
		if parts&(1<<bit) != 0 {
			total += price
		}
	}
	return total
}

// newSubstitution returns a request that replaces every unit of the first line with one unit of 60% of their price.
func newSubstitution(details orderapi.CreateOrderRequest) orderapi.SubstitutionRequest {
	replaced := details.Lines[0]
	return orderapi.SubstitutionRequest{Quantity: replaced.Quantity, Line: api.Line{
		MenuID: "m-substitute", Name: "Substitute", UnitPrice: computeLinePrice(replaced) * 60 / 100, Quantity: 1,
		TaxFree: replaced.TaxFree, Options: []api.Option{},
	}}
}

// computeLinePrice returns the price of all units of line, before discounts.
func computeLinePrice(line api.Line) int64 {
	unitPrice := line.UnitPrice
	for _, option := range line.Options {
		quantity := 1
		if option.Quantity != nil {
			quantity = *option.Quantity
		}
		unitPrice += option.Price * int64(quantity)
	}
	return unitPrice * int64(line.Quantity)
}

// computeShare returns amount × part / whole, rounded down, or 0 if whole is 0.
func computeShare(amount, part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	return amount * part / whole
}
