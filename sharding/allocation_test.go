package sharding_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

func TestAllocateNumber_IsUniqueAcrossProcesses(t *testing.T) {
	t.Parallel()
	for _, count := range []int{1, 3} {
		t.Run(fmt.Sprint(count, " shards"), func(t *testing.T) {
			dsns, allocations := createDeployment(t, count, 0), newAllocationLog()
			var callers errgroup.Group
			for range 4 {
				cluster := openReadyCluster(t, dsns)
				for caller := range 6 { // Half of them are already past midnight.
					callers.Go(func() error {
						return allocations.allocateNumbers(t.Context(), cluster, today.AddDays(caller%2), 2500)
					})
				}
			}
			require.NoError(t, callers.Wait())
			require.Len(t, allocations.shardIndexes, 4*6*2500)
			for number, shardIndex := range allocations.shardIndexes {
				if number.Sequence()%int64(count) != int64(shardIndex) {
					t.Fatalf("%s was allocated on shard %d", number, shardIndex)
				}
			}
			allocations.requireUniqueAndLocatable(t, dsns)
		})
	}
}

func TestAllocateNumber_BlockedLeaseAffectsOnlyItsShardAndDate(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 2, 0)
	cluster := openReadyCluster(t, dsns)
	allocateNumber(t, cluster, 0, today)
	release := lockIdentityRow(t, dsns[0])

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := cluster.AllocateNumber(ctx, 0, tomorrow)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, err, sharding.ErrUnavailable)
	require.Equal(t, ordernum.New(tomorrow, 1), allocateNumber(t, cluster, 1, tomorrow).Number)
	require.Equal(t, ordernum.New(today, 2), allocateNumber(t, cluster, 0, today).Number)

	release()
	polltest.WaitUntil(t, "an allocation", func() bool {
		_, err := cluster.AllocateNumber(t.Context(), 0, tomorrow)
		return err == nil
	})
}

func TestAllocateNumber_FailsAfterLastSequence(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 3, 0)
	cluster := openReadyCluster(t, dsns)
	for hash, last := range map[uint64]int64{0: 999_999_999, 1: 999_999_997, 2: 999_999_998} {
		execSQL(t, dsns[hash], "INSERT INTO shard_counters VALUES (?, ?)", today, last/3)
		require.Equal(t, ordernum.New(today, last), allocateNumber(t, cluster, hash, today).Number)
		_, err := cluster.AllocateNumber(t.Context(), hash, today)
		require.ErrorIs(t, err, sharding.ErrExhausted)
		require.Equal(t, tomorrow, allocateNumber(t, cluster, hash, tomorrow).Number.Date())
	}
}

func TestPurgeCounters_KeepsNumbersUniqueIfClockIsSetBack(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 1, 1), newAllocationLog()
	for range 3 {
		cluster := openReadyCluster(t, dsns)
		shard := cluster.ListShards()[0]
		require.NoError(t, shard.PurgeCounters(t.Context(), today))
		for days, count := range []uint64{2500, 1, 1} {
			require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today.AddDays(days), count))
		}
		require.NoError(t, shard.PurgeCounters(t.Context(), today.AddDays(2)))
		require.Equal(t, "20270106",
			queryValue[string](t, shard.DB, "SELECT GROUP_CONCAT(business_date) FROM shard_counters"))
	}
	allocations.requireUniqueAndLocatable(t, dsns)

	require.NoError(t, openReadyCluster(t, dsns).ListShards()[0].PurgeCounters(t.Context(), today.AddDays(9)))
	require.ErrorContains(t, growCluster(t.Context(), dsns, tomorrow), "already leased for 2027-01-06")
}
