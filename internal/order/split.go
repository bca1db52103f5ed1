package order

// Split divides a refund among the payments. It is stored in event payloads.
type Split struct {
	Gateway    Won `json:"gateway"`
	OnDelivery Won `json:"on_delivery"`
	Points     Won `json:"points"`
	External   Won `json:"external,omitzero"`
}

// GetTotal returns the sum of the parts.
func (s Split) GetTotal() Won { return s.Gateway + s.OnDelivery + s.Points + s.External }

func (s Split) add(other Split) Split {
	return Split{
		Gateway: s.Gateway + other.Gateway, OnDelivery: s.OnDelivery + other.OnDelivery,
		Points: s.Points + other.Points, External: s.External + other.External,
	}
}

// getMethodAmount returns the part that belongs to the order's payment with method.
func (s Split) getMethodAmount(method Method) Won {
	switch {
	case method == Points:
		return s.Points
	case method == External:
		return s.External
	case method.IsOnDelivery():
		return s.OnDelivery
	default:
		return s.Gateway
	}
}

func (s Split) getGatewayAmount() Won { return s.Gateway }

func (s Split) getPointsAmount() Won { return s.Points }

// splitAmount takes amount from the gateway payment first, then the payment on delivery, then the external payment,
// then points.
func (o *Order) splitAmount(amount Won) Split {
	refunded := o.SumRefunds()
	split := Split{Gateway: min(amount, o.GetGatewayPayment().Amount-refunded.Gateway)}
	split.OnDelivery = min(amount-split.GetTotal(), o.GetOnDeliveryPayment().Amount-refunded.OnDelivery)
	split.External = min(amount-split.GetTotal(), o.getExternalAmount()-refunded.External)
	split.Points = amount - split.GetTotal()
	return split
}

// findNextRefund returns the outstanding amount and the index of the first of refunds that a provider has not fully
// processed. The amount is zero if there is none. getShare selects the provider's part of a split, and
// processedAmount is its total so far.
func findNextRefund(refunds []Refund, processedAmount Won, getShare func(Split) Won) (amount Won, index int) {
	for i, refund := range refunds {
		processedAmount -= getShare(refund.Split)
		if processedAmount < 0 {
			return -processedAmount, i
		}
	}
	return 0, 0
}
