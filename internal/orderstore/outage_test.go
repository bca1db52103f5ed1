package orderstore

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

func TestStatementBatch_MarksOnlyRetryableErrorsAsUnavailable(t *testing.T) {
	t.Parallel()
	shard := openStore(t, createMigratedShards(t, 1)).cluster.ListShards()[0]
	for statement, isRetryable := range map[string]bool{
		"START TRANSACTION READ ONLY; DELETE FROM orders": true,
		"SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213":  true, // Deadlock.
		"SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1205":  true, // Lock wait timeout.
		"SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1180":  true, // Error during COMMIT.
		"SELEC 1":                                  false,
		"SELECT missing_column FROM orders":        false,
		"SELECT CAST(1 AS UNSIGNED) - 2 FROM DUAL": false,
	} {
		for _, run := range []func(context.Context, *sharding.Shard, *shardsql.StatementBatch) error{
			shardsql.Exec, shardsql.Query,
		} {
			err := run(t.Context(), shard, shardsql.NewBatch(statement).ScanRows(func(*sql.Rows) error { return nil }))
			require.Error(t, err, statement)
			require.Equal(t, isRetryable, errors.Is(err, sharding.ErrUnavailable), "%s: %v", statement, err)
		}
	}
	err := shardsql.Exec(t.Context(), shard, shardsql.NewBatch("BEGIN").Add("KILL CONNECTION_ID()").Add("COMMIT"))
	require.ErrorIs(t, err, sharding.ErrUnavailable)
}
