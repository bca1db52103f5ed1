package outbox

import (
	"database/sql"
	"time"

	"github.com/jumun/jumun/internal/shardsql"
)

// Record is an entry as it is stored.
type Record struct {
	Entry
	State State
	// Age is the time since the entry was inserted, or since an operator retried it.
	Age time.Duration
	// AttemptCount is the number of failed attempts within Age.
	AttemptCount int
	LastError    string
}

// AddSelect adds a query that appends to records the entries of the orders that match numberCondition.
func AddSelect(reads *shardsql.StatementBatch, records *[]Record, numberCondition string) {
	addSelectRecords(reads, records, "WHERE "+numberCondition)
}

// AddSelectSent adds a query for the entries in StateSent of the orders that match numberCondition.
// It calls visit for each. wasParked is true if the entry was parked before, and an operator has retried it.
func AddSelectSent(reads *shardsql.StatementBatch, numberCondition string, visit func(entry Entry, wasParked bool)) {
	reads.Add("SELECT number, version, type, handler, was_parked FROM outbox FORCE INDEX (PRIMARY) WHERE " +
		isSentSQL + " AND " + numberCondition)
	reads.ScanRows(func(row *sql.Rows) error {
		var entry Entry
		var wasParked bool
		err := row.Scan((*int64)(&entry.Number), &entry.Version, (*string)(&entry.Type), (*string)(&entry.Handler),
			&wasParked)
		if err == nil {
			visit(entry, wasParked)
		}
		return err
	})
}

// HasEntrySQL is an expression for a query on the orders table. It is true if the order has an entry for a handler
// and an event type, which are its two arguments.
const HasEntrySQL = `EXISTS (SELECT 1 FROM outbox FORCE INDEX (PRIMARY)
	WHERE outbox.number = orders.number AND handler = ? AND type = ?)`

// addSelectRecords adds a query that appends to records. clauses follow the table name.
func addSelectRecords(reads *shardsql.StatementBatch, records *[]Record, clauses string, args ...any) {
	reads.Add("SELECT number, version, type, handler, "+stateSQL+
		", 1000 * TIMESTAMPDIFF(MICROSECOND, owed_since, NOW(3)), attempts, last_error FROM outbox "+clauses, args...)
	reads.ScanRows(func(row *sql.Rows) error {
		var r Record
		err := row.Scan(&r.Number, &r.Version, &r.Type, &r.Handler, &r.State, &r.Age, &r.AttemptCount, &r.LastError)
		*records = append(*records, r)
		return err
	})
}
