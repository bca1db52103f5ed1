package shardsql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// acquireTimeout limits the wait for a free connection of a shard's pool.
const acquireTimeout = 5 * time.Second

// WithConnection calls use with a connection of shard, and reports the result to the shard's health check.
// It fails at once if the shard is down. use may put BEGIN and COMMIT into its batches, which saves two round
// trips: after an error or a panic the transaction is rolled back before the connection returns to the pool.
func WithConnection(ctx context.Context, shard *sharding.Shard, use func(*sql.Conn) error) error {
	if err := shard.Err(); err != nil {
		return err
	}
	err := useConnection(ctx, shard.DB, use)
	if ctx.Err() == nil {
		shard.ReportResult(err)
	}
	if err != nil {
		return fmt.Errorf("shard %d: %w", shard.Index, err)
	}
	return nil
}

func useConnection(ctx context.Context, db *sql.DB, use func(*sql.Conn) error) error {
	acquireCtx, cancel := context.WithTimeout(ctx, acquireTimeout)
	conn, err := db.Conn(acquireCtx)
	cancel()
	if err != nil {
		return fmt.Errorf("%w: %w", sharding.ErrUnavailable, err)
	}
	defer func() { _ = conn.Close() }() // Fails only if the connection was discarded.

	err = process.CatchPanic(func() error { return use(conn) })
	if err == nil {
		return nil
	}
	if _, rollbackErr := conn.ExecContext(ctx, "ROLLBACK"); rollbackErr != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // Discards the connection.
	}
	return err
}

// Exec runs statements on shard and discards their results.
func Exec(ctx context.Context, shard *sharding.Shard, statements *StatementBatch) error {
	return WithConnection(ctx, shard, func(conn *sql.Conn) error { return statements.Exec(ctx, conn) })
}

// Query runs statements on shard and scans their rows.
func Query(ctx context.Context, shard *sharding.Shard, statements *StatementBatch) error {
	return WithConnection(ctx, shard, func(conn *sql.Conn) error { return statements.Query(ctx, conn) })
}

// SelectNumbers runs a statement whose only column is an order number, and returns the numbers.
func SelectNumbers(
	ctx context.Context, shard *sharding.Shard, statement string, args ...any,
) (numbers []ordernum.Number, err error) {
	err = Query(ctx, shard, NewBatch(statement, args...).ScanRows(func(row *sql.Rows) error {
		var number int64
		err := row.Scan(&number)
		numbers = append(numbers, ordernum.Number(number))
		return err
	}))
	return numbers, err
}
