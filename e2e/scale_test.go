package e2e

import (
	"database/sql"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
)

func TestKeyCleaner_DeletesExpiredKeysUnderLoad(t *testing.T) {
	t.Parallel()
	noon := businessMidnight.Add(12 * time.Hour)
	d := harness.New(t, harness.Options{APIs: 2, Settings: []string{noTimeoutsSetting, formatClockSetting(noon)}})
	// The first day has more keys than one cleanup batch deletes, and there is an expired counter.
	d.Exec(t,
		`INSERT INTO idempotency_keys WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50)
		SELECT UNHEX(MD5(a.i * 100 + b.i)), UNHEX(MD5('')), 20310301999999999 FROM n a, n b`)
	d.Exec(t, "INSERT INTO shard_counters VALUES (20310201, 1000)")
	d.StartAll(t)
	traffic := startTraffic(t, d)
	traffic.waitForOrders(t, 5)

	for day := 1; day <= 3; day++ {
		d.Set(formatClockSetting(noon.AddDate(0, 0, day)))
		d.APIs[0].Restart(t)
		d.APIs[1].Restart(t)
		traffic.waitForOrders(t, 2)
		d.Processor.Restart(t)
		yesterday := noon.AddDate(0, 0, day-1).Format("20060102")
		polltest.WaitUntil(t, "the keys from before "+yesterday+" to be deleted", func() bool {
			return d.CountRows(t, "SELECT COUNT(*) FROM idempotency_keys WHERE number DIV 1000000000 < ?",
				yesterday) == 0
		})
		traffic.waitForOrders(t, 3)
	}
	keyedOrders := traffic.stopAndListOrders(t)

	var recent []keyedOrder
	for _, keyed := range keyedOrders {
		if keyed.number >= "20310303" {
			recent = append(recent, keyed)
		}
	}
	require.Less(t, len(recent), len(keyedOrders))
	require.Equal(t, len(recent), d.CountRows(t, "SELECT COUNT(*) FROM idempotency_keys"),
		"two days of keys must remain")
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, recent))
	polltest.WaitUntil(t, "the expired counter to be deleted", func() bool {
		return d.CountRows(t, "SELECT COUNT(*) FROM shard_counters WHERE business_date = 20310201") == 0
	})
	require.Equal(t, len(keyedOrders), d.CountRows(t, "SELECT COUNT(*) FROM order_events WHERE version = 1"))
	requireExactOrders(t, d, keyedOrders)
}

func TestProcessors_ShareRepublishingAndFireEachTimerOnce(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.Options{Processors: 3, Settings: []string{"ORDER_REPUBLISH_AFTER=1s"}})
	// No processor reads this queue, so only republishing delivers the API's events.
	d.API.Set("ORDER_QUEUE_URL=" + stacktest.CreateQueue(t))
	d.API.Set("ORDER_CLOCK_OFFSET=-1h") // Every order is overdue from the start.
	harness.StartEach(t, d.Sandbox, d.API, d.InternalAPI)
	keyedOrders := newKeyedOrders(240)
	waitUntilCancelled := func(count int) {
		polltest.WaitUntil(t, "the timers", func() bool {
			return d.CountRows(t, "SELECT COUNT(*) FROM orders WHERE status = 'cancelled'") == count
		})
		d.WaitUntilProcessed(t)
	}

	t.Log("three processors start on the same backlog")
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, keyedOrders[:200]))
	d.StartAll(t)
	waitUntilCancelled(200)

	t.Log("there is no leader: the remaining processor continues alone")
	d.Processors[0].Kill(t)
	d.Processors[1].Kill(t)
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, keyedOrders[200:]))
	waitUntilCancelled(len(keyedOrders))

	require.Equal(t, len(keyedOrders),
		d.CountRows(t, "SELECT COUNT(*) FROM order_events WHERE type = 'order.cancelled'"))
	for _, keyed := range keyedOrders {
		var recipients []string
		for _, notification := range d.GetLedger(t, keyed.number).Notifications {
			if strings.Contains(notification.Template, "cancel") {
				recipients = append(recipients, notification.To)
			}
		}
		require.ElementsMatch(t, []string{"customer", "shop"}, recipients, keyed.number)
	}
	requireExactOrders(t, d, keyedOrders)
}

func TestShard_FailsOverToReplicaUnderLoad(t *testing.T) {
	t.Parallel()
	servers := stacktest.NewPrivateStack(t)
	start := func(name string, port int) *sql.DB {
		require.NoError(t, servers.StartMySQL(t.Context(), name, port, "--gtid-mode=ON",
			"--enforce-gtid-consistency=ON",
			"--innodb-buffer-pool-size=32M", "--innodb-redo-log-capacity=8M"))
		return openShard(t, servers.GetDSN(port))
	}
	primaryPort, replicaPort := servers.GetSparePort(0), servers.GetSparePort(1)
	primary, replica := start("primary", primaryPort), start("replica", replicaPort)
	account, err := mysql.ParseDSN(servers.GetDSN(primaryPort))
	require.NoError(t, err)
	execSQL(t, replica,
		`SET GLOBAL super_read_only = ON; CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ?,
		SOURCE_USER = ?, SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA`,
		primaryPort, account.User, account.Passwd)

	address := newShardProxy(t, servers.GetDSN(primaryPort))
	d := harness.New(t, harness.Options{Shards: 1, APIs: 2})
	d.Set("ORDER_SHARDS=" + address.dsn)
	d.Shards = []*sql.DB{replica}
	require.NoError(t, d.Documents.Database().Drop(t.Context())) // It belonged to the shard that this one replaces.
	d.MustRunOrderctl(t, "migrate")
	d.StartAll(t)
	traffic := startTraffic(t, d)
	traffic.waitForOrders(t, 5)

	// The old primary stays up, so that the pools have live connections to the wrong server.
	execSQL(t, primary, "SET GLOBAL super_read_only = ON")
	polltest.WaitUntil(t, "the API to see a read-only shard as down", func() bool {
		status, _ := d.API.Get(t, "/readyz")
		return status == http.StatusServiceUnavailable
	})
	require.Zero(t, queryValue[int](t, replica, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 60)",
		queryValue[string](t, primary, "SELECT @@gtid_executed")))
	execSQL(t, replica, "STOP REPLICA; SET GLOBAL read_only = OFF")
	address.setUpstream(t, servers.GetDSN(replicaPort))
	traffic.waitForOrders(t, 5)

	keyedOrders := traffic.stopAndListOrders(t)
	require.Less(t, queryValue[int](t, primary, "SELECT COUNT(*) FROM orders"), len(keyedOrders))
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, keyedOrders))
	requireExactOrders(t, d, keyedOrders)
}
