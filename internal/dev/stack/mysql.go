package stack

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	_ "github.com/go-sql-driver/mysql" // Registers the driver.
)

// mysqlTuningFlags size mysqld for a small machine and keep full durability: the binary log is on, and it and the redo
// log are synced at each commit. docker-compose.yml passes the same flags.
var mysqlTuningFlags = []string{
	"--innodb-flush-log-at-trx-commit=1",
	"--sync-binlog=1",
	"--binlog-expire-logs-seconds=86400",
	"--binlog-cache-size=1M",
	"--binlog-transaction-dependency-history-size=1",
	"--innodb-buffer-pool-size=512M",
	"--innodb-redo-log-capacity=256M",
	"--innodb-log-writer-threads=OFF",
	"--max-connections=1000",
	"--performance-schema=OFF",
	"--mysqlx=OFF",
	"--skip-name-resolve",
}

// GetMySQLName returns the process name of the shard at shardIndex.
func GetMySQLName(shardIndex int) string { return "mysql-" + strconv.Itoa(shardIndex) }

// StartMySQL starts an additional mysqld, such as a replica, whose server id is port. GetDSN(port) returns its DSN.
// Down stops it too.
func (s *Stack) StartMySQL(ctx context.Context, name string, port int, args ...string) error {
	return s.startExtraProcess(ctx, func(serverBinDir string) process {
		return s.describeMySQL(serverBinDir, name, port, args...)
	})
}

// OpenShard returns a connection pool for the database of the shard at shardIndex. The caller must close it.
func (s *Stack) OpenShard(shardIndex int) (*sql.DB, error) {
	return sql.Open("mysql", s.ListShardDSNs()[shardIndex])
}

func (s *Stack) describeMySQL(serverBinDir, name string, port int, extraArgs ...string) process {
	mysqld := filepath.Join(serverBinDir, "mysqld")
	return process{
		name: name, port: port, path: mysqld,
		args: slices.Concat(buildMySQLBaseArgs(s.joinPath("data", name)), mysqlTuningFlags, []string{
			"--bind-address=127.0.0.1", "--port=" + strconv.Itoa(port), "--server-id=" + strconv.Itoa(port),
			"--socket=mysql.sock", // Relative to the data directory: a socket path is limited to about 100 bytes.
		}, extraArgs),
		prepare: func(ctx context.Context) error { return s.initializeMySQL(ctx, mysqld, name) },
		checkReady: func(ctx context.Context) error {
			db, err := sql.Open("mysql", s.GetDSN(port))
			if err != nil {
				return err
			}
			defer db.Close()
			return db.PingContext(ctx)
		},
	}
}

func buildMySQLBaseArgs(dataDirectory string) []string {
	args := []string{"--no-defaults", "--datadir=" + dataDirectory}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return args
}

// initializeMySQL creates the named server's data directory unless it exists. It initializes a temporary directory and
// renames it, so an interrupted start can be repeated.
func (s *Stack) initializeMySQL(ctx context.Context, mysqld, name string) error {
	dataDirectory := s.joinPath("data", name)
	if _, err := os.Stat(dataDirectory); err == nil {
		return nil
	}
	temporaryDirectory, scriptPath := dataDirectory+".new", dataDirectory+".sql"
	if err := os.RemoveAll(temporaryDirectory); err != nil {
		return err
	}
	initSQL := fmt.Sprintf(`SET sql_log_bin = 0;
CREATE DATABASE %[1]s;
CREATE USER %[1]s@'127.0.0.1' IDENTIFIED BY '%[2]s';
GRANT ALL ON *.* TO %[1]s@'127.0.0.1' WITH GRANT OPTION;
ALTER USER root@localhost ACCOUNT LOCK;
`, databaseName, s.secrets[mysqlPasswordVariable])
	if err := os.WriteFile(scriptPath, []byte(initSQL), 0o600); err != nil {
		return err
	}
	defer os.Remove(scriptPath)
	args := append(buildMySQLBaseArgs(temporaryDirectory), "--initialize-insecure", "--init-file="+scriptPath)
	if err := s.runWithLog(name, exec.CommandContext(ctx, mysqld, args...)); err != nil {
		return err
	}
	return os.Rename(temporaryDirectory, dataDirectory)
}
