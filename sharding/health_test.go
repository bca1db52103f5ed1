package sharding_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/go-sql-driver/mysql"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/sharding"
)

// shardProxy is a TCP proxy in front of a database.
type shardProxy struct {
	*toxiproxy.Proxy
	dsn string
}

func getAddress(t *testing.T, dsn string) (address string) {
	t.Helper()
	editDSN(t, dsn, func(c *mysql.Config) { address = c.Addr })
	return address
}

func newShardProxy(t *testing.T, dsn string) shardProxy {
	t.Helper()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, "shard", "127.0.0.1:0", getAddress(t, dsn))
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return shardProxy{proxy, editDSN(t, dsn, func(c *mysql.Config) { c.Addr = proxy.Listen })}
}

func (l shardProxy) dropTraffic(t *testing.T) {
	t.Helper()
	_, err := l.Toxics.AddToxicJson(strings.NewReader(`{"type":"timeout","attributes":{"timeout":0}}`))
	require.NoError(t, err)
}

func (l shardProxy) setUpstream(t *testing.T, dsn string) {
	t.Helper()
	require.NoError(t, l.Update(&toxiproxy.Proxy{Listen: l.Listen, Upstream: getAddress(t, dsn), Enabled: true}))
}

func waitUntilUp(t *testing.T, shard *sharding.Shard) {
	t.Helper()
	polltest.WaitUntil(t, "a health change", func() bool {
		shard.RequestProbe()
		return shard.Err() == nil
	})
}

func waitUntilDown(t *testing.T, shard *sharding.Shard, reason string) {
	t.Helper()
	polltest.WaitUntil(t, "a health change", func() bool {
		shard.RequestProbe()
		err := shard.Err()
		return err != nil && strings.Contains(err.Error(), reason)
	})
	require.ErrorIs(t, shard.Err(), sharding.ErrUnavailable)
}

func TestProbe_MarksOnlyUnresponsiveShardDown(t *testing.T) {
	t.Parallel()
	dsns, allocations := createDeployment(t, 2, 0), newAllocationLog()
	second := newShardProxy(t, dsns[1])
	cluster := openReadyCluster(t, []string{dsns[0], second.dsn})
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 10))

	second.dropTraffic(t)
	waitUntilDown(t, cluster.ListShards()[1], "shard 1")
	_, err := cluster.AllocateNumber(t.Context(), 1, today)
	require.ErrorIs(t, err, sharding.ErrUnavailable)
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, tomorrow, 1))
	require.NoError(t, cluster.CheckReady())

	second.Toxics.ResetToxics(t.Context())
	waitUntilUp(t, cluster.ListShards()[1])
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 3000))
	allocations.requireUniqueAndLocatable(t, dsns)
}

func TestProbe_ValidatesShardOnFirstContact(t *testing.T) {
	t.Parallel()
	ownProxy := newShardProxy(t, createDeployment(t, 2, 0)[0])
	foreignProxy := newShardProxy(t, createDeployment(t, 2, 0)[1])
	ownProxy.Stop()
	foreignProxy.Stop()
	cluster := openCluster(t, []string{ownProxy.dsn, foreignProxy.dsn})
	require.ErrorIs(t, cluster.CheckReady(), sharding.ErrUnavailable)
	require.True(t, cluster.ListShards()[1].IsInUse())
	_, _, err := cluster.RouteKey(0, today)
	require.ErrorIs(t, err, sharding.ErrUnavailable)

	require.NoError(t, ownProxy.Start())
	polltest.WaitUntil(t, "the cluster to be ready", func() bool { return cluster.CheckReady() == nil })
	require.NoError(t, foreignProxy.Start())
	waitUntilDown(t, cluster.ListShards()[1], "another deployment")
	require.Equal(t, 0, allocateNumber(t, cluster, 0, today).TargetShard.Index)
}

func TestAllocateNumber_IsUniqueAcrossFailover(t *testing.T) {
	t.Parallel()
	servers := stacktest.NewPrivateStack(t)
	startMySQL := func(name string, port int, args ...string) string {
		args = append(args, "--gtid-mode=ON", "--enforce-gtid-consistency=ON",
			"--innodb-buffer-pool-size=32M", "--innodb-redo-log-capacity=8M")
		require.NoError(t, servers.StartMySQL(t.Context(), name, port, args...))
		return servers.GetDSN(port)
	}
	primary := startMySQL("primary", servers.GetSparePort(0))
	replica := startMySQL("replica", servers.GetSparePort(1), "--super-read-only=ON")
	startReplication := func(replicaDSN, source string, port int) {
		config, err := mysql.ParseDSN(source)
		require.NoError(t, err)
		execSQL(t, replicaDSN, `CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ?,
			SOURCE_USER = ?, SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1;
			START REPLICA`, port, config.User, config.Passwd)
	}
	waitForReplication := func(replicaDSN, source string) {
		written := queryValue[string](t, openDB(t, source), "SELECT @@gtid_executed")
		waitSQL := "SELECT WAIT_FOR_EXECUTED_GTID_SET('" + written + "', 60)"
		require.Zero(t, queryValue[int](t, openDB(t, replicaDSN), waitSQL))
	}
	startReplication(replica, primary, servers.GetSparePort(0))

	address, allocations := newShardProxy(t, primary), newAllocationLog()
	dsns := []string{address.dsn}
	require.NoError(t, sharding.Migrate(t.Context(), dsns, zone))
	cluster := openReadyCluster(t, dsns)
	shard := cluster.ListShards()[0]
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 2500))

	t.Log("Planned failover to a replica that is up to date.")
	execSQL(t, primary, "SET GLOBAL super_read_only = ON")
	waitUntilDown(t, shard, "read-only")
	require.ErrorContains(t, sharding.Migrate(t.Context(), dsns, zone), "read-only")
	waitForReplication(replica, primary)
	address.setUpstream(t, replica)
	execSQL(t, replica, "STOP REPLICA; SET GLOBAL read_only = OFF")
	waitUntilUp(t, shard)
	require.Equal(t, servers.GetSparePort(1), queryValue[int](t, shard.DB, "SELECT @@port"))
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 2500))

	t.Log("Crash, and failover to a server that lacks the last leases, including the first of a new date.")
	startReplication(primary, replica, servers.GetSparePort(1))
	waitForReplication(primary, replica)
	execSQL(t, primary, "STOP REPLICA")
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, today, 5000))
	require.NoError(t, allocations.allocateNumbers(t.Context(), cluster, tomorrow, 2500))
	require.NoError(t, servers.Kill(t.Context(), "replica"))
	waitUntilDown(t, shard, "shard 0")
	execSQL(t, primary, "SET GLOBAL read_only = OFF")
	address.setUpstream(t, primary)
	waitUntilUp(t, shard)
	for _, process := range []*sharding.Cluster{cluster, openReadyCluster(t, dsns)} {
		require.NoError(t, allocations.allocateNumbers(t.Context(), process, today, 5000))
		require.NoError(t, allocations.allocateNumbers(t.Context(), process, tomorrow, 5000))
	}
	allocations.requireUniqueAndLocatable(t, dsns)
}

// This test is not parallel, since every cluster of a process shares the gauge.
func TestProbe_ReportsNonDurableShardAndKeepsItUp(t *testing.T) {
	servers := stacktest.NewPrivateStack(t)
	require.NoError(t, servers.StartMySQL(t.Context(), "only", servers.GetSparePort(0),
		"--innodb-buffer-pool-size=32M", "--innodb-redo-log-capacity=8M"))
	dsn := servers.GetDSN(servers.GetSparePort(0))
	require.NoError(t, sharding.Migrate(t.Context(), []string{dsn}, zone))
	shard := openReadyCluster(t, []string{dsn}).ListShards()[0]
	waitForGauge := func(value string) {
		polltest.WaitUntil(t, "the durability metric", func() bool {
			shard.RequestProbe()
			page := assert.HTTPBody(promhttp.Handler().ServeHTTP, http.MethodGet, "/metrics", nil)
			return strings.Contains(page, `jumun_shard_durable{shard="0"} `+value)
		})
	}

	for _, setting := range []string{"innodb_flush_log_at_trx_commit", "sync_binlog"} {
		waitForGauge("1")
		execSQL(t, dsn, "SET GLOBAL "+setting+" = 2")
		waitForGauge("0")
		require.NoError(t, shard.Err())
		execSQL(t, dsn, "SET GLOBAL "+setting+" = 1")
	}
}
