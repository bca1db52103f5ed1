package faults

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// shards reads the databases directly, bypassing the links and the production code.
type shards []*sql.DB

// storedOrder is an order as its shard stores it.
type storedOrder struct {
	customer, status string
	version          int
	total, refunded  int64
	events           []event
	// isPaymentParked is true if the outbox has a parked entry of the payments handler for the order.
	isPaymentParked bool
}

type event struct {
	version    int
	name, role string
	at         time.Time
	// amount is the amount of a provider result or a refund, in won.
	amount int64
	// taxFree is the tax-free part of a refund or a receipt entry, and vat the VAT of a receipt entry.
	taxFree, vat int64
	// reason is set for a failure, a cancellation or a refund.
	reason string
	// refundIndex is set for refund_settled.
	refundIndex int
	// hasLines is set for a refund of units.
	hasLines bool
}

func (o *storedOrder) formatHistory() (trail string) {
	for _, e := range o.events {
		trail += formatHistoryEntry(e.name, e.role)
	}
	return trail
}

// listAmounts returns the amounts of the events that have one of names.
func (o *storedOrder) listAmounts(names ...string) (amounts []int64) {
	for _, e := range o.events {
		for _, name := range names {
			if e.name == name {
				amounts = append(amounts, e.amount)
			}
		}
	}
	return amounts
}

func (o *storedOrder) hasEvent(name string) bool { return len(o.listAmounts(name)) > 0 }

// wasConfirmed reports whether the order was ever placed or scheduled.
func (o *storedOrder) wasConfirmed() bool { return o.hasEvent(placed) || o.hasEvent(scheduled) }

func (o *storedOrder) hasEnded() bool {
	return o.status == completed || o.status == cancelled || o.status == failed
}

// hasSettledRefund reports whether the manual refund at refundIndex has been recorded as paid.
func (o *storedOrder) hasSettledRefund(refundIndex int) bool {
	return slices.ContainsFunc(o.events, func(e event) bool { return e.name == settle && e.refundIndex == refundIndex })
}

// getFailureReason returns the reason of the order's failure, or "" if it has not failed.
func (o *storedOrder) getFailureReason() string {
	for _, e := range o.events {
		if e.name == failed {
			return e.reason
		}
	}
	return ""
}

// countRows returns the total row count on all shards. from is a table with optional joins and conditions.
func (s shards) countRows(ctx context.Context, from string) (total int64, err error) {
	for _, db := range s {
		var rows int64
		if err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+from).Scan(&rows); err != nil {
			return 0, err
		}
		total += rows
	}
	return total, nil
}

// getShardIndex returns the index of the shard that should store the order number.
func (s shards) getShardIndex(number string) (int, error) {
	parsed, err := ordernum.Parse(number)
	return int(parsed.Sequence()) % len(s), err
}

// loadOrders returns the orders with numbers, keyed by number. It omits an order that is not on its expected shard.
func (s shards) loadOrders(ctx context.Context, numbers []string) (map[string]*storedOrder, error) {
	lists := make([]string, len(s))
	for _, number := range numbers {
		index, err := s.getShardIndex(number)
		if err != nil {
			return nil, err
		}
		lists[index] += "," + strings.Replace(number, "-", "", 1)
	}
	ordersByNumber := make(map[string]*storedOrder, len(numbers))
	for index, db := range s {
		if err := loadShardOrders(ctx, ordersByNumber, db, "0"+lists[index]); err != nil {
			return nil, err
		}
	}
	return ordersByNumber, nil
}

func loadShardOrders(ctx context.Context, ordersByNumber map[string]*storedOrder, db *sql.DB, numbers string) error {
	rows, err := db.QueryContext(ctx, `
		SELECT number, customer_id, status, o.version, total, refunded,
			e.version, SUBSTRING_INDEX(type, '.', -1), actor_role, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', e.at),
			CAST(COALESCE(data->'$.amount' + 0, data->'$.refund.split.gateway' +
				data->'$.refund.split.on_delivery' + data->'$.refund.split.points' +
				COALESCE(data->>'$.refund.split.external', 0), 0) AS SIGNED),
			COALESCE(data->>'$.tax_free', data->>'$.refund.tax_free', 0), COALESCE(data->>'$.vat', 0),
			COALESCE(data->>'$.reason', ''), COALESCE(data->>'$.refund_index', 0),
			data->'$.refund.lines' IS NOT NULL,
			EXISTS (SELECT 1 FROM outbox p WHERE p.number = o.number AND handler = 'payments' AND due_at IS NULL)
		FROM orders o JOIN order_events e USING (number) WHERE number IN (`+numbers+`) ORDER BY number, e.version`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		var number ordernum.Number
		var o storedOrder
		var e event
		var unixMicros int64
		err = rows.Scan(&number, &o.customer, &o.status, &o.version, &o.total, &o.refunded,
			&e.version, &e.name, &e.role, &unixMicros, &e.amount, &e.taxFree, &e.vat,
			&e.reason, &e.refundIndex, &e.hasLines, &o.isPaymentParked)
		e.at = time.UnixMicro(unixMicros)
		text := number.String()
		if ordersByNumber[text] == nil {
			ordersByNumber[text] = &o
		}
		ordersByNumber[text].events = append(ordersByNumber[text].events, e)
	}
	return errors.Join(err, rows.Err())
}
