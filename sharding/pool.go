package sharding

import (
	"database/sql"
	"log/slog"
	"time"

	"github.com/go-sql-driver/mysql"
)

// poolConfig holds the maximum connection count and the timeouts of a connection pool.
type poolConfig struct {
	maxConnections int
	// ioTimeout limits one network read or write. It is the only timeout of a COMMIT.
	ioTimeout time.Duration
	// lockWaitSeconds and sessionIdleSeconds are the server's innodb_lock_wait_timeout and wait_timeout. The latter
	// releases the locks of a frozen process.
	lockWaitSeconds, sessionIdleSeconds string
	// maxLifetime limits how long a connection stays on a server after its address has moved to another.
	maxLifetime time.Duration
}

var (
	requestPoolConfig = poolConfig{
		maxConnections: 32, ioTimeout: 5 * time.Second, maxLifetime: 5 * time.Minute,
		lockWaitSeconds: "3", sessionIdleSeconds: "15",
	}
	probePoolConfig = poolConfig{
		maxConnections: 1, ioTimeout: writeProbeTimeout, maxLifetime: 10 * time.Second,
		lockWaitSeconds: "3", sessionIdleSeconds: "15",
	}
	maintenancePoolConfig = poolConfig{
		maxConnections: 4, ioTimeout: time.Hour, maxLifetime: 5 * time.Minute,
		lockWaitSeconds: "30", sessionIdleSeconds: "3600",
	}
)

const (
	dialTimeout = 3 * time.Second
	idleTimeout = 10 * time.Second // Below every sessionIdleSeconds, so that the client closes first.
	collation   = "utf8mb4_0900_bin"
)

// openPool returns a pool with the address, credentials and TLS of dsnConfig, and overrides every setting that the SQL
// relies on. It does not connect.
func openPool(dsnConfig *mysql.Config, pool poolConfig) (*sql.DB, error) {
	config := dsnConfig.Clone()
	config.InterpolateParams, config.MultiStatements = true, true
	config.ParseTime, config.Loc = true, time.UTC
	config.RejectReadOnly, config.CheckConnLiveness = true, true
	config.ClientFoundRows, config.ColumnsWithAlias = false, false
	config.Timeout, config.ReadTimeout, config.WriteTimeout = dialTimeout, pool.ioTimeout, pool.ioTimeout
	logger := slog.With("source", "mysql driver", "address", config.Addr)
	config.Logger = slog.NewLogLogger(logger.Handler(), slog.LevelWarn)
	if err := config.Apply(
		mysql.Charset("utf8mb4", collation),
		mysql.TimeTruncate(0),
		mysql.AddParam("autocommit", "1"),
		mysql.AddParam("time_zone", "'+00:00'"),
		mysql.AddParam("transaction_isolation", "'READ-COMMITTED'"),
		mysql.AddParam("sql_mode", "'TRADITIONAL,ONLY_FULL_GROUP_BY'"),
		mysql.AddParam("innodb_lock_wait_timeout", pool.lockWaitSeconds),
		mysql.AddParam("wait_timeout", pool.sessionIdleSeconds),
	); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(pool.maxConnections)
	db.SetMaxIdleConns(pool.maxConnections)
	db.SetConnMaxIdleTime(idleTimeout)
	db.SetConnMaxLifetime(pool.maxLifetime)
	return db, nil
}

func closeIdleConnections(db *sql.DB) {
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(db.Stats().MaxOpenConnections)
}
