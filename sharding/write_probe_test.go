package sharding_test

import (
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/polltest"
)

func TestWriteProbe_BlockedWritesAffectOnlyServices(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 0)
	shard := openReadyCluster(t, dsns).ListShards()[0]
	tx, err := openDB(t, dsns[0]).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(t.Context(), "SELECT slot FROM shard_heartbeats FOR UPDATE")
	require.NoError(t, err)
	waitUntilDown(t, shard, "cannot commit")

	readOnlyConfig := newConfig(dsns)
	readOnlyConfig.ProbeWrites = false
	waitUntilReady(t, openWithConfig(t, readOnlyConfig))

	require.NoError(t, tx.Rollback())
	waitUntilUp(t, shard)
}

func TestWriteProbe_SpaceErrorOnHealthyShardKeepsItUp(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 0)
	shard, db := openReadyCluster(t, dsns).ListShards()[0], openDB(t, dsns[0])
	shard.ReportResult(&mysql.MySQLError{Number: 1114})

	const beatCountSQL = "SELECT SUM(beat_count) FROM shard_heartbeats"
	expectedCount := queryValue[int](t, db, beatCountSQL) + 3
	polltest.WaitUntil(t, "the write probes", func() bool {
		return shard.Err() != nil || queryValue[int](t, db, beatCountSQL) >= expectedCount
	})
	require.NoError(t, shard.Err())
}
