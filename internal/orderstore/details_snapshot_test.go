package orderstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

// removeSnapshot makes an order look like one that was stored before the snapshot existed.
func removeSnapshot(t *testing.T, s *fixture, number order.Number) {
	t.Helper()
	runSQL(t, s, "UPDATE orders SET snapshot_version = 0, snapshot = NULL WHERE number = ?", int64(number))
}

func TestDetailsSnapshot_KeepsStoredFormatWithoutPersonalData(t *testing.T) {
	t.Parallel()
	const stored = `{"lines":[{"id":"m-1","name":"참치 김밥","price":4500,"quantity":2,` +
		`"options":[{"id":"o-1","name":"치즈","price":500}]}],` +
		`"payments":[{"method":"card","amount":10000,"key":"pay-1","gateway_order_id":"cart-1"}]}`
	details := newCashRequest("k").Details
	details.Fulfillment = order.Fulfillment{Type: order.Delivery, Address: "address", Note: "note"}
	details.Lines[0].Options = []order.Option{{ID: "o-1", Name: "치즈", Price: 500}}
	details.Lines[0].Note = "note"
	details.Payments = []order.Payment{{Method: order.Card, Amount: 10000, Key: "pay-1", GatewayOrderID: "cart-1"}}
	snapshot := newDetailsSnapshot(&details)
	require.JSONEq(t, stored, string(snapshot.encode()))

	decoded, err := decodeSnapshot(1, []byte(stored))
	require.NoError(t, err)
	var actual order.Details
	decoded.copyTo(&actual)
	details.Lines[0].Note = ""
	require.Equal(t, order.Details{Lines: details.Lines, Payments: details.Payments}, actual)
}

func TestStore_LoadsOrdersWithoutSnapshot(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	shard := s.cluster.ListShards()[0]
	small, large, current := createOrder(t, s, "small"), createLargestOrders(t, s, 1)[0], createOrder(t, s, "current")
	removeSnapshot(t, s, small.Number)
	removeSnapshot(t, s, large.Number)

	jobs, err := s.LoadJobs(t.Context(), shard, []order.EventRef{newPlacedRef(small), newPlacedRef(current)})
	require.NoError(t, err)
	require.Len(t, jobs, 4)
	for _, job := range jobs {
		require.NoError(t, job.LoadErr)
		require.Equal(t, small.Details, job.Order.Details)
	}
	page, err := s.ReadRange(t.Context(), shard, AllNumbers)
	require.NoError(t, err)
	require.Len(t, page.Orders, 3)
	for _, expected := range []*order.Order{small, large} {
		loaded, err := s.Get(t.Context(), expected.Number)
		require.NoError(t, err)
		require.Equal(t, expected.Lines, loaded.Lines)
		updated, err := s.Update(t.Context(), expected.Number, acceptOrder)
		require.NoError(t, err)
		require.Equal(t, expected.Lines, updated.Lines)
	}
}

func TestReadNumbers_ComparesSnapshotWithTables(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	for _, statement := range []string{
		"DELETE FROM order_lines", "DELETE FROM order_payments", "UPDATE order_lines SET name = 'other'",
		"UPDATE order_payments SET payment_key = 'other'",
		"INSERT INTO order_options SELECT number, 0, 0, 'o-1', 'other', 0, '', 0 FROM order_lines",
		"INSERT INTO order_fees SELECT number, 0, 'other', 0, FALSE FROM orders",
		"INSERT INTO order_discounts SELECT number, 0, 'other', 0, 'shop', 'order', NULL FROM orders",
	} {
		created := createOrder(t, s, statement)
		runSQL(t, s, statement+" WHERE number = ?", int64(created.Number))
		page, err := s.ReadNumbers(t.Context(), s.cluster.ListShards()[0], []order.Number{created.Number})
		require.NoError(t, err)
		require.ErrorIs(t, page.CorruptOrders[created.Number], order.ErrCorrupt, statement)

		loaded, err := s.Get(t.Context(), created.Number)
		require.NoError(t, err, "Get reads only the snapshot")
		require.Equal(t, created, loaded)
	}
}

func TestUpdateBatch_ReloadsSmallOrdersAfterEventLimit(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	large, small := createOrder(t, s, "large"), createOrder(t, s, "small")
	runSQL(t, s, "UPDATE orders SET size_bytes = 100000 WHERE number = ?", int64(large.Number))
	runSQL(t, s, `INSERT INTO order_events (number, version, type, at, actor_role, actor_id, schema_version)
		WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
		SELECT ?, i, 'order.accepted', NOW(), 'shop', 's-1', 1 FROM n`, int64(large.Number))

	largeUpdate := &queuedUpdate{number: large.Number, apply: acceptOrder, ctx: t.Context(), done: make(chan error, 1)}
	smallUpdate := &queuedUpdate{number: small.Number, apply: acceptOrder, ctx: t.Context(), done: make(chan error, 1)}
	s.writers[0].updateBatch(t.Context(), []*queuedUpdate{largeUpdate, smallUpdate})
	require.Equal(t, largeOrderError{100000}, <-largeUpdate.done)
	require.NoError(t, <-smallUpdate.done)
}
