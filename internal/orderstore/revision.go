package orderstore

import (
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
)

// revision is an order before and after one change. A new order has no before.
type revision struct{ before, after *order.Order }

func (r revision) listNewEvents() []order.Event {
	if r.before == nil {
		return r.after.History
	}
	return r.after.History[len(r.before.History):]
}

func (r revision) hasNewEvent(eventType order.EventType) bool {
	return slices.ContainsFunc(r.listNewEvents(), func(e order.Event) bool { return e.Type == eventType })
}

// addWrites adds the statements that store the state, events and outbox entries of revisions, and returns those
// entries.
func (s *Store) addWrites(writes *shardsql.StatementBatch, revisions []revision) []outbox.Entry {
	var created []*order.Order
	updated := map[order.Number]*order.Order{} // The last revision of an order replaces the earlier ones.
	var entries []outbox.Entry
	for _, r := range revisions {
		if r.before == nil {
			created = append(created, r.after)
		} else {
			updated[r.after.Number] = r.after
		}
		if r.hasNewEvent(order.EventRevised) {
			updateDestination(writes, r.after)
		}
		for _, entry := range outbox.ListNewEntries(r.before, r.after, s.config.Policy) {
			if entry.Handler != outbox.Topic || s.config.HasTopic {
				entries = append(entries, entry)
			}
		}
	}
	updateStates(writes, updated)
	insertOrders(writes, created)
	insertDeliveries(writes, created)
	insertDetailRows(writes, created)

	addEvent := writes.AddInsert("order_events",
		"number, version, type, at, actor_role, actor_id, schema_version, data")
	for _, r := range revisions {
		for _, e := range r.listNewEvents() {
			schemaVersion, data := encodePayload(e.Type, e.Payload)
			addEvent(int64(r.after.Number), int64(e.Version), string(e.Type), e.At, string(e.Actor.Role),
				encodeActorID(e.Actor), int64(schemaVersion), data)
		}
	}
	addErasures(writes, revisions)
	outbox.AddInsert(writes, entries, s.config.RepublishDelay)
	return entries
}

// encodeActorID returns the value of order_events.actor_id. It is empty for a customer, who can act only on their own
// order, so scanEvent takes the id from the order.
func encodeActorID(actor order.Actor) string {
	if actor.Role == order.RoleCustomer {
		return ""
	}
	return actor.ID
}

// publishEvents calls Config.PublishEvent once for each event of entries. The entries of one event are adjacent.
func (s *Store) publishEvents(entries []outbox.Entry) {
	for i, entry := range entries {
		if s.config.PublishEvent != nil && (i == 0 || entry.EventRef != entries[i-1].EventRef) {
			s.config.PublishEvent(entry.EventRef)
		}
	}
}

// appendStateValues appends the values of the mutable columns of orders, from version to timer_since.
func appendStateValues(values []any, o *order.Order) []any {
	values = append(values, int64(o.Version), string(o.Status), int64(o.SumRefunds().GetTotal()), o.GetUpdatedAt(),
		o.CancelNote, encodeListOrNull(o.PendingRequests), encodeListOrNull(o.EventNotes), int64(o.EstimateBytes()))
	if timer, since := o.GetTimer(); timer != "" {
		return append(values, string(timer), since)
	}
	return append(values, nil, nil)
}

// updateStates adds one statement that stores the mutable columns of orders, which must be locked. The join order and
// the index are fixed, so that it reads no other row.
func updateStates(writes *shardsql.StatementBatch, orders map[order.Number]*order.Order) {
	if len(orders) == 0 {
		return
	}
	var values []any
	for number, o := range orders {
		values = appendStateValues(append(values, int64(number)), o)
	}
	rows := strings.Repeat(",ROW"+shardsql.Placeholders(len(values)/len(orders)), len(orders))[1:]
	writes.Add("UPDATE (VALUES "+rows+`) AS n (number, version, status, refunded, updated_at, cancel_note,
			pending_requests, event_notes, size_bytes, timer, timer_since)
		STRAIGHT_JOIN orders o FORCE INDEX (PRIMARY) ON o.number = n.number
		SET o.version = n.version, o.status = n.status, o.refunded = n.refunded, o.updated_at = n.updated_at,
			o.cancel_note = n.cancel_note, o.pending_requests = n.pending_requests, o.event_notes = n.event_notes,
			o.size_bytes = n.size_bytes, o.timer = n.timer, o.timer_since = n.timer_since`, values...)
}

func insertOrders(writes *shardsql.StatementBatch, orders []*order.Order) {
	addRow := writes.AddInsert("orders", `number, customer_id, customer_phone, customer_language, shop_id, shop_name,
		coupon_code, coupon_amount, receipt_purpose, identity_kind, identity_masked, identity_sealed, total, created_at,
		version, status, refunded, updated_at, cancel_note, pending_requests, event_notes, size_bytes,
		timer, timer_since, snapshot_version, snapshot`,
		"external_id", "shop_issues_receipts", "coupon_scope", "personal_details")
	var values []any
	for _, o := range orders {
		coupon, receipt := lo.FromPtr(o.Coupon), lo.FromPtr(o.CashReceipt)
		snapshot := newDetailsSnapshot(&o.Details)
		values = append(values[:0],
			int64(o.Number), o.Customer.ID, o.Customer.Phone, string(o.Customer.Language), o.Shop.ID, o.Shop.Name,
			coupon.Code, int64(coupon.Amount), string(receipt.Purpose), string(receipt.Identity.Kind),
			receipt.Identity.Number, receipt.Identity.Ciphertext, int64(o.GetTotal()), o.GetCreatedAt(),
		)
		values = appendStateValues(values, o)
		values = append(values, int64(snapshotVersion), snapshot.encode(), o.ExternalID, o.Shop.IssuesReceipts,
			encodeScopeOrNull(coupon.DiscountScope), encodePersonalDetails(&o.Details))
		addRow(values...)
	}
}

func insertDeliveries(writes *shardsql.StatementBatch, orders []*order.Order) {
	addRow := writes.AddInsert("order_deliveries", "number, type, address, note, fee",
		"latitude", "longitude", "scheduled_for", "release_at")
	for _, o := range orders {
		f := o.Fulfillment
		latitude, longitude := encodeLocation(f.Location)
		addRow(int64(o.Number), string(f.Type), f.Address, f.Note, int64(f.Fee), latitude, longitude,
			encodeTimeOrNull(f.ScheduledFor), encodeTimeOrNull(f.ReleaseAt))
	}
}

// updateDestination adds the statement that stores the fields that order.Revise changes.
func updateDestination(writes *shardsql.StatementBatch, o *order.Order) {
	latitude, longitude := encodeLocation(o.Fulfillment.Location)
	writes.Add("UPDATE order_deliveries SET address=?, note=?, latitude=?, longitude=? WHERE number=?",
		o.Fulfillment.Address, o.Fulfillment.Note, latitude, longitude, int64(o.Number))
}

func encodeLocation(location *order.Location) (latitude, longitude driver.Value) {
	if location == nil {
		return nil, nil
	}
	return location.Latitude, location.Longitude
}

func encodeTimeOrNull(t time.Time) driver.Value {
	if t.IsZero() {
		return nil
	}
	return t
}

func encodeScopeOrNull(scope order.DiscountScope) driver.Value {
	if scope == (order.DiscountScope{}) {
		return nil
	}
	return encodeJSON(storedScope(scope)).String
}

// encodeListOrNull returns the JSON of items, or NULL if there are none.
func encodeListOrNull[T order.ProviderRequest | order.EventNote](items []T) driver.Value {
	if len(items) == 0 {
		return nil
	}
	return encodeJSON(items).String
}
