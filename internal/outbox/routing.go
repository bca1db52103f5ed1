package outbox

import (
	"slices"

	"github.com/jumun/jumun/internal/order"
)

// ListEntries returns the entries that follow from events of o. The read model and the providers act on the
// whole order, so they get an entry only for the last event.
func ListEntries(o *order.Order, events []order.Event, policy order.Policy) []Entry {
	if len(events) == 0 {
		return nil
	}
	entries := make([]Entry, 0, 4)
	var ref order.EventRef
	for _, event := range events {
		ref = order.EventRef{Number: o.Number, Version: event.Version, Type: event.Type}
		if len(o.ListNotifications(event.Version)) > 0 {
			entries = append(entries, Entry{ref, Notifications})
		}
		if event.Type.IsPublished() {
			entries = append(entries, Entry{ref, Topic})
		}
	}
	entries = append(entries, Entry{ref, ReadModel})
	for _, handler := range ProviderHandlers {
		if o.HasWorkFor(handler.GetProvider(), policy) {
			entries = append(entries, Entry{ref, handler})
		}
	}
	return entries
}

// ListNewEntries returns the entries for the update that turned before into after. before is nil for a new order.
// A provider that had work before already has an entry, and its handler continues until no work is left.
func ListNewEntries(before, after *order.Order, policy order.Policy) []Entry {
	if before == nil {
		return ListEntries(after, after.History, policy)
	}
	return slices.DeleteFunc(ListEntries(after, after.History[len(before.History):], policy), func(entry Entry) bool {
		return before.HasWorkFor(entry.Handler.GetProvider(), policy)
	})
}
