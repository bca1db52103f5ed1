package faults

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

func newModel(t modelTerms) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return state{} },
		Step: func(before, input, output any) (bool, any) {
			s := before.(state)
			switch input := input.(type) {
			case event:
				next, isValid := s.applySystemEvent(t, input)
				return isValid, next
			case *storedOrder:
				return s.status == input.status && s.version == input.version && s.refunded == input.refunded &&
					s.history == input.formatHistory(), s
			default:
				next, expected := s.applyRequest(t, input.(request))
				actual := output.(callResult)
				if actual.Status == "" {
					expected.Status, expected.Refunded = "", 0
				}
				return actual.Code == 0 || actual == expected, next
			}
		},
	}
}

// checkLinearizability searches for an ordering of r.Calls that respects real time, produces every result, and ends in
// the state of stored. A call with an unknown outcome that had no effect is ordered after that final state.
func checkLinearizability(r record, stored *storedOrder) porcupine.CheckResult {
	const endOfTime = math.MaxInt64
	history := []porcupine.Operation{{Input: stored, Call: endOfTime - 2, Return: endOfTime - 1}}
	for _, c := range r.Calls {
		if r.isLateAnswer(c) {
			continue
		}
		if c.Result.Code == 0 {
			c.End = endOfTime
		}
		history = append(history, porcupine.Operation{Input: c.Request, Output: c.Result, Call: c.Start, Return: c.End})
	}
	for _, e := range stored.events {
		if e.role == system && e.name != cancellationRejected { // A dispatch or a completion causes that one.
			history = append(history, porcupine.Operation{Input: e, Call: 0, Return: endOfTime - 3})
		}
	}
	return porcupine.CheckOperationsTimeout(newModel(newModelTerms(r.Terms, stored)), history, time.Minute)
}

// isLateAnswer reports whether c is an answer to a cancellation request that got 409 once the request may have been
// past its deadline. That result is correct even before the timer has recorded the expiry.
func (r record) isLateAnswer(c call) bool {
	isAnswer := c.Request.Action == cancellationApproved || c.Request.Action == cancellationRejected
	return isAnswer && c.Result.Code == http.StatusConflict && slices.ContainsFunc(r.Calls, func(other call) bool {
		return other.Request.Action == cancellationRequested &&
			time.Duration(c.End-other.Start) >= cancellationRequestTimeout
	})
}
