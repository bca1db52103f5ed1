package faults

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// This file models the API's contract for one order as a sequential state machine. It uses no production code.

// The statuses.
const (
	pending    = "pending"
	scheduled  = "scheduled"
	placed     = "placed"
	failed     = "failed"
	accepted   = "accepted"
	ready      = "ready"
	dispatched = "dispatched"
	completed  = "completed"
	cancelled  = "cancelled"
)

// The roles.
const (
	checkout   = "checkout"
	customer   = "customer"
	shop       = "shop"
	courier    = "delivery"
	dispatcher = "dispatcher"
	support    = "support"
	system     = "system"
)

const (
	paymentCharged      = "payment_charged"
	paymentMismatch     = "payment_mismatch"
	cancellationExpired = "cancellation_expired"
)

// cancellationRequestTimeout is how long a cancellation request stays open without an answer.
const cancellationRequestTimeout = 5 * time.Minute

// allowedStatuses lists the statuses in which a request is allowed, keyed by action or by action and role.
var allowedStatuses = map[string][]string{
	accepted:             {placed},
	ready:                {accepted},
	dispatched:           {accepted, ready},
	completed:            {accepted, ready, dispatched},
	cancelled + customer: {pending, scheduled, placed},
	cancelled + shop:     {placed, accepted, ready},
	cancelled + support:  {pending, scheduled, placed, accepted, ready, dispatched, completed},
	refund + shop:        {accepted, ready, dispatched},
	refund + support:     {accepted, ready, dispatched, completed},

	revised + customer:    {pending, scheduled, placed},
	revised + support:     {pending, scheduled, placed, accepted, ready},
	substituted:           {accepted, ready},
	delayed:               {accepted},
	assigned:              {placed, accepted, ready, dispatched},
	deliveryFailed:        {dispatched},
	cancellationRequested: {accepted, ready},
	cancellationApproved:  {accepted, ready},
	cancellationRejected:  {accepted, ready},
}

// providerResults are the events that change only the version. checkMoney checks them against the ledger.
var providerResults = []string{
	"benefits_held", "benefits_committed", "benefits_released", "benefits_returned",
	paymentCharged, "payment_returned", "provider_refused", "virtual_account_opened", "virtual_account_closed",
	"receipt_issued", "receipt_cancelled",
}

// modelTerms are an order's terms, and the facts about time that only its stored events show.
type modelTerms struct {
	orderTerms
	// isPlacedAtCreation is true if the order was created as placed, and no earlier than its release time.
	isPlacedAtCreation bool
	// requestExpiresAt is the deadline of the cancellation request, if there is one.
	requestExpiresAt time.Time
}

func newModelTerms(t orderTerms, stored *storedOrder) modelTerms {
	terms := modelTerms{orderTerms: t}
	for _, e := range stored.events {
		switch {
		case e.version == 1:
			terms.isPlacedAtCreation = e.name == placed && !e.at.Before(t.ReleaseAt)
		case e.name == cancellationRequested:
			terms.requestExpiresAt = e.at.Add(cancellationRequestTimeout)
		}
	}
	return terms
}

// state is the model's state of an order. It is the zero value before the order exists.
type state struct {
	status      string
	version     int
	refunded    int64
	refundKeys  uint64
	refundCount int
	// takenParts have been refunded or replaced.
	takenParts partSet
	// acceptedMinutes is the estimate of the acceptance, and prepMinutes the latest one.
	acceptedMinutes, prepMinutes int
	noteIndex                    int
	courierID                    string
	hasOpenRequest               bool
	// manualRefunds and settledRefunds are sets of refund indexes, one bit each.
	manualRefunds, settledRefunds uint64
	// history lists the name and the actor's role of every event so far.
	history string
}

func formatHistoryEntry(event, role string) string { return " " + event + "/" + role }

func (s state) hasEvent(event string) bool {
	return strings.Contains(s.history, formatHistoryEntry(event, ""))
}

func (s state) appendEvent(event, role string) state {
	s.version, s.history = s.version+1, s.history+formatHistoryEntry(event, role)
	return s
}

func (s state) buildResult(code int, replayed bool) (state, callResult) {
	return s, callResult{Code: code, Version: s.version, Replayed: replayed, Status: s.status, Refunded: s.refunded}
}

// applyRequest returns the state after r, and the only correct result for r.
func (s state) applyRequest(t modelTerms, r request) (state, callResult) {
	switch {
	case r.Action == create && s.version > 0:
		return s.buildResult(http.StatusCreated, true)
	case r.Action == create:
		return s.createOrder(t, r.Role).buildResult(http.StatusCreated, false)
	case !s.isVisibleTo(t, r.Role):
		return s, callResult{Code: http.StatusNotFound}
	case r.Action == read:
		return s.buildResult(http.StatusOK, false)
	case r.Action == settle:
		return s.settleRefund(r)
	case r.Action == accepted && s.hasEvent(accepted) && r.PrepMinutes != s.acceptedMinutes:
		return s, callResult{Code: http.StatusConflict}
	case s.isRepeat(r):
		return s.buildResult(r.getSuccessCode(), true)
	case r.IfVersion != 0 && r.IfVersion != s.version:
		return s, callResult{Code: http.StatusPreconditionFailed}
	case !s.isAllowed(t, r):
		return s, callResult{Code: http.StatusConflict}
	default:
		return s.applyCommand(t, r).buildResult(r.getSuccessCode(), false)
	}
}

func (s state) createOrder(t modelTerms, role string) state {
	switch {
	case t.isPrepaid():
		s.status = pending
		return s.appendEvent("submitted", role)
	case t.ReleaseAt.IsZero() || t.isPlacedAtCreation:
		s.status = placed
	default:
		s.status = scheduled
	}
	return s.appendEvent(s.status, role)
}

func (s state) isVisibleTo(t modelTerms, role string) bool {
	switch role {
	case shop:
		return s.hasEvent(placed)
	case courier:
		return s.version > 0 && !t.IsPickup && (s.courierID == "" || s.courierID == actorID)
	default:
		return s.version > 0
	}
}

// isRepeat reports whether the command r has already taken effect.
func (s state) isRepeat(r request) bool {
	switch r.Action {
	case refund:
		return s.refundKeys&(1<<r.Key) != 0
	case revised:
		return r.NoteIndex == s.noteIndex
	case delayed:
		return r.PrepMinutes == s.prepMinutes
	case assigned:
		return r.CourierID == s.courierID
	default: // All substitutions of one order have the same idempotency key.
		return s.hasEvent(r.Action)
	}
}

func (s state) isAllowed(t modelTerms, r request) bool {
	if !slices.Contains(allowedStatuses[r.Action], s.status) &&
		!slices.Contains(allowedStatuses[r.Action+r.Role], s.status) {
		return false
	}
	switch r.Action {
	case dispatched, assigned:
		return !t.IsPickup
	case completed:
		return !s.hasEvent(deliveryFailed) || r.Role == support
	case cancellationApproved, cancellationRejected:
		return s.hasOpenRequest
	case refund, substituted:
		parts, amount := t.priceRequest(r)
		return s.takenParts&parts == 0 && s.refunded+amount <= t.getTotal()
	default:
		return true
	}
}

// priceRequest returns the parts that a refund or a substitution takes, and the amount that it refunds.
func (t orderTerms) priceRequest(r request) (parts partSet, amount int64) {
	if r.Action == substituted {
		return firstLine, t.Prices.FirstLine - t.Prices.Substitute
	}
	return r.Parts, r.Amount + t.Prices.sumParts(r.Parts)
}

// applyCommand returns the state after r, which must be allowed and not a repeat.
func (s state) applyCommand(t modelTerms, r request) state {
	switch r.Action {
	case cancelled, cancellationApproved:
		return s.cancelOrder(t, r.Role)
	case refund, substituted:
		return s.applyRefund(t, r)
	case accepted:
		s.status, s.acceptedMinutes, s.prepMinutes = accepted, r.PrepMinutes, r.PrepMinutes
	case ready:
		s.status = ready
	case dispatched, completed:
		s = s.closeRequest(cancellationRejected, system)
		s.status = r.Action
	case revised:
		s.noteIndex = r.NoteIndex
	case delayed:
		s.prepMinutes = r.PrepMinutes
	case assigned:
		s.courierID = r.CourierID
	case cancellationRequested, cancellationRejected:
		s.hasOpenRequest = r.Action == cancellationRequested
	}
	return s.appendEvent(r.Action, r.Role)
}

// applyRefund applies a refund or a substitution. A refund of the last units cancels an open order.
func (s state) applyRefund(t modelTerms, r request) state {
	parts, amount := t.priceRequest(r)
	s.takenParts |= parts
	s = s.appendEvent(r.Action, r.Role)
	if r.Action == refund || amount > 0 {
		s = s.addRefund(t, amount)
	}
	if r.Action == substituted {
		return s
	}
	s.refundKeys |= 1 << r.Key
	takesLastUnits := parts&otherLines != 0 || parts&firstLine != 0 && t.LineCount == 1
	if takesLastUnits && s.status != completed {
		return s.cancelOrder(t, r.Role)
	}
	return s
}

// closeRequest appends eventName if a cancellation request is open.
func (s state) closeRequest(eventName, role string) state {
	if !s.hasOpenRequest {
		return s
	}
	s.hasOpenRequest = false
	return s.appendEvent(eventName, role)
}

// addRefund appends a refund of amount. All refunds of a pending order are external, and so manual.
func (s state) addRefund(t modelTerms, amount int64) state {
	if s.status == pending || t.splitRefund(s.refunded, amount).isManual(s.status == completed) {
		s.manualRefunds |= 1 << s.refundCount
	}
	s.refunded += amount
	s.refundCount++
	return s
}

// addFinalRefund appends the refund of an order that fails or is cancelled: the external payment of a pending order,
// and the balance and the coupon of any other.
func (s state) addFinalRefund(t modelTerms) state {
	switch balance := t.getTotal() - s.refunded; {
	case s.status == pending && t.External > 0:
		return s.addRefund(t, t.External)
	case s.status != pending && balance+t.Coupon > 0:
		return s.addRefund(t, balance)
	default:
		return s
	}
}

// cancelOrder cancels the order, which approves its open cancellation request.
func (s state) cancelOrder(t modelTerms, role string) state {
	s = s.addFinalRefund(t).closeRequest(cancellationApproved, role)
	s.status = cancelled
	return s.appendEvent(cancelled, role)
}

func (s state) settleRefund(r request) (state, callResult) {
	switch bit := uint64(1) << r.RefundIndex; {
	case r.RefundIndex >= s.refundCount:
		return s, callResult{Code: http.StatusNotFound}
	case s.settledRefunds&bit != 0:
		return s.buildResult(http.StatusOK, true)
	case s.manualRefunds&bit == 0:
		return s, callResult{Code: http.StatusConflict}
	default:
		s.settledRefunds |= bit
		return s.appendEvent(settle, r.Role).buildResult(http.StatusOK, false)
	}
}

// applySystemEvent applies an event that no client requested. It returns false unless e has the next version and is
// valid in s.
func (s state) applySystemEvent(t modelTerms, e event) (state, bool) {
	var isValid bool
	switch e.name {
	case scheduled:
		isValid = s.status == pending && !t.ReleaseAt.IsZero()
		s.status = scheduled
	case placed:
		isValid = (s.status == pending || s.status == scheduled) && !e.at.Before(t.ReleaseAt)
		s.status = placed
	case failed:
		isValid = s.status == pending && slices.Contains(t.FailureReasons, e.reason)
		s = s.addFinalRefund(t)
		s.status = failed
	case cancellationExpired:
		isValid = s.hasOpenRequest && !e.at.Before(t.requestExpiresAt)
		s.hasOpenRequest = false
	default:
		isValid = slices.Contains(providerResults, e.name) && (e.name != "provider_refused" || t.isUnrefundable())
	}
	return s.appendEvent(e.name, system), isValid && s.version > 0 && e.version == s.version+1
}
