package orderstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
)

func TestUpdate_PanicFailsOnlyItsRequest(t *testing.T) {
	t.Parallel()
	for name, panickingUpdate := range map[string]UpdateFunc{
		"InRule": func(o *order.Order, now time.Time) error {
			o.ListNotifications(o.Version + 1)
			return acceptOrder(o, now)
		},
		"WhileSaving": func(o *order.Order, _ time.Time) error {
			o.Version, o.History = o.Version+1, nil
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openStore(t, createMigratedShards(t, 1))
			orders := createOrders(t, s, "k", 8)
			updates := make([]*queuedUpdate, len(orders))
			for i, o := range orders {
				updates[i] = &queuedUpdate{
					number: o.Number, apply: acceptOrder, ctx: t.Context(), done: make(chan error, 1),
				}
			}
			const panicIndex = 3
			updates[panicIndex].apply = panickingUpdate

			s.writers[0].updateBatch(t.Context(), updates)
			for i, c := range updates {
				if i == panicIndex {
					require.ErrorIs(t, <-c.done, process.ErrPanic)
				} else {
					require.NoError(t, <-c.done)
				}
			}
			require.Equal(t, len(orders)-1, countRows(t, s, "orders WHERE version = 2"))
			require.Equal(t, len(orders), countRows(t, s, "orders FOR UPDATE NOWAIT"), "no row is still locked")
			require.Zero(t, s.cluster.ListShards()[0].DB.Stats().InUse)
		})
	}
}
