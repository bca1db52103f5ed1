package sandbox

import (
	"net/http"
	"slices"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/provider/benefits"
)

// StartingPoints is every customer's initial point balance.
const StartingPoints = 100_000

// hold is the journal record of a reservation of points and a coupon for one order.
type hold struct {
	Request benefits.Hold `json:"asked"`
	// State is empty for a rejected hold. RejectionCode is then the error code that is replayed.
	State         string `json:"state,omitzero"`
	RejectionCode string `json:"refusal,omitzero"`
	// Points and Coupon are the part of the hold that has not been returned to the customer.
	Points    int64                  `json:"points,omitzero"`
	Coupon    bool                   `json:"coupon,omitzero"`
	GiveBacks []providerapi.GiveBack `json:"give_backs,omitzero"`
}

const (
	holds        table[hold]  = "hold"
	pointsSpent  table[int64] = "points"
	couponsSpent table[bool]  = "coupon"
)

func respondConflict(code string) response {
	return respondError(http.StatusConflict, code, map[string]string{
		benefits.CodeInsufficientPoints: "The customer has too few points.",
		benefits.CodeCouponUnavailable:  "The coupon has been used.",
		benefits.CodeReleased:           "The hold has been released.",
		benefits.CodeCommitted:          "The hold has been committed. Give it back instead.",
		benefits.CodeNotCommitted:       "Only a committed hold can be given back.",
		benefits.CodeExceedsHold:        "The request exceeds the remainder of the hold.",
		benefits.CodeMismatch:           "The id or key was first used with other contents.",
	}[code])
}

func respondUnknownHold() response {
	return respondError(http.StatusNotFound, benefits.CodeUnknownHold, "There is no such hold.")
}

// saveAndRespond stores the hold, and returns its state, or 409 if it was rejected.
func (h hold) saveAndRespond(tx *transaction, id string) response {
	holds.put(tx, id, h)
	if h.State == "" {
		return respondConflict(h.RejectionCode)
	}
	return respondOK(providerapi.HoldState{ID: id, State: h.State})
}

// returnToCustomer moves points, and the coupon if returnCoupon is true, from the hold back to the customer.
func (h *hold) returnToCustomer(tx *transaction, points int64, returnCoupon bool) {
	if points > 0 {
		h.Points -= points
		pointsSpent.update(tx, h.Request.CustomerID, func(spent *int64) { *spent -= points })
	}
	if returnCoupon {
		h.Coupon = false
		couponsSpent.put(tx, h.Request.CouponCode, false)
	}
}

// placeHold serves POST /v1/holds. It reserves both the points and the coupon, or neither.
func placeHold(tx *transaction, r request) response {
	var body benefits.Hold
	err := r.decodeStrict(&body)
	hasCoupon := body.CouponCode != ""
	if err != nil || !isOrderNumber(body.ID) || body.CustomerID == "" || body.Points < 0 || body.CouponAmount < 0 ||
		(!hasCoupon && (body.Points == 0 || body.CouponAmount > 0)) {
		return respondInvalid("Send an order number as id, a customer_id, " +
			"and points, a coupon_code with its coupon_amount, or both.")
	}
	h, exists := holds.get(tx, body.ID)
	spent, _ := pointsSpent.get(tx, body.CustomerID)
	couponSpent, _ := couponsSpent.get(tx, body.CouponCode)
	switch {
	case h.State == benefits.StateReleased:
		return respondConflict(benefits.CodeReleased)
	case exists && h.Request != body:
		return respondConflict(benefits.CodeMismatch)
	case exists: // A duplicate request returns the stored state.
	case couponSpent:
		h = hold{Request: body, RejectionCode: benefits.CodeCouponUnavailable}
	case body.Points > StartingPoints-spent:
		h = hold{Request: body, RejectionCode: benefits.CodeInsufficientPoints}
	default:
		h = hold{Request: body, State: benefits.StateHeld, Points: body.Points, Coupon: hasCoupon}
		pointsSpent.put(tx, body.CustomerID, spent+body.Points)
		if hasCoupon {
			couponsSpent.put(tx, body.CouponCode, true)
		}
		updateStats(tx, func(stats *Stats) { stats.OpenHolds++ })
	}
	return h.saveAndRespond(tx, body.ID)
}

// commitHold serves POST /v1/holds/{id}/commit.
func commitHold(tx *transaction, r request) response {
	h, _ := holds.get(tx, r.PathValue("id"))
	switch h.State {
	case "":
		return respondUnknownHold()
	case benefits.StateReleased:
		return respondConflict(benefits.CodeReleased)
	case benefits.StateHeld:
		updateStats(tx, func(stats *Stats) { stats.OpenHolds-- })
	}
	h.State = benefits.StateCommitted
	return h.saveAndRespond(tx, r.PathValue("id"))
}

// releaseHold serves POST /v1/holds/{id}/release. It also stores an unknown id as released, so that a delayed request
// for that hold is rejected.
func releaseHold(tx *transaction, r request) response {
	h, _ := holds.get(tx, r.PathValue("id"))
	switch h.State {
	case benefits.StateCommitted:
		return respondConflict(benefits.CodeCommitted)
	case benefits.StateHeld:
		h.returnToCustomer(tx, h.Points, h.Coupon)
		updateStats(tx, func(stats *Stats) { stats.OpenHolds-- })
	}
	h.State = benefits.StateReleased
	return h.saveAndRespond(tx, r.PathValue("id"))
}

// giveBack serves POST /v1/holds/{id}/give-backs. It returns part of a committed hold to the customer.
func giveBack(tx *transaction, r request) response {
	var body providerapi.GiveBack
	if r.decodeStrict(&body) != nil || body.Key == "" || body.Points < 0 {
		return respondInvalid("Send a key, points of zero or more, and coupon as true or false.")
	}
	h, _ := holds.get(tx, r.PathValue("id"))
	switch {
	case h.State == "":
		return respondUnknownHold()
	case h.State != benefits.StateCommitted:
		return respondConflict(benefits.CodeNotCommitted)
	case slices.Contains(h.GiveBacks, body): // A duplicate request has no effect.
	case slices.ContainsFunc(h.GiveBacks, func(earlier providerapi.GiveBack) bool { return earlier.Key == body.Key }):
		return respondConflict(benefits.CodeMismatch)
	case body.Points > h.Points || (body.Coupon && !h.Coupon):
		return respondConflict(benefits.CodeExceedsHold)
	default:
		h.returnToCustomer(tx, body.Points, body.Coupon)
		h.GiveBacks = append(h.GiveBacks, body)
	}
	return h.saveAndRespond(tx, r.PathValue("id"))
}
