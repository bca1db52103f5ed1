package orderstore

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
)

// The columns that scanState, scanDelivery and scanEvent expect. The snapshot follows stateColumns.
const (
	stateColumns = `number, customer_id, customer_phone, customer_language, shop_id, shop_name,
		coupon_code, coupon_amount, receipt_purpose, identity_kind, identity_masked, identity_sealed,
		total, version, status, refunded, cancel_note, pending_requests, event_notes, size_bytes,
		external_id, shop_issues_receipts, coupon_scope, personal_details, snapshot_version`
	deliveryColumns = "number, type, address, note, fee, latitude, longitude, scheduled_for, release_at"
	eventColumns    = "number, version, type, at, actor_role, actor_id, schema_version, data"
)

// orderRows holds the scanned rows of one order.
type orderRows struct {
	// details lacks the parts that come from snapshot or tables, and from personalDetails.
	details         order.Details
	personalDetails personalDetails
	// snapshot is nil if the order has none.
	snapshot *detailsSnapshot
	// tables holds the rows of the normalised tables, if they were read.
	tables          detailsSnapshot
	history         []order.Event
	cancelNote      string
	pendingRequests []order.ProviderRequest
	eventNotes      []order.EventNote
	sizeBytes       int

	// The stored state, which a replay of history must reproduce.
	version         int
	status          order.Status
	total, refunded order.Won

	// isSkipped marks a large order whose rows were not read completely.
	isSkipped bool
	// comparesTables makes replay require that snapshot equals tables.
	comparesTables bool

	// err is the reason why the order cannot be loaded.
	err      error
	replayed *order.Order
}

// setError keeps the first error that is not nil, but prefers order.ErrUnsupportedSchema: rows of a later release
// can look corrupt to this one.
func (r *orderRows) setError(err error) {
	if r.err == nil || errors.Is(err, order.ErrUnsupportedSchema) {
		r.err = err
	}
}

// replay builds the order, and returns an error if the result differs from the stored state.
func (r *orderRows) replay(number order.Number) (*order.Order, error) {
	cmp.Or(r.snapshot, &r.tables).copyTo(&r.details)
	r.personalDetails.copyTo(&r.details)
	switch {
	case len(r.history) != r.version || r.version == 0 || r.history[r.version-1].Version != r.version:
		return nil, fmt.Errorf("it is at version %d, and its history of %d events does not lead there",
			r.version, len(r.history))
	case r.details.SumPayments() != r.total:
		return nil, fmt.Errorf("its total is %d won, and its payments add up to %d", r.total, r.details.SumPayments())
	case r.details.Fulfillment.Type == "":
		return nil, errors.New("it has no row in order_deliveries")
	case r.comparesTables && r.snapshot != nil && !r.snapshot.isEqual(&r.tables):
		return nil, errors.New("its snapshot differs from its rows of lines, options, payments, fees or discounts")
	}
	o := order.Replay(number, r.details, r.history)
	o.CancelNote, o.PendingRequests, o.EventNotes = r.cancelNote, r.pendingRequests, r.eventNotes
	if o.Status != r.status || o.GetTotal() != r.total || o.SumRefunds().GetTotal() != r.refunded {
		return nil, fmt.Errorf("it is stored as %s with %d of %d won refunded, and replays to %s with %d of %d",
			r.status, r.refunded, r.total, o.Status, o.SumRefunds().GetTotal(), o.GetTotal())
	}
	return o, nil
}

// rowsByOrder collects rows as they are scanned. Rows of an order without a state row are ignored.
type rowsByOrder map[order.Number]*orderRows

// getOrder returns the order of number, which it replays at the first call. Its errors are order.ErrNotFound,
// order.ErrUnsupportedSchema, order.ErrCorrupt and largeOrderError.
func (l rowsByOrder) getOrder(number order.Number) (*order.Order, error) {
	rows, found := l[number]
	if !found {
		return nil, order.ErrNotFound
	}
	if rows.isSkipped {
		return nil, largeOrderError{rows.sizeBytes}
	}
	if rows.replayed == nil && rows.err == nil {
		rows.err = process.CatchPanic(func() (err error) {
			rows.replayed, err = rows.replay(number)
			return err
		})
	}
	if errors.Is(rows.err, order.ErrUnsupportedSchema) {
		return nil, rows.err
	}
	if rows.err != nil {
		return nil, fmt.Errorf("%w: %w", order.ErrCorrupt, rows.err)
	}
	return rows.replayed, nil
}

// isSkipped reports whether number is a large order that was not loaded.
func (l rowsByOrder) isSkipped(number order.Number) bool {
	return l[number] != nil && l[number].isSkipped
}

// listNumbers returns the orders that are not skipped and satisfy matches.
func (l rowsByOrder) listNumbers(matches func(*orderRows) bool) []order.Number {
	var numbers []order.Number
	for number, rows := range l {
		if !rows.isSkipped && matches(rows) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// buildChildClauses returns the clauses that follow the name of a child table. Further sort columns may be appended.
func buildChildClauses(where string) string {
	return " FORCE INDEX (PRIMARY) WHERE " + where + " ORDER BY number"
}

// Scan is several times faster into the basic types than into named ones, hence the conversions below.

// scanState adds the order of a state row. It takes its options from loader.
func (l rowsByOrder) scanState(row *sql.Rows, loader *orderLoader) error {
	var (
		r                                         orderRows
		number                                    order.Number
		coupon                                    order.Coupon
		receipt                                   order.ReceiptRequest
		schemaVersion                             int
		pendingRequests, eventNotes, snapshotData sql.RawBytes
		couponScope, personal                     sql.RawBytes
	)
	customer, shop, identity := &r.details.Customer, &r.details.Shop, &receipt.Identity
	err := row.Scan((*int64)(&number), &customer.ID, &customer.Phone, (*string)(&customer.Language),
		&shop.ID, &shop.Name, &coupon.Code, (*int64)(&coupon.Amount),
		(*string)(&receipt.Purpose), (*string)(&identity.Kind), &identity.Number, &identity.Ciphertext,
		(*int64)(&r.total), &r.version, (*string)(&r.status), (*int64)(&r.refunded), &r.cancelNote,
		&pendingRequests, &eventNotes, &r.sizeBytes,
		&r.details.ExternalID, &shop.IssuesReceipts, &couponScope, &personal, &schemaVersion, &snapshotData)
	if err != nil {
		return err
	}
	l[number] = &r
	r.comparesTables = loader.comparesTables
	r.isSkipped = loader.eventLimit > 0 && r.sizeBytes > maxSmallOrderBytes
	if r.isSkipped {
		return nil
	}
	if coupon.Code != "" {
		r.details.Coupon = &coupon
	}
	if receipt.Purpose != "" {
		r.details.CashReceipt = &receipt
	}
	if schemaVersion != noSnapshot {
		snapshot, err := decodeSnapshot(schemaVersion, snapshotData)
		r.snapshot, r.err = &snapshot, err
	}
	r.setError(decodeNullableJSON(pendingRequests, &r.pendingRequests))
	r.setError(decodeNullableJSON(eventNotes, &r.eventNotes))
	r.setError(decodeNullableJSON(couponScope, (*storedScope)(&coupon.DiscountScope)))
	r.setError(decodeNullableJSON(personal, &r.personalDetails))
	return nil
}

// decodeNullableJSON decodes the value of a JSON column into target, unless it is NULL.
func decodeNullableJSON[T any](data sql.RawBytes, target *T) error {
	if len(data) == 0 {
		return nil
	}
	return json.Unmarshal(data, target)
}

func (l rowsByOrder) scanDelivery(row *sql.Rows) error {
	var number order.Number
	var f order.Fulfillment
	var latitude, longitude sql.NullFloat64
	var scheduledFor, releaseAt sql.NullTime
	err := row.Scan((*int64)(&number), (*string)(&f.Type), &f.Address, &f.Note, (*int64)(&f.Fee),
		&latitude, &longitude, &scheduledFor, &releaseAt)
	f.ScheduledFor, f.ReleaseAt = scheduledFor.Time, releaseAt.Time
	if latitude.Valid {
		f.Location = &order.Location{Latitude: latitude.Float64, Longitude: longitude.Float64}
	}
	if r := l[number]; r != nil {
		r.details.Fulfillment = f
	}
	return err
}

func (l rowsByOrder) scanEvent(row *sql.Rows) error {
	var (
		number        order.Number
		event         order.Event
		schemaVersion int64
		data          sql.RawBytes
	)
	err := row.Scan((*int64)(&number), &event.Version, (*string)(&event.Type), &event.At,
		(*string)(&event.Actor.Role), &event.Actor.ID, &schemaVersion, &data)
	r := l[number]
	if err != nil || r == nil {
		return err
	}
	if event.Actor.Role == order.RoleCustomer {
		event.Actor.ID = r.details.Customer.ID
	}
	event.Payload, err = decodePayload(event.Type, int(schemaVersion), data)
	if err != nil {
		r.setError(fmt.Errorf("order version %d: %w", event.Version, err))
	}
	r.history = append(r.history, event)
	return nil
}
