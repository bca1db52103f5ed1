package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

// startMySQLOnTmpfs returns the DSN of a private server, and the mount point of the tmpfs that holds its data.
func startMySQLOnTmpfs(t *testing.T, extraArgs ...string) (dsn, mountPoint string) {
	t.Helper()
	servers := stacktest.NewPrivateStack(t)
	mountPoint = filepath.Join(servers.Dir, "data")
	require.NoError(t, os.MkdirAll(mountPoint, 0o700))
	if err := syscall.Mount("tmpfs", mountPoint, "tmpfs", 0, "size=320m"); err != nil {
		t.Skipf("mounting a tmpfs needs root: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(mountPoint, syscall.MNT_DETACH)) })
	args := append([]string{"--innodb-buffer-pool-size=64M", "--innodb-redo-log-capacity=100M"}, extraArgs...)
	require.NoError(t, servers.StartMySQL(t.Context(), "small-disk", servers.GetSparePort(0), args...))
	return servers.GetDSN(servers.GetSparePort(0)), mountPoint
}

// fillDisk writes a file until its file system is full, and returns the file's path.
func fillDisk(t *testing.T, directory string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(directory, "filler"))
	require.NoError(t, err)
	defer file.Close()
	chunk := make([]byte, 1<<20)
	for err == nil {
		_, err = file.Write(chunk)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	return file.Name()
}

// placeConcurrently sends orderCount orders with generated keys, without retries, and returns the first error.
func placeConcurrently(t *testing.T, d *harness.Deployment, orderCount int) error {
	checkout := d.As(order.RoleCheckout, "cart")
	var requests errgroup.Group
	requests.SetLimit(16)
	for range orderCount {
		requests.Go(func() error {
			details := newCashCart()
			key, err := checkout.GenerateIdempotencyKey(t.Context(), details.Customer.ID)
			if err == nil {
				_, err = checkout.PlaceOrder(t.Context(), key, details)
			}
			return err
		})
	}
	return requests.Wait()
}

func TestShard_IsDownWhileDiskIsFull(t *testing.T) {
	t.Parallel()
	t.Run("CommitsHang", func(t *testing.T) { checkDiskFull(t) })
	// With the binary log on another disk, small updates commit while inserts fail with error 1114.
	t.Run("InsertsFail", func(t *testing.T) { checkDiskFull(t, "--log-bin="+filepath.Join(t.TempDir(), "binlog")) })
}

func checkDiskFull(t *testing.T, mysqlArgs ...string) {
	const upGauge = `jumun_shard_up{shard="1"}`
	dsn, mountPoint := startMySQLOnTmpfs(t, mysqlArgs...)
	dsns := []string{stacktest.CreateShards(t, 1)[0], dsn}
	f := newFixture(t, harness.Options{Shards: 1, APIs: 2})
	f.Set("ORDER_SHARDS="+strings.Join(dsns, ","), "ORDER_MONGO_URI="+stacktest.CreateMongoDatabase(t))
	f.MustRunOrderctl(t, "migrate")

	// The APIs have only the privileges that docs/deploying.md grants.
	shard, password := openShard(t, dsn), rand.Text()
	execSQL(t, shard, "CREATE USER service@'127.0.0.1' IDENTIFIED BY '"+password+"';"+
		"GRANT SELECT, INSERT, UPDATE, DELETE ON jumun.* TO service@'127.0.0.1'")
	_, address, _ := strings.Cut(dsn, "@")
	for _, api := range f.APIs {
		api.Set("ORDER_SHARDS=" + dsns[0] + ",service:" + password + "@" + address)
	}
	f.startProcesses(f.API)
	polltest.WaitUntil(t, "both shards to be up", func() bool { return f.sumMetric("jumun_shard_up", f.API) == 2 })
	require.NoError(t, placeConcurrently(t, f.Deployment, 32))

	fillerPath := fillDisk(t, mountPoint)
	polltest.WaitUntil(t, "shard 1 to be down", func() bool {
		_ = placeConcurrently(t, f.Deployment, 16) // Orders fail until the state is detected.
		return f.sumMetric(upGauge, f.API) == 0
	})
	logOffset := len(f.API.ReadLog(t))
	f.startProcesses(f.APIs[1]) // This API has had no failed write.
	for range 8 {
		require.NoError(t, placeConcurrently(t, f.Deployment, 16))
		require.Zero(t, f.sumMetric(upGauge, f.APIs...))
		time.Sleep(time.Second)
	}
	require.NotContains(t, f.API.ReadLog(t)[logOffset:], "shard is up")
	require.Regexp(t, `\n1 +up +\d+`, f.MustRunOrderctl(t, "shards", "list"), "a command that only reads still works")

	require.NoError(t, os.Remove(fillerPath))
	polltest.WaitUntil(t, "shard 1 to be up", func() bool { return f.sumMetric(upGauge, f.APIs...) == 2 })
	orderCount := queryValue[int](t, shard, "SELECT COUNT(*) FROM orders")
	require.NoError(t, placeConcurrently(t, f.Deployment, 64))
	require.Greater(t, queryValue[int](t, shard, "SELECT COUNT(*) FROM orders"), orderCount)
}
