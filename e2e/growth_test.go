package e2e

import (
	"database/sql"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

var growArgs = []string{"shards", "grow", "--from", businessMidnight.Format(time.DateOnly)}

func isAfterMidnight(keyed keyedOrder) bool {
	return strings.HasPrefix(keyed.number, businessMidnight.Format("20060102"))
}

// newDeploymentWithSpareShard returns a deployment with two shards in its layout and an unused third one. Its clock is
// one hour before businessMidnight, and no process is running.
func newDeploymentWithSpareShard(t *testing.T) *harness.Deployment {
	t.Helper()
	d := harness.New(t, harness.Options{
		Shards: 2, APIs: 2, Settings: []string{noTimeoutsSetting, formatClockSetting(businessMidnight.Add(-time.Hour))},
	})
	spare := stacktest.CreateShards(t, 1)[0]
	d.DSNs, d.Shards = append(d.DSNs, spare), append(d.Shards, openShard(t, spare))
	d.Set("ORDER_SHARDS=" + strings.Join(d.DSNs, ","))
	return d
}

// killGrowCommand runs the statement lock on the shard locked, starts `orderctl shards grow`, and kills it once it has
// proposed the layout on proposedOn. The lock keeps the command from getting further.
func killGrowCommand(t *testing.T, d *harness.Deployment, locked *sql.DB, lock string, proposedOn *sql.DB) {
	t.Helper()
	tx, err := locked.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(t.Context(), lock)
	require.NoError(t, err)
	grow := d.OrderctlCommand(t, growArgs...)
	require.NoError(t, grow.Start())
	polltest.WaitUntil(t, "the proposal", func() bool {
		return queryValue[int](t, proposedOn, "SELECT COUNT(*) FROM shard_layouts WHERE NOT active") == 1
	})
	require.NoError(t, grow.Process.Kill())
	require.ErrorContains(t, grow.Wait(), "killed")
	require.NoError(t, tx.Rollback())
}

func TestShardsGrow_SwitchesLayoutAtMidnightUnderLoad(t *testing.T) {
	t.Parallel()
	d := newDeploymentWithSpareShard(t)
	earlyAPI, lateAPI := d.APIs[0], d.APIs[1]
	d.StartAll(t)
	traffic := startTraffic(t, d)
	traffic.waitForOrders(t, 5)

	t.Log("kill grow after the first shard, kill it during activation, and then let it finish")
	killGrowCommand(t, d, d.Shards[1], "SELECT id FROM shard_identity FOR UPDATE", d.Shards[0])
	require.Equal(t, 1, d.CountRows(t, "SELECT COUNT(*) FROM shard_layouts WHERE first_date > 0"))
	traffic.waitForOrders(t, 2)
	killGrowCommand(t, d, d.Shards[0], "SELECT first_date FROM shard_layouts FOR UPDATE", d.Shards[2])
	require.Equal(t, 1, queryValue[int](t, d.Shards[2], "SELECT COUNT(*) FROM shard_layouts WHERE NOT active"))
	traffic.waitForOrders(t, 2)
	d.MustRunOrderctl(t, growArgs...)
	require.Equal(t, 3, d.CountRows(t, "SELECT COUNT(*) FROM shard_layouts WHERE first_date > 0 AND active"))

	t.Log("one API passes midnight before the other; retry with more clock skew if the window is missed")
	var skew time.Duration
	polltest.WaitUntil(t, "interleaved orders of both dates", func() bool {
		skew += 3 * time.Second
		earlyAPI.Set(formatClockSetting(businessMidnight.Add(-skew)))
		lateAPI.Set(formatClockSetting(businessMidnight.Add(-2 * skew)))
		bothPastMidnightAt := time.Now().Add(2 * skew)
		earlyAPI.Restart(t)
		lateAPI.Restart(t)
		traffic.waitForOrders(t, 2)
		before := len(traffic.listOrders())
		for time.Now().Before(bothPastMidnightAt) {
			traffic.waitForOrders(t, 1)
		}
		skewedOrders, dateChangeCount := traffic.listOrders()[before:], 0
		for i := 1; i < len(skewedOrders); i++ {
			if isAfterMidnight(skewedOrders[i]) != isAfterMidnight(skewedOrders[i-1]) {
				dateChangeCount++
			}
		}
		return dateChangeCount > len(traffic.orderCounts)
	})
	traffic.waitForOrders(t, 8)
	keyedOrders := traffic.stopAndListOrders(t)

	t.Log("every key still replays its order, and the earliest orders can be read and cancelled")
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, keyedOrders))
	support := d.As(order.RoleSupport, "support")
	for _, keyed := range keyedOrders[:20] {
		require.False(t, isAfterMidnight(keyed))
		_, err := support.CancelOrder(t.Context(), keyed.number, orderapi.CancelRequest{Reason: "customer_request"})
		require.NoError(t, err)
		current, err := support.GetOrder(t.Context(), keyed.number)
		require.NoError(t, err)
		require.EqualValues(t, "cancelled", current.Status)
	}
	requireExactOrders(t, d, keyedOrders)
	for index, shard := range d.Shards {
		const placed = "SELECT COUNT(*) FROM orders WHERE number DIV 1000000000 = ? AND number % 1000000000 % ? = ?"
		oldLayoutCount := queryValue[int](t, shard, placed, 20310228, 2, index)
		newLayoutCount := queryValue[int](t, shard, placed, 20310301, 3, index)
		require.Positive(t, newLayoutCount, "shard %d", index)
		require.Equal(t, oldLayoutCount+newLayoutCount, queryValue[int](t, shard, "SELECT COUNT(*) FROM orders"),
			"shard %d holds a misrouted order", index)
	}
}

func TestShardsGrow_DeduplicatesCreateDelayedAcrossLayoutChange(t *testing.T) {
	t.Parallel()
	d := newDeploymentWithSpareShard(t)
	proxies := []*shardProxy{newShardProxy(t, d.DSNs[0]), newShardProxy(t, d.DSNs[1])}
	d.APIs[0].Set(formatClockSetting(businessMidnight))
	d.APIs[1].Set("ORDER_SHARDS=" + proxies[0].dsn + "," + proxies[1].dsn + "," + d.DSNs[2])
	d.StartAll(t)
	tomorrowClient, todayClient := d.Client, d.NewClient(t, d.APIs[1])

	t.Log("create requests get today's numbers, and their inserts block in the proxies")
	for _, proxy := range proxies {
		proxy.insertLock.Lock()
	}
	resume := sync.OnceFunc(func() {
		for _, proxy := range proxies {
			proxy.insertLock.Unlock()
		}
	})
	defer resume()
	paused := newKeyedOrders(32)
	retried := slices.Clone(paused)
	var first errgroup.Group
	first.Go(func() error { return sendKeyedOrders(t.Context(), todayClient, paused) })
	polltest.WaitUntil(t, "a blocked insert for each shard", func() bool {
		return proxies[0].insertCount.Load() > 0 && proxies[1].insertCount.Load() > 0
	})

	t.Log("the layout changes; half of the retries commit before their first attempt, and half after it")
	d.MustRunOrderctl(t, growArgs...)
	require.NoError(t, sendKeyedOrders(t.Context(), tomorrowClient, retried[:16]))
	resume()
	require.NoError(t, first.Wait())
	require.NoError(t, sendKeyedOrders(t.Context(), tomorrowClient, retried[16:]))

	for i, keyed := range paused {
		require.Equal(t, keyed.number, retried[i].number)
		require.Equal(t, i < 16, isAfterMidnight(keyed), keyed.number)
	}
	requireExactOrders(t, d, paused)
}
