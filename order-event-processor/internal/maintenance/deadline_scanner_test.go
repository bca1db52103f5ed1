package maintenance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
)

// runScan creates a DeadlineScanner, and runs it once on the shard of number.
func runScan(t *testing.T, f *audittest.Fixture, number order.Number) *DeadlineScanner {
	t.Helper()
	time.Sleep(10 * time.Millisecond) // Lets a timeout of 1 ms expire.
	scanner := NewDeadlineScanner(DeadlineScannerConfig{Store: f.Orders, Cluster: f.Cluster, Policy: f.Policy})
	hasMore, err := scanner.runOnce(t.Context(), f.Shard(number))
	require.NoError(t, err)
	require.False(t, hasMore)
	return scanner
}

func TestDeadlineScanner_CancelsOnlyOverdueOrders(t *testing.T) {
	t.Parallel()
	for timeout, expected := range map[string]order.Status{"1ms": order.Cancelled, "1h": order.Placed} {
		t.Run(timeout, func(t *testing.T) {
			t.Parallel()
			f := audittest.New(t, "ORDER_ACCEPT_WITHIN="+timeout)
			number := f.Place(1)[0].Number
			runScan(t, f, number)
			o, err := f.Orders.Get(t.Context(), number)
			require.NoError(t, err)
			require.Equal(t, expected, o.Status)
		})
	}
}

func TestDeadlineScanner_SkipsOrderThatCannotBeLoaded(t *testing.T) {
	t.Parallel()
	for _, statement := range []string{
		"UPDATE orders SET version = version + 1 WHERE number = ?",
		"UPDATE order_events SET schema_version = 100 WHERE number = ?",
	} {
		f := audittest.New(t, "ORDER_ACCEPT_WITHIN=1ms")
		number := f.Place(1)[0].Number
		f.Exec(number, statement)
		shard := f.Shard(number)

		scanner := runScan(t, f, number)
		_, err := scanner.runOnce(t.Context(), shard)
		require.NoError(t, err)
		require.Equal(t, []order.Number{number}, scanner.skipLists[shard.Index].numbers, "the second scan omits it")
	}
}
