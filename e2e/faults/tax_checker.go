package faults

import "fmt"

// taxBalance is an amount in won with its tax-free part.
type taxBalance struct{ amount, taxFree int64 }

// clampTaxFree returns the value nearest to taxFree that a part of b with amount can have.
func (b taxBalance) clampTaxFree(amount, taxFree int64) int64 {
	return min(max(taxFree, amount-(b.amount-b.taxFree), 0), amount, b.taxFree)
}

// computeIssuedTaxFree returns the tax-free part of the receipt that a completed order gets. The gateway payment starts
// with its proportion of the order's tax-free part, and the other payments share the rest.
func computeIssuedTaxFree(t orderTerms, o *storedOrder) (taxFree int64) {
	sale := taxBalance{t.getTotal(), t.Prices.TaxFree}
	gateway := taxBalance{t.Gateway, computeShare(sale.taxFree, t.Gateway, sale.amount)}
	for _, e := range o.events {
		if e.name == completed {
			break
		}
		if e.name == refund || e.name == substituted {
			amount := min(e.amount, gateway.amount)
			returnedTaxFree := gateway.clampTaxFree(amount, computeShare(e.taxFree, amount, e.amount))
			gateway = taxBalance{gateway.amount - amount, gateway.taxFree - returnedTaxFree}
			sale = taxBalance{sale.amount - e.amount, sale.taxFree - e.taxFree}
		}
	}
	gateway.taxFree = sale.clampTaxFree(gateway.amount, gateway.taxFree)
	if t.IsTransfer {
		taxFree += gateway.taxFree
	}
	if t.IsCash {
		onDelivery := t.getBalances(t.getTotal() - sale.amount).onDelivery
		taxFree += computeShare(sale.taxFree-gateway.taxFree, onDelivery, sale.amount-gateway.amount)
	}
	return taxFree
}

// checkReceiptTax returns an error unless the receipt was issued with the result of computeIssuedTaxFree, and after
// each entry its VAT is an eleventh of its amount less its tax-free part, rounded to the nearest won.
func checkReceiptTax(t orderTerms, o *storedOrder) error {
	var amount, taxFree, vat int64
	for _, e := range o.events {
		if e.name != "receipt_issued" && e.name != "receipt_cancelled" {
			continue
		}
		if expected := computeIssuedTaxFree(t, o); e.amount > 0 && e.taxFree != expected {
			return fmt.Errorf("a receipt of %d has %d tax-free, expected %d", e.amount, e.taxFree, expected)
		}
		amount, taxFree, vat = amount+e.amount, taxFree+e.taxFree, vat+e.vat
		if taxFree < 0 || taxFree > amount || vat != (amount-taxFree+5)/11 {
			return fmt.Errorf("at version %d the receipt has the amount %d, the tax-free part %d and the VAT %d",
				e.version, amount, taxFree, vat)
		}
	}
	return nil
}
