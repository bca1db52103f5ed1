package order

// TaxedAmount is an amount that includes VAT, except on its part TaxFree.
type TaxedAmount struct{ Total, TaxFree Won }

// getVAT returns an eleventh of the taxable part, rounded to the nearest won.
func (a TaxedAmount) getVAT() Won { return (a.Total - a.TaxFree + 5) / 11 }

func (a TaxedAmount) add(other TaxedAmount) TaxedAmount {
	return TaxedAmount{a.Total + other.Total, a.TaxFree + other.TaxFree}
}

func (a TaxedAmount) subtract(part TaxedAmount) TaxedAmount {
	return TaxedAmount{a.Total - part.Total, a.TaxFree - part.TaxFree}
}

// scaleTo returns the part of a that has total, with its proportion of the tax-free part, rounded down.
func (a TaxedAmount) scaleTo(total Won) TaxedAmount {
	if a.Total == 0 {
		return TaxedAmount{Total: total}
	}
	return TaxedAmount{total, a.TaxFree * total / a.Total}
}

// FitInto returns a with the nearest tax-free part at which subtracting it from balance leaves neither the taxable nor
// the tax-free part negative. Parts that empty a balance therefore sum to its tax-free part.
func (a TaxedAmount) FitInto(balance TaxedAmount) TaxedAmount {
	minTaxFree := max(0, a.Total-(balance.Total-balance.TaxFree))
	return TaxedAmount{a.Total, min(max(a.TaxFree, minTaxFree), a.Total, balance.TaxFree)}
}

// getTaxedBalance returns the total after all substitutions and the first refundCount refunds. refundCount must
// include the refunds of the substitutions.
func (o *Order) getTaxedBalance(refundCount int) TaxedAmount {
	balance := newAllocation(&o.Details).orderedTotal
	for _, substitution := range o.Substitutions {
		balance.TaxFree += substitution.TaxFreeChange
	}
	for _, refund := range o.Refunds[:refundCount] {
		balance = balance.subtract(refund.getTaxedAmount())
	}
	return balance
}

// getGatewayBalance returns the part of the gateway payment that the first refundCount refunds leave.
func (o *Order) getGatewayBalance(refundCount int) TaxedAmount {
	balance := newAllocation(&o.Details).orderedTotal.scaleTo(o.GetGatewayPayment().Amount)
	for _, refund := range o.Refunds[:refundCount] {
		balance = balance.subtract(refund.getTaxedAmount().scaleTo(refund.Split.Gateway).FitInto(balance))
	}
	return balance
}
