package sharding_test

import (
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/migrations"
	"github.com/jumun/jumun/sharding"
)

func getDatabaseName(t *testing.T, dsn string) (name string) {
	t.Helper()
	editDSN(t, dsn, func(c *mysql.Config) { name = c.DBName })
	return name
}

func TestMigrate_ConcurrentRunsCreateOneDeployment(t *testing.T) {
	t.Parallel()
	dsns := stacktest.CreateShards(t, 2)
	execSQL(t, editDSN(t, dsns[1], func(c *mysql.Config) { c.DBName = "" }),
		"DROP DATABASE IF EXISTS "+getDatabaseName(t, dsns[1]))
	earlyCluster := openCluster(t, dsns)
	require.ErrorIs(t, earlyCluster.CheckReady(), sharding.ErrUnavailable)
	require.ErrorContains(t, earlyCluster.CheckReady(), "orderctl migrate")

	var runs errgroup.Group
	for range 4 {
		runs.Go(func() error { return sharding.Migrate(t.Context(), dsns, zone) })
	}
	require.NoError(t, runs.Wait())
	require.Equal(t, []sharding.Layout{{ShardCount: 2, Active: true}}, openReadyCluster(t, dsns).ListLayouts())
	polltest.WaitUntil(t, "an allocation", func() bool {
		return newAllocationLog().allocateNumbers(t.Context(), earlyCluster, today, 2) == nil
	})
	require.NoError(t, earlyCluster.CheckReady())
}

func TestMigrate_ResumesAfterInterruption(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 2, 0)
	// Shard 0 was enrolled. Shard 1 has its tables, but no record of any migration.
	execSQL(t, dsns[0], "UPDATE shard_layouts SET active = FALSE")
	execSQL(t, dsns[1], "DELETE FROM shard_identity; DELETE FROM shard_layouts; DELETE FROM shard_heartbeats;"+
		"DELETE FROM "+migrations.VersionTable)
	_, err := openCluster(t, dsns).AllocateNumber(t.Context(), 0, today)
	require.ErrorIs(t, err, sharding.ErrUnavailable)

	require.ErrorContains(t, sharding.Migrate(t.Context(), dsns[:1], zone), "too few")
	require.NoError(t, sharding.Migrate(t.Context(), dsns, zone))
	require.NoError(t, newAllocationLog().allocateNumbers(t.Context(), openReadyCluster(t, dsns), today, 2))
}

func TestOpen_RejectsOutdatedSchema(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 0)
	execSQL(t, dsns[0], "DELETE FROM "+migrations.VersionTable+" WHERE version_id = ?", migrations.Latest)
	_, err := sharding.Open(t.Context(), newConfig(dsns))
	require.ErrorContains(t, err, "run `orderctl migrate`")
	require.NoError(t, sharding.Migrate(t.Context(), dsns, zone))
	require.NoError(t, openReadyCluster(t, dsns).CheckReady())
}

func TestMigrate_RejectsEmptyDatabaseForShardInUse(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 2, 1)
	for _, wrong := range [][]string{{dsns[2], dsns[1]}, {dsns[0], dsns[2]}} {
		require.ErrorContains(t, sharding.Migrate(t.Context(), wrong, zone), "would repeat order numbers")
		require.ErrorIs(t, newAllocationLog().allocateNumbers(t.Context(), openCluster(t, wrong), today, 2),
			sharding.ErrUnavailable)
	}
}

func TestMigrate_LeavesAddedShardSpare(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 1)
	require.NoError(t, sharding.Migrate(t.Context(), dsns, zone))
	cluster := openReadyCluster(t, dsns)
	require.NoError(t, cluster.CheckReady())
	require.True(t, cluster.ListShards()[0].IsInUse())
	require.False(t, cluster.ListShards()[1].IsInUse())
	require.Equal(t, 0, allocateNumber(t, cluster, 1, today).TargetShard.Index)
}

func TestMigrate_RejectsOneDatabaseUnderTwoAddresses(t *testing.T) {
	t.Parallel()
	dsn := stacktest.CreateShards(t, 1)[0]
	alias := strings.Replace(dsn, "127.0.0.1", "localhost", 1)
	require.ErrorContains(t, sharding.Migrate(t.Context(), []string{dsn, alias}, zone),
		"an earlier DSN refers to the same database")
}
