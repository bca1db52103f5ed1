package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

// coverageCase is a payment fault or a race that the clients cause for single orders. matches reports whether it
// affected an order.
type coverageCase struct {
	name    string
	matches func(record, *storedOrder) bool
}

// coverageCases lists requiredCases first. The others depend on timing or on a long run, and are only counted.
var coverageCases = slices.Concat(requiredCases, []coverageCase{
	{"approval_first", matchWithEvent(hasApprovalRace, cancellationApproved)},
	{"release_first", matchWithEvent(hasReleaseRace, placed)},
	{"substitution_first", matchWithEvent(hasSubstitutionRace, substituted)},
	{"expired_requests", func(_ record, o *storedOrder) bool { return o.hasEvent(cancellationExpired) }},
})

var requiredCases = []coverageCase{
	{"error_replayed", matchKeyPrefix(sandbox.PrefixErrorReplayed, placed)},
	{"error_once", matchKeyPrefix(sandbox.PrefixErrorOnce, placed)},
	{"virtual_accounts", matchKeyPrefix(sandbox.PrefixVirtualAccount, failed)},
	{"dashboard_then_refund", func(r record, o *storedOrder) bool { return r.DashboardTotal > 0 && o.refunded > 0 }},
	{"shared_payments", func(r record, o *storedOrder) bool {
		return r.Terms.Scenario == sharedPayment && o.getFailureReason() == paymentMismatch
	}},
	{"approval_against_dispatch", hasApprovalRace},
	{"release_against_cancellation", hasReleaseRace},
	{"substitution_against_refund", hasSubstitutionRace},
}

func hasApprovalRace(r record, _ *storedOrder) bool {
	return r.hasOverlappingCalls(cancellationApproved, func(other request) bool { return other.Action == dispatched })
}

func hasSubstitutionRace(r record, _ *storedOrder) bool {
	return r.hasOverlappingCalls(substituted, func(other request) bool { return other.Parts == firstLine })
}

// hasReleaseRace reports whether the customer cancelled a scheduled order once its release was due.
func hasReleaseRace(r record, o *storedOrder) bool {
	return o.hasEvent(scheduled) && slices.ContainsFunc(o.events, func(e event) bool {
		return e.name == cancelled && e.role == customer && !e.at.Before(r.Terms.ReleaseAt)
	})
}

// hasOverlappingCalls reports whether a call of action overlapped in time with a call that satisfies matches.
func (r record) hasOverlappingCalls(action string, matches func(request) bool) bool {
	return slices.ContainsFunc(r.Calls, func(a call) bool {
		return a.Request.Action == action && slices.ContainsFunc(r.Calls, func(b call) bool {
			return matches(b.Request) && a.Start < b.End && b.Start < a.End
		})
	})
}

// matchWithEvent matches an order that satisfies matches and has the event eventName.
func matchWithEvent(matches func(record, *storedOrder) bool, eventName string) func(record, *storedOrder) bool {
	return func(r record, o *storedOrder) bool { return matches(r, o) && o.hasEvent(eventName) }
}

// matchKeyPrefix matches an order that has the event eventName and a payment key with prefix.
func matchKeyPrefix(prefix, eventName string) func(record, *storedOrder) bool {
	return func(r record, o *storedOrder) bool {
		return strings.HasPrefix(r.Terms.PaymentKey, prefix) && o.hasEvent(eventName)
	}
}

// coverage counts the orders that match each of coverageCases. It is safe for concurrent use.
type coverage struct {
	mu          sync.Mutex
	orderCounts []int
}

func newCoverage() *coverage { return &coverage{orderCounts: make([]int, len(coverageCases))} }

func (c *coverage) addOrder(r record, stored *storedOrder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, coverageCase := range coverageCases {
		if coverageCase.matches(r, stored) {
			c.orderCounts[i]++
		}
	}
}

// listMissedCases returns the names of the required cases that no order matched.
func (c *coverage) listMissedCases() []string {
	var names []string
	for i, orderCount := range c.orderCounts[:len(requiredCases)] {
		if orderCount == 0 {
			names = append(names, coverageCases[i].name)
		}
	}
	return names
}

func (c *coverage) String() string {
	pairs := make([]string, len(coverageCases))
	for i, orderCount := range c.orderCounts {
		pairs[i] = fmt.Sprintf("%s=%d", coverageCases[i].name, orderCount)
	}
	return strings.Join(pairs, " ")
}
