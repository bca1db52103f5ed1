package order

import "slices"

// State is the part of an order that is derived from its history.
type State struct {
	Status  Status
	Version int
	// Refunds ends with the remaining balance if the order was cancelled after it was placed or scheduled.
	Refunds       []Refund
	Substitutions []Substitution
	// PrepMinutes is the shop's latest estimate, or zero if it gave none.
	PrepMinutes int
	// CourierID is the assigned courier, or empty if any courier may take the order.
	CourierID           string
	CancellationRequest CancellationRequestStatus
	Saga                Saga
	Receipt             Receipt
	// Rejections holds at most one rejection for each provider, until a request succeeds or an operator resolves it.
	Rejections []Rejection

	// settledRefundIndexes are the indexes of the manual refunds that have been paid.
	settledRefundIndexes []int
}

// Rejection is a provider's final rejection of a request that the order needs. It is stored in event payloads.
type Rejection struct {
	Provider Provider `json:"provider"`
	Code     string   `json:"code"`
}

// GetRejectionCode returns the code of the unresolved rejection by provider, or "" if there is none.
func (s *State) GetRejectionCode(provider Provider) string {
	for _, rejection := range s.Rejections {
		if rejection.Provider == provider {
			return rejection.Code
		}
	}
	return ""
}

// addRefund appends refund unless it is nil.
func (s *State) addRefund(refund *Refund) {
	if refund != nil {
		s.Refunds = append(s.Refunds, *refund)
	}
}

func (s *State) setRejection(rejection Rejection) {
	s.clearRejection(rejection.Provider)
	s.Rejections = append(s.Rejections, rejection)
}

func (s *State) clearRejection(provider Provider) {
	s.Rejections = cloneWithout(s.Rejections, func(rejection Rejection) bool { return rejection.Provider == provider })
}

// cloneWithout returns the items that do not satisfy matches. It does not modify items, which copies of an order share.
func cloneWithout[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), matches)
}
