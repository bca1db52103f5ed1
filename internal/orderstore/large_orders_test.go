package orderstore

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/ordertest"
	"github.com/jumun/jumun/internal/quota"
	"github.com/jumun/jumun/migrations"
	"github.com/jumun/jumun/sharding"
)

func createLargestOrders(t *testing.T, s *fixture, count int) []*order.Order {
	t.Helper()
	orders := make([]*order.Order, count)
	for i := range orders {
		request := newCashRequest("large-" + strconv.Itoa(i))
		request.Details = ordertest.BuildLargest(i, "c-1", "s-1")
		var err error
		orders[i], _, err = s.Create(t.Context(), request)
		require.NoError(t, err)
	}
	return orders
}

func TestLoadJobs_LoadsOnlySmallOrders(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	large, small := createLargestOrders(t, s, 1)[0], createOrder(t, s, "small")
	jobs, err := s.LoadJobs(t.Context(), s.cluster.ListShards()[0],
		[]order.EventRef{newPlacedRef(large), newPlacedRef(small)})
	require.NoError(t, err)
	require.Len(t, jobs, 4)
	for _, job := range jobs {
		require.NoError(t, job.LoadErr)
		require.Equal(t, job.Number == large.Number, job.IsLarge)
		require.Equal(t, job.IsLarge, job.Order == nil)
	}

	loadedJob, isPending, err := s.LoadLargeJob(t.Context(), jobs[0])
	require.NoError(t, err)
	require.True(t, isPending)
	require.Equal(t, large.Lines, loadedJob.Order.Lines)
	runSQL(t, s, "DELETE FROM outbox")
	_, isPending, err = s.LoadLargeJob(t.Context(), jobs[0])
	require.NoError(t, err)
	require.False(t, isPending)
}

func TestUpdateBatch_SkipsOnlyLargeOrders(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	large := createLargestOrders(t, s, 1)[0]
	request := newCashRequest("small")
	request.Details.Lines[0].Options = []order.Option{{ID: "o-1", Name: "치즈"}}
	small, _, err := s.Create(t.Context(), request)
	require.NoError(t, err)

	largeUpdate := &queuedUpdate{number: large.Number, apply: acceptOrder, ctx: t.Context(), done: make(chan error, 1)}
	smallUpdate := &queuedUpdate{number: small.Number, apply: acceptOrder, ctx: t.Context(), done: make(chan error, 1)}
	s.writers[0].updateBatch(t.Context(), []*queuedUpdate{largeUpdate, smallUpdate})
	require.Equal(t, largeOrderError{large.EstimateBytes()}, <-largeUpdate.done)
	require.NoError(t, <-smallUpdate.done)
	require.Equal(t, small.Lines, smallUpdate.result.Lines)

	accepted, err := s.Update(t.Context(), large.Number, acceptOrder)
	require.NoError(t, err)
	require.Equal(t, large.Lines, accepted.Lines)
	require.Equal(t, 2, countRows(t, s, "orders WHERE status = 'accepted'"))
}

func TestStore_ReservesMemoryForLargeOrdersOnly(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	large, small := createLargestOrders(t, s, 1)[0], createOrder(t, s, "small")
	budget := quota.NewBudget()
	newRequestContext := func() context.Context {
		ctx, _ := budget.Attach(t.Context(), order.System)
		return ctx
	}
	require.NoError(t, quota.Reserve(newRequestContext(), quota.CallerBytes))

	for number, expected := range map[order.Number]error{large.Number: order.ErrOverloaded, small.Number: nil} {
		_, err := s.Get(newRequestContext(), number)
		require.ErrorIs(t, err, expected)
		_, err = s.Update(newRequestContext(), number, acceptOrder)
		require.ErrorIs(t, err, expected)
	}
}

func TestSplitRange_EndsPagesAtByteLimit(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	createLargestOrders(t, s, 10)
	shard := s.cluster.ListShards()[0]
	var orderCounts []int
	for step, err := range s.SplitRange(t.Context(), shard, AllNumbers) {
		require.NoError(t, err)
		page, err := s.ReadRange(t.Context(), shard, step)
		require.NoError(t, err)
		orderCounts = append(orderCounts, len(page.Orders))
	}
	require.Equal(t, []int{7, 3}, orderCounts)
}

func TestMigration_BackfillsSizesOfLargeOrders(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	s := openStore(t, cfg)
	orders := createLargestOrders(t, s, 2)
	createOrder(t, s, "small")
	runSQL(t, s, "ALTER TABLE orders DROP COLUMN size_bytes")
	runSQL(t, s, "DELETE FROM "+migrations.VersionTable+" WHERE version_id >= 6")

	require.NoError(t, sharding.Migrate(t.Context(), cfg.Shards, cfg.Zone))
	for _, o := range orders {
		require.Equal(t, 1, countRows(t, s, "orders WHERE size_bytes = "+strconv.Itoa(o.EstimateBytes())))
	}
	require.Equal(t, 1, countRows(t, s, "orders WHERE size_bytes = 0"))
}
