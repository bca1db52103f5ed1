// Package shardsql sends batches of SQL statements to a shard, and builds conditions on order numbers.
package shardsql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"strings"

	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/sharding"
)

// StatementBatch is a list of statements that reach MySQL in one round trip. Execution stops at the first error.
// The zero value is an empty batch. Pass text only as an argument, which the driver escapes.
type StatementBatch struct {
	text     strings.Builder
	args     []any
	scanners []func(*sql.Rows) error
	// insert is the last statement while it can still get rows.
	insert *pendingInsert
}

// Querier is a connection or a connection pool.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// NewBatch returns a batch that starts with statement.
func NewBatch(statement string, args ...any) *StatementBatch {
	return new(StatementBatch).Add(statement, args...)
}

// Add appends statement and returns b.
func (b *StatementBatch) Add(statement string, args ...any) *StatementBatch {
	b.finishInsert()
	if b.text.Len() > 0 {
		b.text.WriteByte(';')
	}
	b.text.WriteString(statement)
	b.args = append(b.args, args...)
	return b
}

// AddClause appends clause to the last statement.
func (b *StatementBatch) AddClause(clause string) {
	b.finishInsert()
	b.text.WriteByte(' ')
	b.text.WriteString(clause)
}

// ScanRows makes Query call scanRow for each row of the last statement, and returns b. Every SELECT needs one call.
func (b *StatementBatch) ScanRows(scanRow func(*sql.Rows) error) *StatementBatch {
	b.scanners = append(b.scanners, scanRow)
	return b
}

// Exec runs the statements on conn and discards their results.
func (b *StatementBatch) Exec(ctx context.Context, conn *sql.Conn) error {
	b.finishInsert()
	_, err := conn.ExecContext(ctx, b.text.String(), b.args...)
	return wrapDriverError(err)
}

// Query runs the statements on querier, and passes each result set to its ScanRows function.
func (b *StatementBatch) Query(ctx context.Context, querier Querier) error {
	b.finishInsert()
	rows, err := querier.QueryContext(ctx, b.text.String(), b.args...)
	if err != nil {
		return wrapDriverError(err)
	}
	defer func() { _ = rows.Close() }()
	for i, scanRow := range b.scanners {
		if i > 0 && !rows.NextResultSet() {
			return wrapDriverError(cmp.Or(rows.Err(), io.ErrUnexpectedEOF))
		}
		for rows.Next() {
			if err := scanRow(rows); err != nil {
				return err
			}
		}
	}
	return wrapDriverError(rows.Err())
}

// wrapDriverError adds sharding.ErrUnavailable to err, unless err is nil or the statement is invalid. Every other
// error of the driver or the server can be transient, and can leave the outcome of a COMMIT unknown.
func wrapDriverError(err error) error {
	if err == nil || mysqlerr.IsInvalidStatement(err) {
		return err
	}
	return fmt.Errorf("%w: %w", sharding.ErrUnavailable, err)
}
