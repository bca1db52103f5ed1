package orderstore

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

func TestUpdate_SerializesConcurrentProcesses(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	stores := []*fixture{openStore(t, cfg), openStore(t, cfg)}
	number := createOrder(t, stores[0], "k").Number
	_, err := stores[0].Update(t.Context(), number, acceptOrder)
	require.NoError(t, err)

	var rejectedCount atomic.Int32
	runConcurrently(t, 20, func(i int) error {
		_, err := stores[i%2].Update(t.Context(), number, func(o *order.Order, now time.Time) error {
			command := order.CommandContext{Actor: order.Actor{Role: order.RoleSupport}, At: now}
			return o.Refund(command, strconv.Itoa(i), order.RefundRequest{Amount: 1000, Reason: order.Other},
				stores[0].config.Policy)
		})
		if order.GetErrorCode(err) == order.CodeRefundExceedsBalance {
			rejectedCount.Add(1)
			return nil
		}
		return err
	})
	o, err := stores[1].Get(t.Context(), number)
	require.NoError(t, err)
	require.Len(t, o.Refunds, 9)
	require.EqualValues(t, 11, rejectedCount.Load())
}

func TestUpdate_StoresNothingAfterError(t *testing.T) {
	t.Parallel()
	s, errApply := openStore(t, createMigratedShards(t, 1)), errors.New("apply failed")
	created := createOrder(t, s, "k")
	_, err := s.Update(t.Context(), created.Number, func(o *order.Order, now time.Time) error {
		return errors.Join(acceptOrder(o, now), errApply)
	})
	require.ErrorIs(t, err, errApply)
	require.Equal(t, 1, countRows(t, s, "order_events"))

	_, err = s.Update(t.Context(), created.Number+1, acceptOrder)
	require.ErrorIs(t, err, order.ErrNotFound)
}

func TestUpdate_LockedOrderDoesNotBlockOthers(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	locked, free := createOrder(t, s, "locked").Number, createOrder(t, s, "free").Number
	lockingTx, err := s.cluster.ListShards()[0].DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = lockingTx.ExecContext(t.Context(), "SELECT 1 FROM orders WHERE number = ? FOR UPDATE", int64(locked))
	require.NoError(t, err)

	blockedResult := make(chan error, 1)
	go func() {
		_, err := s.Update(t.Context(), locked, acceptOrder)
		blockedResult <- err
	}()
	polltest.WaitUntil(t, "the update", func() bool {
		return countRows(t, s, "information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() "+
			"AND info LIKE '%FOR UPDATE%' AND info NOT LIKE '%SKIP%'") > 0
	})
	_, err = s.Update(t.Context(), free, acceptOrder)
	require.NoError(t, err)
	require.Empty(t, blockedResult)
	require.NoError(t, lockingTx.Rollback())
	require.NoError(t, <-blockedResult)
}

func TestUpdate_CancelledRequestDoesNotWaitForLock(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	locked := createOrder(t, s, "locked").Number
	lockingTx, err := s.cluster.ListShards()[0].DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = lockingTx.ExecContext(t.Context(), "SELECT 1 FROM orders WHERE number = ? FOR UPDATE", int64(locked))
	require.NoError(t, err)

	cancelledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	c := &queuedUpdate{number: locked, apply: acceptOrder, ctx: cancelledCtx, done: make(chan error, 1)}
	s.writers[0].updateSingle(t.Context(), c)
	require.ErrorIs(t, <-c.done, context.Canceled)
	require.NoError(t, lockingTx.Rollback())
}

func TestStore_RejectsCorruptRows(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	requireCorrupt := func(statement string, hasSnapshot bool) {
		number := createOrder(t, s, statement).Number
		if !hasSnapshot {
			removeSnapshot(t, s, number)
		}
		runSQL(t, s, statement+" WHERE number = ?", int64(number))
		_, err := s.Get(t.Context(), number)
		require.ErrorIs(t, err, order.ErrCorrupt, statement)
		_, err = s.Update(t.Context(), number, acceptOrder)
		require.ErrorIs(t, err, order.ErrCorrupt, statement)
	}
	for _, statement := range []string{
		"DELETE FROM order_events", "UPDATE orders SET status = 'completed'",
		"UPDATE order_events SET schema_version = 0", `UPDATE order_events SET data = '{"reason": 1}'`,
		"DELETE FROM order_deliveries", "UPDATE order_events SET version = 2",
		"INSERT INTO order_events (number, version, type, at, actor_role, actor_id, schema_version) " +
			"SELECT number, 2, 'order.accepted', at, 'shop', 's-1', schema_version FROM order_events",
		"UPDATE orders SET snapshot = NULL", "UPDATE orders SET snapshot = '{}'",
		"UPDATE orders SET snapshot = REPLACE(snapshot, '4500', '4400')",
	} {
		requireCorrupt(statement, true)
	}
	requireCorrupt("DELETE FROM order_lines", false)
	requireCorrupt("DELETE FROM order_payments", false)
}

func TestListExpiredOrders_ReturnsOnlyExpiredTimers(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	s := openStore(t, cfg)
	cfg.Offset = -11 * time.Minute
	past := openStore(t, cfg)
	late, accepted := createOrder(t, past, "late"), createOrder(t, past, "accepted")
	createOrder(t, s, "recent")
	_, err := past.Update(t.Context(), accepted.Number, acceptOrder)
	require.NoError(t, err)

	expired, err := s.ListExpiredOrders(t.Context(), s.cluster.ListShards()[0], 10)
	require.NoError(t, err)
	require.Equal(t, []ExpiredTimer{{Number: late.Number, IsShopNotificationPending: true}}, expired)
	expired, err = s.ListExpiredOrders(t.Context(), s.cluster.ListShards()[0], 10, late.Number)
	require.NoError(t, err)
	require.Empty(t, expired)
}
