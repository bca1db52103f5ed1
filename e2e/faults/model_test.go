package faults

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
)

var testReleaseTime = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

// historyStep is a request with its status code, or a timer if the request is zero. It records events, which are
// written as "name/role" and separated by spaces, at offset after testReleaseTime.
type historyStep struct {
	request request
	code    int
	events  string
	offset  time.Duration
}

func newSuccessStep(r request) historyStep {
	return historyStep{request: r, code: r.getSuccessCode(), events: r.Action + "/" + r.Role}
}

func newConflictStep(r request) historyStep {
	return historyStep{request: r, code: http.StatusConflict}
}

// buildHistory returns the record and the stored order of sequential steps. A success without events is a replay.
func buildHistory(terms orderTerms, status string, refunded int64, steps []historyStep) (record, *storedOrder) {
	r, stored := record{Terms: terms}, &storedOrder{status: status, refunded: refunded}
	for i, step := range steps {
		for entry := range strings.FieldsSeq(step.events) {
			name, role, _ := strings.Cut(entry, "/")
			stored.version++
			stored.events = append(stored.events,
				event{version: stored.version, name: name, role: role, at: testReleaseTime.Add(step.offset)})
		}
		result := callResult{Code: step.code}
		if step.code < http.StatusBadRequest {
			result.Version, result.Replayed = stored.version, step.events == ""
		}
		if start := int64(time.Hour+step.offset) + int64(2*i); step.request != (request{}) {
			r.Calls = append(r.Calls, call{step.request, result, start, start + 1})
		}
	}
	return r, stored
}

// modelCase is a valid history, and invalid replacements of its last step.
type modelCase struct {
	name string
	// status and refunded are the order's final state after the valid history.
	status   string
	refunded int64
	steps    []historyStep
	invalid  []historyStep
}

// runModelCases accepts each valid history after prefix, and rejects each invalid one whatever its final status is.
func runModelCases(t *testing.T, terms orderTerms, prefix []historyStep, cases []modelCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			steps := slices.Concat(prefix, c.steps)
			require.Equal(t, porcupine.Ok, checkLinearizability(buildHistory(terms, c.status, c.refunded, steps)))
			for _, step := range c.invalid {
				steps[len(steps)-1] = step
				_, amount := terms.priceRequest(step.request)
				for _, status := range []string{scheduled, placed, accepted, ready, dispatched, completed, cancelled} {
					for _, refunded := range []int64{0, c.refunded, c.refunded + amount, terms.getTotal()} {
						result := checkLinearizability(buildHistory(terms, status, refunded, steps))
						require.Equal(t, porcupine.Illegal, result, "%+v, ending %s", step, status)
					}
				}
			}
		})
	}
}

func TestModel_ChecksScheduledOrders(t *testing.T) {
	t.Parallel()
	type steps = []historyStep
	createOrder := func(events string, offset time.Duration) historyStep {
		return historyStep{request{Action: create, Role: checkout}, http.StatusCreated, events, offset}
	}
	schedule, release := createOrder("scheduled/checkout", -time.Second), historyStep{events: "placed/system"}
	cancel, accept := request{Action: cancelled, Role: customer}, newAcceptRequest(shop, 20)

	runModelCases(t, orderTerms{OnDelivery: 10_000, ReleaseAt: testReleaseTime}, nil, []modelCase{
		{
			"CreatedAfterReleaseTime", placed, 0, steps{createOrder("placed/checkout", 0)},
			steps{createOrder("placed/checkout", -time.Millisecond)},
		},
		{"Released", placed, 0, steps{schedule, release}, steps{{events: "placed/system", offset: -time.Millisecond}}},
		{
			"HiddenFromShop", scheduled, 0, steps{schedule, {request: accept, code: http.StatusNotFound}},
			steps{newSuccessStep(accept), newConflictStep(accept)},
		},
		{
			"CancelledBeforeRelease", cancelled, 10_000,
			steps{schedule, newSuccessStep(cancel), {request: cancel, code: http.StatusOK}}, steps{release},
		},
	})
}

func TestModel_ChecksChangesAfterPlacing(t *testing.T) {
	t.Parallel()
	type steps = []historyStep
	succeed, conflict := newSuccessStep, newConflictStep
	var (
		ask        = succeed(request{Action: cancellationRequested, Role: customer})
		approve    = request{Action: cancellationApproved, Role: shop}
		approval   = historyStep{approve, http.StatusOK, "cancellation_approved/shop cancelled/shop", 0}
		dispatch   = request{Action: dispatched, Role: courier}
		complete   = request{Action: completed, Role: shop}
		fail       = request{Action: deliveryFailed, Role: courier}
		substitute = request{Action: substituted, Role: shop}
		refundLine = request{Action: refund, Role: support, Key: 1, Parts: firstLine}
		refundFees = request{Action: refund, Role: shop, Key: 2, Parts: deliveryFee | otherFees}
		refundFee  = request{Action: refund, Role: shop, Key: 3, Parts: deliveryFee}
		revise     = request{Action: revised, Role: customer, NoteIndex: 1}
		delay      = request{Action: delayed, Role: shop, PrepMinutes: 35}
		assign     = request{Action: assigned, Role: dispatcher, CourierID: "other"}
		expiry     = historyStep{events: "cancellation_expired/system", offset: cancellationRequestTimeout}
		tooEarly   = cancellationRequestTimeout - time.Second
	)
	terms := orderTerms{OnDelivery: 10_000, LineCount: 2, Prices: netPrices{
		FirstLine: 5000, OtherLines: 2500, DeliveryFee: 2000, OtherFees: 500, Substitute: 3000,
	}}
	prefix := steps{
		{request{Action: create, Role: checkout}, http.StatusCreated, "placed/checkout", 0},
		succeed(newAcceptRequest(shop, 20)),
	}

	runModelCases(t, terms, prefix, []modelCase{
		{"Approved", cancelled, 10_000, steps{ask, approval}, steps{succeed(approve), conflict(approve)}},
		{"NoRequest", accepted, 0, steps{conflict(approve)}, steps{approval, expiry}},
		{"ApprovalFirst", cancelled, 10_000, steps{ask, approval, conflict(dispatch)}, steps{succeed(dispatch)}},
		{"DispatchFirst", dispatched, 0, steps{
			ask, {dispatch, http.StatusOK, "cancellation_rejected/system dispatched/delivery", 0}, conflict(approve),
		}, steps{approval, expiry}},
		{
			"Rejected", accepted, 0,
			steps{ask, succeed(request{Action: cancellationRejected, Role: shop}), conflict(approve)}, steps{approval},
		},
		{
			"Expired", accepted, 0, steps{ask, expiry},
			steps{{events: expiry.events, offset: tooEarly}, {events: "cancellation_rejected/system"}},
		},
		{
			"LateAnswer", accepted, 0, steps{ask, {approve, http.StatusConflict, "", cancellationRequestTimeout}},
			steps{{approve, http.StatusConflict, "", tooEarly}},
		},
		{
			"SubstitutionFirst", accepted, 2000, steps{succeed(substitute), conflict(refundLine)},
			steps{succeed(refundLine), succeed(substitute)},
		},
		{"RefundFirst", accepted, 5000, steps{succeed(refundLine), conflict(substitute)}, steps{succeed(substitute)}},
		{"FeeRefundedOnce", accepted, 2500, steps{succeed(refundFees), conflict(refundFee)}, steps{succeed(refundFee)}},
		{"LateRevision", accepted, 0, steps{conflict(revise)}, steps{succeed(revise)}},
		{
			"RepeatedDelay", accepted, 0, steps{succeed(delay), {request: delay, code: http.StatusOK}},
			steps{succeed(delay)},
		},
		{"LateDelay", dispatched, 0, steps{succeed(dispatch), conflict(delay)}, steps{succeed(delay)}},
		{
			"OtherCourier", accepted, 0, steps{succeed(assign), {request: dispatch, code: http.StatusNotFound}},
			steps{succeed(dispatch), succeed(assign)},
		},
		{"FailureBeforeDispatch", accepted, 0, steps{conflict(fail)}, steps{succeed(fail)}},
		{
			"FailedDelivery", dispatched, 0, steps{succeed(dispatch), succeed(fail), conflict(complete)},
			steps{succeed(complete)},
		},
	})
}
