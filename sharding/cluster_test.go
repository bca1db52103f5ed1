package sharding_test

import (
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/sharding"
)

func TestOpen_RejectsMismatchedConfig(t *testing.T) {
	t.Parallel()
	const password = "s3cr3t"
	ownDSNs, foreignDSNs := createDeployment(t, 2, 0), createDeployment(t, 2, 0)
	wrongPasswordDSN := editDSN(t, ownDSNs[1], func(c *mysql.Config) { c.Passwd = password })
	for name, c := range map[string]struct {
		dsns          []string
		zone          *time.Location
		expectedError string
	}{
		"swapped":        {[]string{ownDSNs[1], ownDSNs[0]}, zone, "out of order"},
		"too few":        {ownDSNs[:1], zone, "too few"},
		"foreign":        {[]string{ownDSNs[0], foreignDSNs[1]}, zone, "another deployment"},
		"duplicate":      {[]string{ownDSNs[0], ownDSNs[0]}, zone, "same database"},
		"wrong zone":     {ownDSNs, time.UTC, "ORDER_TIME_ZONE is UTC"},
		"wrong password": {[]string{ownDSNs[0], wrongPasswordDSN}, zone, "denied"},
		"none":           {[]string{" "}, zone, "at least one"},
		"empty DSN":      {[]string{"", ownDSNs[1]}, zone, "shard 0"},
		"no database":    {[]string{"app:" + password + "@tcp(127.0.0.1:1)/"}, zone, "names no database"},
		"URL":            {[]string{"mysql://app:" + password + "@127.0.0.1:1/orders"}, zone, "must look like"},
		"comma in DSN":   {[]string{"app:" + password + "/x", "y@tcp(127.0.0.1:1)/orders"}, zone, "no comma"},
		"bad parameter":  {[]string{"app@tcp(127.0.0.1:1)/orders?tls=" + password}, zone, "valid parameters"},
		"strict":         {[]string{"app@tcp(127.0.0.1:1)/orders?strict=true"}, zone, "strict"},
	} {
		t.Run(name, func(t *testing.T) {
			_, openErr := sharding.Open(t.Context(), sharding.Config{DSNs: c.dsns, Zone: c.zone, Now: time.Now})
			for _, err := range []error{openErr, sharding.Migrate(t.Context(), c.dsns, c.zone)} {
				require.ErrorContains(t, err, c.expectedError)
				require.ErrorContains(t, err, "ORDER_SHARDS")
				require.NotContains(t, err.Error(), password)
			}
		})
	}
}

func TestOpen_OverridesUnsafeSessionParameters(t *testing.T) {
	t.Parallel()
	dsn := editDSN(t, createDeployment(t, 1, 0)[0], func(c *mysql.Config) {
		c.Params = map[string]string{
			"time_zone": "'+09:00'", "sql_mode": "''", "autocommit": "0", "sort_buffer_size": "65536",
		}
		c.Collation, c.TLSConfig = "latin1_swedish_ci", "skip-verify"
	})
	db := openReadyCluster(t, []string{" " + dsn + "\n", ""}).ListShards()[0].DB
	require.Equal(t, "+00:00 READ-COMMITTED utf8mb4 1 3 15 65536", queryValue[string](t, db, `
		SELECT CONCAT_WS(' ', @@time_zone, @@transaction_isolation, @@character_set_client, @@autocommit,
		  @@innodb_lock_wait_timeout, @@wait_timeout, @@sort_buffer_size)`))
	require.Contains(t, queryValue[string](t, db, "SELECT @@sql_mode"), "STRICT_ALL_TABLES")
	require.Equal(t, time.UTC, queryValue[time.Time](t, db, "SELECT NOW()").Location())

	var name, cipher string
	require.NoError(t, db.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
	require.NotEmpty(t, cipher, "the DSN asked for TLS")
}
