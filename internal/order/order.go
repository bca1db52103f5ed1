// Package order is the aggregate: the business rules, amounts and events of one order. It has no I/O and no clock.
//
// An order consists of its Details and its History, in which only personal data is ever overwritten. Every command
// validates first and then records events, so a rejected command changes nothing, and State changes only in applyEvent.
package order

import (
	"slices"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// Number identifies an order.
type Number = ordernum.Number

// Status is the stage of an order's lifecycle.
type Status string

// The statuses, in lifecycle order.
const (
	Pending    Status = "pending"
	Scheduled  Status = "scheduled"
	Placed     Status = "placed"
	Accepted   Status = "accepted"
	Ready      Status = "ready"
	Dispatched Status = "dispatched"
	Completed  Status = "completed"
	Cancelled  Status = "cancelled"
	Failed     Status = "failed"
)

// Statuses lists every status.
var Statuses = []Status{Pending, Scheduled, Placed, Accepted, Ready, Dispatched, Completed, Cancelled, Failed}

// HasEnded reports whether an order with status s is no longer open.
func (s Status) HasEnded() bool { return s == Completed || s == Cancelled || s == Failed }

// Order is one order, in the state that results from its History.
// Its slices are only appended to or replaced, so a shallow copy is a stable snapshot.
type Order struct {
	Number Number
	Details
	State
	History []Event
	// CancelNote is stored outside the history, which holds no free text.
	CancelNote string
	EventNotes []EventNote
	// PendingRequests are the recorded provider requests that have no final result yet.
	PendingRequests []ProviderRequest
}

// Policy holds the configurable periods and thresholds.
type Policy struct {
	PaymentTimeout, AcceptanceTimeout, CompletionTimeout, CancellationPeriod time.Duration
	// SelfIssueThreshold is the sale amount from which a cash receipt is issued without a request. Zero disables that.
	SelfIssueThreshold Won
}

// CommandContext holds the actor, the time and the precondition of a command.
type CommandContext struct {
	Actor Actor
	At    time.Time
	// IfVersion, unless empty, lists the order versions that the command may change.
	IfVersion []int
}

// New returns a new order with details that passed Normalize. It is pending if it uses a gateway payment, a coupon
// or points, and placed or scheduled otherwise.
func New(number Number, details Details, command CommandContext) *Order {
	o := &Order{Number: number, Details: details}
	if o.usesBenefits() || o.GetGatewayPayment().Amount > 0 {
		o.recordEvent(command, EventSubmitted, nil)
	} else {
		o.recordConfirmation(command)
	}
	return o
}

// Replay returns the order that results from history.
func Replay(number Number, details Details, history []Event) *Order {
	o := &Order{Number: number, Details: details, History: make([]Event, 0, len(history))}
	for _, event := range history {
		o.applyEvent(event)
	}
	return o
}

// GetAtVersion returns the order as it was at version, or a CodeNotFound error if it has no such version.
func (o *Order) GetAtVersion(version int) (*Order, error) {
	if version < 1 || version > len(o.History) {
		return nil, Errorf(CodeNotFound, "the order has versions 1 to %d", o.Version)
	}
	return o.replayHistory(version), nil
}

// replayHistory returns a new order from the first eventCount events of o, without pending requests.
func (o *Order) replayHistory(eventCount int) *Order {
	replayed := Replay(o.Number, o.Details, o.History[:eventCount])
	replayed.EventNotes = o.EventNotes
	if replayed.Status == Cancelled {
		replayed.CancelNote = o.CancelNote
	}
	return replayed
}

// GetCreatedAt returns the time of the first event.
func (o *Order) GetCreatedAt() time.Time { return o.History[0].At }

// GetUpdatedAt returns the time of the last event.
func (o *Order) GetUpdatedAt() time.Time { return o.History[len(o.History)-1].At }

// FindFirstEvent returns the earliest event of eventType, and whether there is one.
func (o *Order) FindFirstEvent(eventType EventType) (Event, bool) {
	for _, event := range o.History {
		if event.Type == eventType {
			return event, true
		}
	}
	return Event{}, false
}

// HasEvent reports whether the history has an event of eventType.
func (o *Order) HasEvent(eventType EventType) bool {
	_, found := o.FindFirstEvent(eventType)
	return found
}

func (o *Order) hasStatus(statuses ...Status) bool { return slices.Contains(statuses, o.Status) }

// checkVersion returns a CodeStaleVersion error if command.IfVersion excludes the current version.
func (o *Order) checkVersion(command CommandContext) error {
	if len(command.IfVersion) > 0 && !slices.Contains(command.IfVersion, o.Version) {
		return Errorf(CodeStaleVersion, "the order is now at version %d", o.Version)
	}
	return nil
}

// recordEvent applies a new event. Its time is at least that of the previous event, even under clock skew.
func (o *Order) recordEvent(command CommandContext, eventType EventType, payload EventPayload) {
	at := command.At
	if len(o.History) > 0 && at.Before(o.GetUpdatedAt()) {
		at = o.GetUpdatedAt()
	}
	o.applyEvent(Event{Version: o.Version + 1, Type: eventType, At: at, Actor: command.Actor, Payload: payload})
}
