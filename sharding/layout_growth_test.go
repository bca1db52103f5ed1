package sharding_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

func withdrawLayout(t *testing.T, dsns []string, from ordernum.Date) error {
	return sharding.Withdraw(t.Context(), dsns, zone, from, today)
}

// interruptGrow cancels Grow after it has stored its proposal only on shard 0.
func interruptGrow(t *testing.T, dsns []string) {
	t.Helper()
	defer lockIdentityRow(t, dsns[1])()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- growCluster(ctx, dsns, tomorrow) }()
	first := openDB(t, dsns[0])
	polltest.WaitUntil(t, "the new layout", func() bool {
		return queryValue[int](t, first, "SELECT COUNT(*) FROM shard_layouts") == 2
	})
	cancel()
	require.ErrorContains(t, <-result, "run this again")
}

func TestGrow_ReachesRunningProcesses(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 2, 1), newAllocationLog()
	current, missingDSN := openReadyCluster(t, dsns), openReadyCluster(t, dsns[:2])
	require.NoError(t, allocations.allocateNumbers(t.Context(), current, today, 10))
	require.NoError(t, allocations.allocateNumbers(t.Context(), missingDSN, today, 10))

	// Both hold blocks of today, and have not yet read the new layout.
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	err := allocations.allocateNumbers(t.Context(), missingDSN, tomorrow, 3)
	require.ErrorIs(t, err, sharding.ErrUnavailable)
	polltest.WaitUntil(t, "an allocation", func() bool {
		return allocations.allocateNumbers(t.Context(), current, tomorrow, 3000) == nil
	})
	polltest.WaitUntil(t, "an allocation", func() bool {
		return allocations.allocateNumbers(t.Context(), missingDSN, tomorrow, 2) == nil
	})
	require.ErrorContains(t, allocations.allocateNumbers(t.Context(), missingDSN, tomorrow, 3),
		"shard 2 of the layout of 3 shards from 2027-01-05 is not in ORDER_SHARDS")
	require.NoError(t, allocations.allocateNumbers(t.Context(), current, today, 3000))
	require.NoError(t, allocations.allocateNumbers(t.Context(), missingDSN, today, 3000))
	allocations.requireUniqueAndLocatable(t, dsns)

	shards := current.ListShards()
	require.True(t, shards[2].IsInUse())
	for days, previousShard := range []*sharding.Shard{shards[1], shards[1], nil} {
		allocation := allocateNumber(t, current, 5, tomorrow.AddDays(days))
		require.Same(t, shards[2], allocation.TargetShard)
		require.Same(t, previousShard, allocation.PreviousShard)
	}
	_, err = sharding.Open(t.Context(), newConfig(dsns[:2]))
	require.ErrorContains(t, err, "too few")
}

func TestAllocateNumber_ReloadsStaleLayouts(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 2, 1)
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	require.NoError(t, withdrawLayout(t, dsns, tomorrow))
	cluster := openReadyCluster(t, dsns)
	cluster.StopProbes()

	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	require.Len(t, cluster.ListLayouts(), 1)
	require.Equal(t, ordernum.New(tomorrow, 2), allocateNumber(t, cluster, 2, tomorrow).Number)
	require.Equal(t, 2, allocateNumber(t, cluster, 2, tomorrow).TargetShard.Index)
}

func TestGrow_ResumesAfterFirstDateBegins(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 2, 1), newAllocationLog()
	interruptGrow(t, dsns)
	cluster := openReadyCluster(t, dsns)
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 10))
	for hash := range uint64(3) {
		_, err := cluster.AllocateNumber(t.Context(), hash, tomorrow)
		require.ErrorIs(t, err, sharding.ErrUnavailable)
	}
	_, err := cluster.LocateShard(ordernum.New(tomorrow, 1))
	require.ErrorContains(t, err, "only proposed")
	require.ErrorContains(t, growCluster(t.Context(), dsns, tomorrow.AddDays(9)), "still only proposed")

	layout, err := sharding.Grow(t.Context(), dsns, zone, tomorrow, tomorrow)
	require.NoError(t, err)
	require.Equal(t, sharding.Layout{From: tomorrow, ShardCount: 3, Active: true}, layout)
	polltest.WaitUntil(t, "an allocation", func() bool {
		return allocations.allocateNumbers(t.Context(), cluster, tomorrow, 3000) == nil
	})
	allocations.requireUniqueAndLocatable(t, dsns)
}

func TestGrow_InterruptedRunIsRolledBackAfterLease(t *testing.T) {
	t.Parallel()
	for name, resolve := range map[string]func(*testing.T, []string){
		"grow": func(t *testing.T, dsns []string) {
			require.ErrorContains(t, growCluster(t.Context(), dsns, tomorrow), "already leased")
		},
		"withdraw": func(t *testing.T, dsns []string) { require.NoError(t, withdrawLayout(t, dsns, tomorrow)) },
	} {
		t.Run(name, func(t *testing.T) {
			dsns := createDeployment(t, 2, 1)
			stale := openReadyCluster(t, dsns)
			stale.StopProbes()
			interruptGrow(t, dsns)
			require.Equal(t, 1, allocateNumber(t, stale, 1, tomorrow).TargetShard.Index)
			resolve(t, dsns)
			require.Equal(t, []sharding.Layout{{ShardCount: 2, Active: true}}, openReadyCluster(t, dsns).ListLayouts())
		})
	}
}

func TestAllocateNumber_RequiresLayoutActiveOnTargetShard(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 1)
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	execSQL(t, dsns[1], "UPDATE shard_layouts SET active = FALSE WHERE first_date > 0")
	cluster := openReadyCluster(t, dsns)
	allocateNumber(t, cluster, 0, tomorrow)
	_, err := cluster.AllocateNumber(t.Context(), 1, tomorrow)
	require.ErrorIs(t, err, sharding.ErrUnavailable)

	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	require.Equal(t, 1, allocateNumber(t, cluster, 1, tomorrow).TargetShard.Index)
}

func TestGrow_RejectsInvalidLayouts(t *testing.T) {
	t.Parallel()
	dsns := createDeployment(t, 1, 3)
	require.ErrorContains(t, growCluster(t.Context(), dsns[1:], tomorrow), "run `orderctl migrate` first")
	require.ErrorContains(t, growCluster(t.Context(), dsns[:1], tomorrow), "add the new shard's DSN")
	require.ErrorContains(t, growCluster(t.Context(), dsns[:2], today), "not after today")
	execSQL(t, dsns[3], "CREATE TABLE invoices (id INT PRIMARY KEY); INSERT INTO invoices VALUES (1)")
	require.ErrorContains(t, growCluster(t.Context(), []string{dsns[0], dsns[3]}, tomorrow), "table invoices has rows")
	require.ErrorContains(t, growCluster(t.Context(), []string{dsns[0], createDeployment(t, 1, 0)[0]}, tomorrow),
		"another deployment")
	allocateNumber(t, openReadyCluster(t, dsns[:1]), 0, tomorrow)
	require.ErrorContains(t, growCluster(t.Context(), dsns[:2], tomorrow), "already leased for 2027-01-05")

	require.NoError(t, growCluster(t.Context(), dsns[:2], 20270110))
	require.ErrorContains(t, growCluster(t.Context(), dsns[:3], 20270112), "the earliest date is 2027-01-13")
	require.ErrorContains(t, growCluster(t.Context(), dsns[:3], 20270106), "the earliest date is 2027-01-13")
	require.NoError(t, growCluster(t.Context(), dsns[:3], 20270113))
	require.Equal(t, []sharding.Layout{
		{ShardCount: 1, Active: true},
		{From: 20270110, ShardCount: 2, Active: true},
		{From: 20270113, ShardCount: 3, Active: true},
	}, openReadyCluster(t, dsns[:3]).ListLayouts())
	require.ErrorContains(t, withdrawLayout(t, dsns[:3], 20270110), "from 2027-01-13 first")
}

func TestWithdraw_DeletesOnlyUnusedLayout(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 2, 1), newAllocationLog()
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))
	stale := openReadyCluster(t, dsns)
	stale.StopProbes()
	require.ErrorContains(t, sharding.Withdraw(t.Context(), dsns, zone, tomorrow, tomorrow), "has begun")
	require.NoError(t, withdrawLayout(t, dsns, tomorrow))
	require.ErrorContains(t, withdrawLayout(t, dsns, tomorrow), "no layout begins")
	require.Equal(t, 0, allocateNumber(t, stale, 2, tomorrow).TargetShard.Index)
	require.False(t, stale.ListShards()[2].IsInUse())
	require.NoError(t, allocations.allocateNumbers(t.Context(), openReadyCluster(t, dsns[:2]), tomorrow, 10))

	// A process whose clock is ahead leases on the last shard, so Withdraw must reactivate the other shards.
	later := tomorrow.AddDays(1)
	require.NoError(t, growCluster(t.Context(), dsns, later))
	clusterAhead := openReadyCluster(t, dsns)
	allocateNumber(t, clusterAhead, 2, later)
	require.ErrorContains(t, withdrawLayout(t, dsns, later), "already leased")
	polltest.WaitUntil(t, "an allocation", func() bool {
		return allocations.allocateNumbers(t.Context(), clusterAhead, later, 10) == nil
	})
	allocations.requireUniqueAndLocatable(t, dsns)
}

func TestGrow_IsSafeWithConcurrentWithdrawAndLeases(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 2, 1), newAllocationLog()
	clusters := []*sharding.Cluster{openReadyCluster(t, dsns), openReadyCluster(t, dsns)}
	require.NoError(t, growCluster(t.Context(), dsns, tomorrow))

	var workers errgroup.Group
	for _, cluster := range clusters {
		workers.Go(func() error {
			_ = withdrawLayout(t, dsns, tomorrow) // Either call may fail after a lease or the other worker's call.
			_ = growCluster(t.Context(), dsns, tomorrow)
			for {
				err := allocations.allocateNumbers(t.Context(), cluster, tomorrow, 4000)
				if !errors.Is(err, sharding.ErrUnavailable) || t.Context().Err() != nil {
					return err
				}
			}
		})
	}
	require.NoError(t, workers.Wait())
	allocations.requireUniqueAndLocatable(t, dsns)
	isProposed := func(layout sharding.Layout) bool { return !layout.Active }
	require.False(t, slices.ContainsFunc(openReadyCluster(t, dsns).ListLayouts(), isProposed))
}
