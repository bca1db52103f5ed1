package orderstore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// hasPersonalDataSQL is true for the rows of orders that order.Erase would change.
const hasPersonalDataSQL = "(customer_id <> '' OR cancel_note <> '' OR event_notes IS NOT NULL)"

// ErasureCandidates is the result of one call of ScanErasureCandidates.
type ErasureCandidates struct {
	// Numbers are the scanned orders that hold personal data, in ascending order.
	Numbers []order.Number
	// ScannedCount also counts the orders that are already erased.
	ScannedCount int
	// Remaining is the part of the range that was not scanned. It is empty after the last page.
	Remaining NumberRange
}

// ScanErasureCandidates scans the first page of shard's orders in numberRange, without loading them.
// A customerID other than "" limits the scan to that customer's orders.
func (s *Store) ScanErasureCandidates(
	ctx context.Context, shard *sharding.Shard, numberRange NumberRange, customerID string,
) (ErasureCandidates, error) {
	clauses, args := buildRangeClauses(numberRange, customerID)
	statement := "SELECT number, size_bytes, " + hasPersonalDataSQL + clauses + " ORDER BY number LIMIT ?"
	args = append(args, PageSize)
	candidates := ErasureCandidates{Remaining: NumberRange{numberRange.Last + 1, numberRange.Last}}
	var pageBytes int
	err := shardsql.Query(ctx, shard, shardsql.NewBatch(statement, args...).ScanRows(func(row *sql.Rows) error {
		if pageBytes >= maxPageBytes {
			return nil
		}
		var number order.Number
		var sizeBytes int
		var hasPersonalData bool
		err := row.Scan((*int64)(&number), &sizeBytes, &hasPersonalData)
		if hasPersonalData {
			candidates.Numbers = append(candidates.Numbers, number)
			pageBytes += sizeBytes
		}
		candidates.ScannedCount++
		if candidates.ScannedCount == PageSize || pageBytes >= maxPageBytes {
			candidates.Remaining.First = number + 1
		}
		return err
	}))
	if err != nil {
		return ErasureCandidates{}, fmt.Errorf("scan for orders to erase: %w", err)
	}
	return candidates, nil
}

// addErasures adds the statements that clear the personal columns which no other update writes. They must follow the
// insert of the revisions' events. Each names whole primary keys, so that it takes no gap lock.
func addErasures(writes *shardsql.StatementBatch, revisions []revision) {
	var numbers []order.Number
	for _, r := range revisions {
		if r.before == nil || !r.hasNewEvent(order.EventErased) {
			continue
		}
		numbers = append(numbers, r.after.Number)
		for i, event := range r.before.History {
			if event.Actor != r.after.History[i].Actor {
				writes.Add("UPDATE order_events SET actor_id='' WHERE number=? AND version=?",
					int64(r.after.Number), int64(event.Version))
			}
		}
	}
	if len(numbers) == 0 {
		return
	}
	where := shardsql.MatchNumbers(numbers)
	writes.Add("UPDATE orders FORCE INDEX (PRIMARY) " +
		"SET customer_id='', customer_phone='', identity_masked='', identity_sealed=NULL, personal_details=NULL " +
		"WHERE " + where)
	writes.Add("UPDATE order_deliveries FORCE INDEX (PRIMARY) " +
		"SET address='', note='', latitude=NULL, longitude=NULL WHERE " + where)
}
