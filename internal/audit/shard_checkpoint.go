package audit

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// checkpointRangeSize is how many order numbers share a row of read_model_checkpoints. It is a stored format.
const checkpointRangeSize = 1_000_000

// readShardCheckpoint returns the highest checkpoint that shard has recorded, or 0 if it has none.
func readShardCheckpoint(ctx context.Context, shard *sharding.Shard) (int64, error) {
	var checkpoint int64
	reads := shardsql.NewBatch("SELECT COALESCE(MAX(checkpoint), 0) FROM read_model_checkpoints")
	reads.ScanRows(func(row *sql.Rows) error { return row.Scan(&checkpoint) })
	if err := shardsql.Query(ctx, shard, reads); err != nil {
		return 0, fmt.Errorf("read the checkpoint: %w", err)
	}
	return checkpoint, nil
}

// writeShardCheckpoint stores that checkpoint covers the documents of numbers, which must not be empty.
func writeShardCheckpoint(ctx context.Context, shard *sharding.Shard, checkpoint int64, numbers []order.Number) error {
	firstNumbers := make([]order.Number, len(numbers))
	for i, number := range numbers {
		firstNumbers[i] = number - number%checkpointRangeSize
	}
	slices.Sort(firstNumbers) // Concurrent processors lock the rows in the same order.

	var writes shardsql.StatementBatch
	addRow := writes.AddInsert("read_model_checkpoints", "first_number, checkpoint")
	for _, firstNumber := range slices.Compact(firstNumbers) {
		addRow(int64(firstNumber), checkpoint)
	}
	writes.AddClause("AS new ON DUPLICATE KEY UPDATE " +
		"checkpoint = GREATEST(read_model_checkpoints.checkpoint, new.checkpoint)")
	if err := shardsql.Exec(ctx, shard, &writes); err != nil {
		return fmt.Errorf("write checkpoint %d: %w", checkpoint, err)
	}
	return nil
}

// listRangesAfterCheckpoint returns ascending ranges that contain every order whose document may have been written
// after checkpoint. That includes orders with a pending entry, whose checkpoint may be about to be recorded.
func listRangesAfterCheckpoint(
	ctx context.Context, shard *sharding.Shard, checkpoint int64,
) ([]orderstore.NumberRange, error) {
	if checkpoint == 0 {
		return []orderstore.NumberRange{orderstore.AllNumbers}, nil
	}
	const statement = `SELECT first_number FROM read_model_checkpoints WHERE checkpoint > ?
		UNION SELECT number - number % ? FROM outbox WHERE handler = ? ORDER BY 1`
	firstNumbers, err := shardsql.SelectNumbers(ctx, shard, statement,
		checkpoint, checkpointRangeSize, string(outbox.ReadModel))
	if err != nil {
		return nil, fmt.Errorf("list the number ranges after checkpoint %d: %w", checkpoint, err)
	}
	ranges := make([]orderstore.NumberRange, len(firstNumbers))
	for i, firstNumber := range firstNumbers {
		ranges[i] = orderstore.NumberRange{First: firstNumber, Last: firstNumber + checkpointRangeSize - 1}
	}
	return ranges, nil
}
