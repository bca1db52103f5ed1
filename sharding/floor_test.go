package sharding_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

var noon = today.Start(zone).Add(12 * time.Hour)

// openClusterAt returns a ready cluster whose clock is stopped at now.
func openClusterAt(t *testing.T, dsns []string, now time.Time) *sharding.Cluster {
	t.Helper()
	config := newConfig(dsns)
	config.Now = func() time.Time { return now }
	return waitUntilReady(t, openWithConfig(t, config))
}

// loseLeases has the effect on the counters of restoring a backup from an earlier date.
func loseLeases(t *testing.T, dsns []string) {
	t.Helper()
	for _, dsn := range dsns {
		execSQL(t, dsn, "DELETE FROM shard_counters")
	}
}

func TestFloor_FollowsTimeOfDay(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 3, 0)
	require.Equal(t, ordernum.New(today, 432_000_001), allocateNumber(t, openClusterAt(t, dsns, noon), 1, today).Number)
	require.Equal(t, ordernum.New(tomorrow, 1), allocateNumber(t, openClusterAt(t, dsns, noon), 1, tomorrow).Number)
	endOfLongDay := today.Start(zone).Add(25 * time.Hour)
	require.Equal(t, ordernum.New(today, 900_000_001),
		allocateNumber(t, openClusterAt(t, dsns, endOfLongDay), 1, today).Number)
	require.Equal(t, ordernum.New(today, 936_000_001),
		allocateNumber(t, openClusterAt(t, dsns, noon.AddDate(1, 0, 0)), 1, today).Number)
}

func TestFloor_CoversBlocksOfManyProcessesAfterOneSecond(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 4, 0), newAllocationLog()
	var clusters []*sharding.Cluster
	for range 12 {
		cluster := openClusterAt(t, dsns, noon)
		cluster.StopProbes()
		require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 4))
		clusters = append(clusters, cluster)
	}
	loseLeases(t, dsns)

	restarted := openClusterAt(t, dsns, noon.Add(time.Second))
	require.NoError(t, allocations.allocateNumbers(t.Context(), restarted, today, 8000))
	for _, cluster := range clusters {
		require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 2500))
	}
	allocations.requireUniqueAndLocatable(t, dsns)
}

func TestFloor_HighWaterMarkCoversRateAboveSlope(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 1, 0), newAllocationLog()
	first, second := openClusterAt(t, dsns, noon), openClusterAt(t, dsns, noon)
	require.NoError(t, allocations.allocateNumbers(t.Context(), first, today, 20_000))
	require.NoError(t, allocations.allocateNumbers(t.Context(), second, today, 20_000))
	require.NoError(t, allocations.allocateNumbers(t.Context(), first, tomorrow, 5000)) // Must not evict today's mark.
	loseLeases(t, dsns)

	for _, cluster := range []*sharding.Cluster{first, second, openClusterAt(t, dsns, noon)} {
		require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 25_000))
	}
	allocations.requireUniqueAndLocatable(t, dsns)
}

func TestFloor_ClockSetBackRepeatsNoNumber(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 1, 0), newAllocationLog()
	var clockOffset atomic.Int64
	config := newConfig(dsns)
	config.Now = func() time.Time { return noon.Add(time.Duration(clockOffset.Load())) }
	cluster := waitUntilReady(t, openWithConfig(t, config))
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 3000))

	clockOffset.Store(int64(-100 * time.Millisecond))
	require.NoError(t, allocations.allocateNumbers(t.Context(), openClusterAt(t, dsns, config.Now()), today, 3000))
	loseLeases(t, dsns)
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 6000))
	allocations.requireUniqueAndLocatable(t, dsns)
}

func TestFloor_KeepsRunsOfAdjacentNumbers(t *testing.T) {
	t.Parallel()
	config := newConfig(createDeployment(t, 2, 0))
	startedAt := time.Now()
	config.Now = func() time.Time { return noon.Add(time.Since(startedAt)) }
	cluster := waitUntilReady(t, openWithConfig(t, config))
	previous := allocateNumber(t, cluster, 0, today).Number
	for range 999 {
		next := allocateNumber(t, cluster, 0, today).Number
		require.True(t, cluster.AreAdjacent(previous, next), "%s does not follow %s", next, previous)
		previous = next
	}
}
