package sharding

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jumun/jumun/migrations"
)

// Migrate updates the schema of every shard of dsns, creates missing databases, and records the result of each rule on
// the enrolled shards. The first run enrolls all shards; those added later stay spare until Grow. It is safe to repeat,
// to run concurrently and to interrupt.
func Migrate(ctx context.Context, dsns []string, zone *time.Location, rules ...SettingRule) error {
	return withLockedShards(ctx, dsns, zone, func(a *admin) error {
		if err := a.migrate(ctx, rules); err != nil {
			return err
		}
		return a.initializeDeployment(ctx)
	})
}

func (a *admin) migrate(ctx context.Context, rules []SettingRule) error {
	if err := forEachLockedShard(a.shards, func(s *lockedShard) error { return s.checkEmpty(ctx) }); err != nil {
		return err
	}
	settings, err := a.resolveSettings(ctx, rules)
	if err != nil {
		return err
	}
	a.settings = settings
	return forEachLockedShard(a.shards, func(s *lockedShard) error {
		if err := migrations.Apply(ctx, s.db); err != nil || s.isUninitialized() {
			return err
		}
		return runTransaction(ctx, s.conn, func(tx *sql.Tx) error { return a.writeSharedRows(ctx, tx) })
	})
}

// writeSharedRows writes the settings and the heartbeat slots. An uninitialized database gets them only from
// enrollShard, because checkEmpty requires it to have no rows.
func (a *admin) writeSharedRows(ctx context.Context, tx *sql.Tx) error {
	if err := writeSettings(ctx, tx, a.settings); err != nil {
		return err
	}
	return insertHeartbeatSlots(ctx, tx)
}

// initializeDeployment enrolls the shards of the first layout, and then activates it. No number is allocated before
// that, so a run after an interruption may still enroll an empty database.
func (a *admin) initializeDeployment(ctx context.Context) error {
	if len(a.layouts) == 0 {
		a.reference.deploymentID = rand.Text()
		a.layouts = layouts{{ShardCount: len(a.shards)}}
	}
	first := a.layouts[0]
	initialShards := a.shards[:first.ShardCount]
	err := forEachLockedShard(initialShards, func(s *lockedShard) error { return a.enrollShard(ctx, s) })
	if err != nil {
		return err
	}
	return activateLayout(ctx, initialShards, first)
}

// enrollShard writes the identity, the settings and the layouts to an uninitialized database, in one transaction.
func (a *admin) enrollShard(ctx context.Context, s *lockedShard) error {
	if !s.isUninitialized() {
		return nil
	}
	return runTransaction(ctx, s.conn, func(tx *sql.Tx) error {
		const insertSQL = "INSERT INTO shard_identity (deployment, shard_index, time_zone) VALUES (?, ?, ?)"
		if _, err := tx.ExecContext(ctx, insertSQL, a.reference.deploymentID, s.index, a.zone.String()); err != nil {
			return err
		}
		if err := a.writeSharedRows(ctx, tx); err != nil {
			return err
		}
		return insertLayouts(ctx, tx, a.layouts...)
	})
}

// insertLayouts inserts those of newLayouts whose first date the shard does not have.
func insertLayouts(ctx context.Context, tx *sql.Tx, newLayouts ...Layout) error {
	const insertSQL = "INSERT INTO shard_layouts (first_date, shard_count, active) VALUES (?, ?, ?) " +
		"ON DUPLICATE KEY UPDATE first_date = first_date"
	for _, layout := range newLayouts {
		if _, err := tx.ExecContext(ctx, insertSQL, layout.From, layout.ShardCount, layout.Active); err != nil {
			return err
		}
	}
	return nil
}

// checkEmpty returns an error if an uninitialized database has rows, which belong to another application.
func (s *lockedShard) checkEmpty(ctx context.Context) error {
	if !s.isUninitialized() {
		return nil
	}
	tableNames, err := s.listTables(ctx)
	if err != nil {
		return err
	}
	for _, table := range tableNames {
		var hasRows bool
		row := s.conn.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+quoteIdentifier(table)+")")
		if err := row.Scan(&hasRows); err != nil {
			return fmt.Errorf("check table %s: %w", table, err)
		}
		if hasRows {
			return fmt.Errorf("its database in ORDER_SHARDS is already used (table %s has rows): "+
				"a new shard needs an empty one", table)
		}
	}
	return nil
}

func (s *lockedShard) listTables(ctx context.Context) (names []string, err error) {
	rows, err := s.conn.QueryContext(ctx, "SELECT table_name FROM information_schema.tables "+
		"WHERE table_schema = DATABASE() AND table_name <> ?", migrations.VersionTable)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

func quoteIdentifier(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}
