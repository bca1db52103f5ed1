package sharding

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/migrations"
	"github.com/jumun/jumun/sharding/ordernum"
)

var (
	errUninitialized = errors.New("its database has not joined the deployment: " +
		"run `orderctl migrate`, or `orderctl shards grow` for a new shard")
	errReadOnly = errors.New("its server is read-only")
)

// shardMetadata holds a shard's identity, layouts and schema version, and the state of its server.
type shardMetadata struct {
	deploymentID  string
	index         int
	zone          string
	layouts       layouts
	schemaVersion int64

	serverUUID string
	isReadOnly bool
	isDurable  bool

	purgedThrough ordernum.Date
	purgedValue   int64
}

// querier is a pool, a connection or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// selectMetadataSQL must work on every schema version, because Migrate runs it first. An Aurora reader sets only
// innodb_read_only.
const selectMetadataSQL = `
SELECT deployment, shard_index, time_zone, purged_through, purged_value,
  @@server_uuid, @@read_only OR @@innodb_read_only,
  @@innodb_flush_log_at_trx_commit = 1 AND (@@sync_binlog = 1 OR NOT @@log_bin),
  (SELECT COALESCE(MAX(version_id), 0) FROM ` + migrations.VersionTable + `),
  first_date, shard_count, active
FROM shard_identity, shard_layouts ORDER BY first_date`

// readMetadata returns errUninitialized for a database that is missing, empty, or migrated but not yet enrolled.
func readMetadata(ctx context.Context, source querier) (metadata shardMetadata, err error) {
	rows, err := source.QueryContext(ctx, selectMetadataSQL)
	if mysqlerr.IsUnknownDatabase(err) || mysqlerr.IsUnknownTable(err) {
		return metadata, errUninitialized
	}
	if err != nil {
		return metadata, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var layout Layout
		if err := rows.Scan(&metadata.deploymentID, &metadata.index, &metadata.zone,
			&metadata.purgedThrough, &metadata.purgedValue,
			&metadata.serverUUID, &metadata.isReadOnly, &metadata.isDurable, &metadata.schemaVersion,
			&layout.From, &layout.ShardCount, &layout.Active); err != nil {
			return metadata, err
		}
		metadata.layouts = append(metadata.layouts, layout)
	}
	if err := rows.Err(); err != nil || len(metadata.layouts) > 0 {
		return metadata, err
	}
	return metadata, errUninitialized
}

// checkIdentity returns a configError unless the shard has the given index and zone, and the deployment id of
// reference.
func (metadata shardMetadata) checkIdentity(index int, zone *time.Location, reference shardMetadata) error {
	switch {
	case metadata.deploymentID != reference.deploymentID:
		return configErrorf("ORDER_SHARDS: shard %d belongs to another deployment than shard %d did on first contact",
			index, reference.index)
	case metadata.index != index:
		return configErrorf("ORDER_SHARDS is out of order: the DSN at index %d is that of shard %d",
			index, metadata.index)
	case metadata.zone != zone.String():
		return configErrorf("ORDER_TIME_ZONE is %s, but shard %d of ORDER_SHARDS has the time zone %s",
			zone, index, metadata.zone)
	}
	return nil
}

// withLockedMetadata calls callback in a transaction that locks the shard's identity row, which guards its layouts and
// counters.
func withLockedMetadata(ctx context.Context, db transactionStarter, callback func(*sql.Tx, shardMetadata) error) error {
	return runTransaction(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "SELECT id FROM shard_identity FOR UPDATE"); err != nil {
			return err
		}
		// Under READ COMMITTED this sees every write of the lock's previous holder.
		metadata, err := readMetadata(ctx, tx)
		if err != nil {
			return err
		}
		return callback(tx, metadata)
	})
}
