package sharding_test

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

const (
	today    ordernum.Date = 20270104
	tomorrow ordernum.Date = 20270105
)

var zone = time.FixedZone("Asia/Seoul", 9*60*60)

// createDeployment migrates shardCount shards, and returns their DSNs followed by those of spareCount empty databases.
func createDeployment(t *testing.T, shardCount, spareCount int) []string {
	t.Helper()
	dsns := stacktest.CreateShards(t, shardCount+spareCount)
	require.NoError(t, sharding.Migrate(t.Context(), dsns[:shardCount], zone))
	return dsns
}

// newConfig returns a service's configuration, with the clock stopped at the start of today, where the floor is 0.
func newConfig(dsns []string) sharding.Config {
	now := func() time.Time { return today.Start(zone) }
	return sharding.Config{DSNs: dsns, Zone: zone, Now: now, ProbeWrites: true}
}

func openCluster(t *testing.T, dsns []string) *sharding.Cluster {
	t.Helper()
	return openWithConfig(t, newConfig(dsns))
}

func openWithConfig(t *testing.T, config sharding.Config) *sharding.Cluster {
	t.Helper()
	cluster, err := sharding.Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// openReadyCluster waits until the shards in use are up, since a first probe can time out on a busy machine.
func openReadyCluster(t *testing.T, dsns []string) *sharding.Cluster {
	t.Helper()
	return waitUntilReady(t, openCluster(t, dsns))
}

func waitUntilReady(t *testing.T, cluster *sharding.Cluster) *sharding.Cluster {
	t.Helper()
	polltest.WaitUntil(t, "the cluster to be ready", func() bool {
		for _, shard := range cluster.ListShards() {
			if shard.IsInUse() && shard.Err() != nil {
				return false
			}
		}
		return true
	})
	return cluster
}

func growCluster(ctx context.Context, dsns []string, from ordernum.Date) error {
	_, err := sharding.Grow(ctx, dsns, zone, from, today)
	return err
}

func allocateNumber(t *testing.T, cluster *sharding.Cluster, hash uint64, date ordernum.Date) sharding.Allocation {
	t.Helper()
	allocation, err := cluster.AllocateNumber(t.Context(), hash, date)
	require.NoError(t, err)
	return allocation
}

func editDSN(t *testing.T, dsn string, change func(*mysql.Config)) string {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	change(config)
	return config.FormatDSN()
}

func openDB(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	dsn = editDSN(t, dsn, func(c *mysql.Config) { c.MultiStatements, c.InterpolateParams = true, true })
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func execSQL(t *testing.T, dsn, statements string, args ...any) {
	t.Helper()
	db := openDB(t, dsn)
	_, err := db.ExecContext(t.Context(), statements, args...)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func queryValue[T any](t *testing.T, db *sql.DB, statement string) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), statement).Scan(&value))
	return value
}

// lockIdentityRow blocks a shard's leases and layout proposals until release is called.
func lockIdentityRow(t *testing.T, dsn string) (release func()) {
	t.Helper()
	tx, err := openDB(t, dsn).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(t.Context(), "SELECT id FROM shard_identity FOR UPDATE")
	require.NoError(t, err)
	return func() { require.NoError(t, tx.Rollback()) }
}

// allocationLog records the shard index of each allocated number.
type allocationLog struct {
	mutex        sync.Mutex
	shardIndexes map[ordernum.Number]int
	duplicates   []ordernum.Number
}

func newAllocationLog() *allocationLog {
	return &allocationLog{shardIndexes: map[ordernum.Number]int{}}
}

// allocateNumbers allocates count numbers with successive hashes, and stops at the first error.
func (l *allocationLog) allocateNumbers(
	ctx context.Context, cluster *sharding.Cluster, date ordernum.Date, count uint64,
) error {
	for hash := range count {
		allocation, err := cluster.AllocateNumber(ctx, hash, date)
		if err != nil {
			return fmt.Errorf("hash %d: %w", hash, err)
		}
		l.mutex.Lock()
		if _, seen := l.shardIndexes[allocation.Number]; seen {
			l.duplicates = append(l.duplicates, allocation.Number)
		}
		l.shardIndexes[allocation.Number] = allocation.TargetShard.Index
		l.mutex.Unlock()
	}
	return nil
}

// requireUniqueAndLocatable asserts that the numbers are unique, and that a new Cluster locates each on its shard.
func (l *allocationLog) requireUniqueAndLocatable(t *testing.T, dsns []string) {
	t.Helper()
	require.NotEmpty(t, l.shardIndexes)
	require.Empty(t, l.duplicates[:min(len(l.duplicates), 5)], "%d numbers repeated", len(l.duplicates))
	cluster := openReadyCluster(t, dsns)
	defer cluster.Close()
	for number, shardIndex := range l.shardIndexes {
		if shard, err := cluster.LocateShard(number); err != nil || shard.Index != shardIndex {
			t.Fatalf("%s was allocated on shard %d, and is not found there (error: %v)", number, shardIndex, err)
		}
	}
}
