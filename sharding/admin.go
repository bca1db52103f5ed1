package sharding

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/jumun/jumun/internal/mysqlerr"
)

const adminLockTimeout = 10 * time.Minute

// admin holds the admin lock of every configured shard, to migrate them or change their layouts. The lock does not
// block orders.
type admin struct {
	zone   *time.Location
	shards []*lockedShard
	// reference is the metadata of the first enrolled shard. It is zero before the first migration.
	reference shardMetadata
	layouts   layouts
	// settings is what every shard must record. migrate sets it.
	settings []Setting
}

// lockedShard is a shard whose admin lock is held by the session of conn. Layouts are changed only on conn, so a run
// that loses the lock cannot write.
type lockedShard struct {
	index    int
	db       *sql.DB
	conn     *sql.Conn
	metadata shardMetadata
}

func (s *lockedShard) isUninitialized() bool { return s.metadata.deploymentID == "" }

// withLockedShards locks and validates every shard of dsns, runs callback, and releases the locks.
func withLockedShards(ctx context.Context, dsns []string, zone *time.Location, callback func(*admin) error) error {
	configs, err := parseDSNs(dsns)
	if err != nil {
		return err
	}
	a := &admin{zone: zone}
	defer a.close()
	runID := rand.Text()
	for index, config := range configs {
		shard := &lockedShard{index: index}
		a.shards = append(a.shards, shard)
		if err := shard.lock(ctx, config, runID); err != nil {
			return fmt.Errorf("shard %d of ORDER_SHARDS: %w", index, err)
		}
		if err := a.registerShard(shard); err != nil {
			return err
		}
	}
	if err := a.layouts.checkDSNCount(len(a.shards)); err != nil {
		return err
	}
	for _, shard := range a.shards[:a.layouts.countShardsInUse()] {
		if shard.isUninitialized() {
			return configErrorf("ORDER_SHARDS: shard %d is in use, but its DSN names an empty database, "+
				"which would repeat order numbers: correct the DSN, or restore the shard", shard.index)
		}
	}
	return callback(a)
}

// registerShard merges the layouts of shard into a.layouts, and checks its identity.
func (a *admin) registerShard(shard *lockedShard) error {
	if shard.isUninitialized() {
		return nil
	}
	if a.reference.deploymentID == "" {
		a.reference = shard.metadata
	}
	a.layouts = a.layouts.merge(shard.metadata.layouts)
	return shard.metadata.checkIdentity(shard.index, a.zone, a.reference)
}

// close ends the sessions, which releases their locks.
func (a *admin) close() {
	for _, shard := range a.shards {
		if shard.conn != nil {
			_ = shard.conn.Close()
		}
		if shard.db != nil {
			_ = shard.db.Close()
		}
	}
}

// forEachLockedShard calls step for each shard in sequence, and returns the first error.
func forEachLockedShard(shards []*lockedShard, step func(*lockedShard) error) error {
	for _, shard := range shards {
		if err := step(shard); err != nil {
			return fmt.Errorf("shard %d: %w", shard.index, err)
		}
	}
	return nil
}

// lock connects, acquires the admin lock and reads the metadata. It fails for a read-only server.
func (s *lockedShard) lock(ctx context.Context, config *mysql.Config, runID string) (err error) {
	if err := s.connect(ctx, config); err != nil {
		return err
	}
	// Lock names are global to the server, and have at most 64 characters.
	lockName := fmt.Sprintf("jumun:%.12x", sha256.Sum256([]byte(config.DBName)))
	var isReadOnly, isFirstDSN, isLocked bool
	// Only this run uses lockName+runID, so that lock is taken only if an earlier DSN refers to the same database.
	const checkSQL = "SELECT @@read_only OR @@innodb_read_only, GET_LOCK(?, 0)"
	if err := s.conn.QueryRowContext(ctx, checkSQL, lockName+runID).Scan(&isReadOnly, &isFirstDSN); err != nil {
		return fmt.Errorf("check the server: %w", err)
	}
	if isReadOnly {
		return errReadOnly
	}
	if !isFirstDSN {
		return errors.New("an earlier DSN refers to the same database")
	}
	row := s.conn.QueryRowContext(ctx, "SELECT GET_LOCK(?, ?)", lockName, adminLockTimeout.Seconds())
	if err := row.Scan(&isLocked); err != nil {
		return fmt.Errorf("acquire the admin lock: %w", err)
	}
	if !isLocked {
		return fmt.Errorf("another migrate, grow or withdraw has held the admin lock for %s", adminLockTimeout)
	}
	s.metadata, err = readMetadata(ctx, s.conn)
	if errors.Is(err, errUninitialized) {
		return nil
	}
	return err
}

// connect opens s.db and s.conn, and creates the database if it is missing.
func (s *lockedShard) connect(ctx context.Context, config *mysql.Config) (err error) {
	s.db, err = openPool(config, maintenancePoolConfig)
	if err != nil {
		return err
	}
	// The pool's I/O timeout is one hour, too long for a server that accepts the connection and never responds.
	ctx, cancel := context.WithTimeout(ctx, 10*dialTimeout)
	defer cancel()
	s.conn, err = s.db.Conn(ctx)
	if !mysqlerr.IsUnknownDatabase(err) {
		return err
	}
	if err := createDatabase(ctx, config); err != nil {
		return fmt.Errorf("create its database: %w", err)
	}
	s.conn, err = s.db.Conn(ctx)
	return err
}

func createDatabase(ctx context.Context, config *mysql.Config) error {
	server := config.Clone()
	server.DBName = ""
	db, err := openPool(server, maintenancePoolConfig)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS "+quoteIdentifier(config.DBName)+" COLLATE "+collation)
	return errors.Join(err, db.Close())
}
