// Package orderview builds the view of an order for each role, for both APIs. It copies each field by name, so a field
// that is added to the document is hidden from everyone until it is listed here.
package orderview

import (
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// maskedText replaces contact data that a shop may no longer see.
const maskedText = "***"

// Policy selects views.
type Policy struct {
	// Now returns the business time.
	Now func() time.Time
	// ContactMaskDelay is how long after the end of an order its shop still sees the contact data.
	ContactMaskDelay time.Duration
}

// View is the set of fields that one role may see of one order. The zero value is the most restricted view.
type View struct {
	// showsInternalFields covers the gateway's ids, the metadata, and the ids and notes of staff and services.
	showsInternalFields bool
	// showsContact covers the phone number, the address, the location, the receipt's identity, and the notes of the
	// delivery and the lines.
	showsContact bool
	// showsCourier covers the id of the assigned courier.
	showsCourier bool
}

// FullView shows every field.
var FullView = View{showsInternalFields: true, showsContact: true, showsCourier: true}

// SelectView returns the view of role. current must be the order's latest version, also to show an earlier one.
func (p Policy) SelectView(role order.Role, current *document.Order) View {
	switch role {
	case order.RoleCheckout, order.RoleReader, order.RoleSupport:
		return FullView
	case order.RoleCustomer:
		return View{showsContact: true}
	case order.RoleShop:
		endedAt, hasEnded := findEndTime(current)
		return View{showsCourier: true, showsContact: !hasEnded || p.Now().Before(endedAt.Add(p.ContactMaskDelay))}
	default:
		return View{}
	}
}

// findEndTime returns the time of the first event that ended o, so a cancellation after completion unmasks nothing.
func findEndTime(o *document.Order) (endedAt time.Time, hasEnded bool) {
	for _, event := range o.Timeline {
		if event.Type == order.EventCompleted || event.Type == order.EventCancelled || event.Type == order.EventFailed {
			return event.At, true
		}
	}
	return time.Time{}, false
}

// filterContact returns text, or maskedText if it is not empty and v hides contact data.
func (v View) filterContact(text string) string {
	if v.showsContact || text == "" {
		return text
	}
	return maskedText
}

// filterInternal returns text, or "" if v hides internal fields.
func (v View) filterInternal(text string) string {
	if v.showsInternalFields {
		return text
	}
	return ""
}

// filterByAuthor returns text, which identifies author or was written by author. It is internal unless author is the
// customer or the shop.
func (v View) filterByAuthor(author order.Role, text string) string {
	if slices.Contains([]order.Role{order.RoleCustomer, order.RoleShop}, author) {
		return text
	}
	return v.filterInternal(text)
}
