package reconcile

import (
	"cmp"
	"slices"

	"github.com/jumun/jumun/internal/order"
)

// Kind classifies a Finding.
type Kind string

// The kinds of findings.
const (
	// ChargeDiffers means that the order and the gateway have different charges.
	ChargeDiffers Kind = "charge_differs"
	// RefundsDiffer means that they have different refund totals.
	RefundsDiffer Kind = "refunds_differ"
	// Unresolved means that a request to the gateway was rejected or is overdue.
	Unresolved Kind = "unresolved"
	// Corrupt means that the order cannot be loaded. Its value is that of the same finding in an audit.
	Corrupt Kind = "damaged"
	// Unchecked means that the comparison failed.
	Unchecked Kind = "unchecked"
)

// Amounts are the totals of one or more gateway payments.
type Amounts struct {
	Charged  order.Won `json:"charged"`
	Refunded order.Won `json:"refunded"`
}

func (a *Amounts) add(other Amounts) {
	a.Charged += other.Charged
	a.Refunded += other.Refunded
}

// Finding is an order that differs from the gateway, or could not be compared with it.
type Finding struct {
	Number order.Number `json:"number"`
	Kind   Kind         `json:"kind"`
	Detail string       `json:"detail"`
}

// Report is the result of a reconciliation.
type Report struct {
	// OrderCount counts the orders with a gateway payment, and the corrupt orders. It is the sum of the next four.
	OrderCount      int `json:"orders"`
	MatchedCount    int `json:"matched"`
	InFlightCount   int `json:"in_flight"`
	DifferenceCount int `json:"differences"`
	UncheckedCount  int `json:"unchecked"`
	// Recorded and Gateway are the totals of the compared orders. Recorded excludes RefundedOutsideGateway.
	Recorded               Amounts   `json:"recorded"`
	Gateway                Amounts   `json:"gateway"`
	RefundedOutsideGateway order.Won `json:"refunded_outside_gateway"`
	// Findings holds the Config.FindingLimit findings with the lowest numbers, in ascending order.
	Findings []Finding `json:"findings"`
}

// addResult counts result, and keeps at most findingLimit findings.
func (r *Report) addResult(number order.Number, result comparisonResult, findingLimit int) {
	r.OrderCount++
	r.Recorded.add(result.recorded)
	r.Gateway.add(result.gateway)
	r.RefundedOutsideGateway += result.refundedOutsideGateway
	switch {
	case result.kind == Unchecked:
		r.UncheckedCount++
	case result.kind != "":
		r.DifferenceCount++
	case result.isInFlight:
		r.InFlightCount++
	default:
		r.MatchedCount++
	}
	if result.kind == "" {
		return
	}
	index, _ := slices.BinarySearchFunc(r.Findings, number, func(finding Finding, target order.Number) int {
		return cmp.Compare(finding.Number, target)
	})
	r.Findings = slices.Insert(r.Findings, index, Finding{Number: number, Kind: result.kind, Detail: result.detail})
	r.Findings = r.Findings[:min(len(r.Findings), findingLimit)]
}
