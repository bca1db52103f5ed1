// Package migrations holds the schema of a shard. MySQL commits DDL implicitly, so every statement must be idempotent.
// A migration must not insert rows into a new database.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/jumun/jumun/internal/mysqlerr"
)

// VersionTable is where a database records its applied migrations.
const VersionTable = goose.DefaultTablename

//go:embed *.sql
var files embed.FS

// Latest is the schema version that this build requires.
var Latest = findLatestVersion()

func findLatestVersion() int64 {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		panic(err)
	}
	version, err := goose.NumericComponent(entries[len(entries)-1].Name())
	if err != nil {
		panic(err) // Only a misnamed file gets here.
	}
	return version
}

// Apply migrates one database to Latest. The caller must prevent concurrent calls for that database.
func Apply(ctx context.Context, db *sql.DB) error {
	// goose creates its table and that table's first row in two commits, and cannot resume between them.
	_, err := db.ExecContext(ctx, "INSERT INTO "+VersionTable+" (version_id, is_applied) "+
		"SELECT 0, TRUE WHERE NOT EXISTS (SELECT 1 FROM "+VersionTable+")")
	if err != nil && !mysqlerr.IsUnknownTable(err) {
		return fmt.Errorf("initialize the version table: %w", err)
	}
	provider, err := goose.NewProvider(goose.DialectMySQL, db, files)
	if err != nil {
		return fmt.Errorf("load migrations: %w", err)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("apply migrations: %w", err)
	}
	return nil
}
