package sharding

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/mysqlerr"
)

// LockSettingSQL selects the value of the setting that its parameter names, for Shard.CheckSetting. Migrate and
// UpdateSettings cannot change that value until the transaction ends.
const LockSettingSQL = "SELECT value FROM shard_settings WHERE name = ? FOR SHARE"

// Setting is a value on which all processes of a deployment must agree. This package only stores and compares it.
// Value appears in errors and logs, so it must not be a secret.
type Setting struct {
	Name, Value string
	// Check, unless it is nil, replaces the comparison with Value: it returns an error if the process is incompatible
	// with recordedValue, which is empty if the shard records none. It must be safe for concurrent use.
	Check func(recordedValue string) error
}

// SettingRule specifies what Migrate or UpdateSettings records for one setting.
type SettingRule struct {
	Name string
	// Resolve returns the value to record, or an error that stops Migrate before it changes a schema.
	// recordedValues holds the distinct values on the shards: none before the first run, and several after an
	// interrupted change. databases are the shards in use, whose schemas may be out of date.
	Resolve func(ctx context.Context, recordedValues []string, databases []*sql.DB) (string, error)
}

// UpdateSettings records the result of each rule on every enrolled shard of dsns, like Migrate, but changes no schema.
// It is safe to repeat, to run concurrently and to interrupt.
func UpdateSettings(ctx context.Context, dsns []string, zone *time.Location, rules ...SettingRule) error {
	return withLockedShards(ctx, dsns, zone, func(a *admin) error {
		settings, err := a.resolveSettings(ctx, rules)
		if err != nil {
			return err
		}
		return forEachLockedShard(a.shards, func(s *lockedShard) error {
			if s.isUninitialized() {
				return nil
			}
			return runTransaction(ctx, s.conn, func(tx *sql.Tx) error { return writeSettings(ctx, tx, settings) })
		})
	})
}

// CheckSetting returns ErrUnavailable if the process's setting called name does not accept recordedValue.
// It does no I/O.
func (s *Shard) CheckSetting(name, recordedValue string) error {
	for _, expected := range s.cluster.config.Settings {
		if expected.Name != name {
			continue
		}
		if err := s.compareSetting(expected, []string{recordedValue}); err != nil {
			return unavailableErrorf("shard %d: %w", s.Index, err)
		}
	}
	return nil
}

// readSettings returns no settings for a schema that predates their table.
func readSettings(ctx context.Context, source querier) (settings []Setting, err error) {
	rows, err := source.QueryContext(ctx, "SELECT name, value FROM shard_settings")
	if mysqlerr.IsUnknownTable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var setting Setting
		if err := rows.Scan(&setting.Name, &setting.Value); err != nil {
			return nil, err
		}
		settings = append(settings, setting)
	}
	return settings, rows.Err()
}

// checkSettings returns a configError that names each of the process's settings for which the shard records another
// value.
func (s *Shard) checkSettings(ctx context.Context) error {
	recordedSettings, err := readSettings(ctx, s.probeDB)
	if err != nil {
		return err
	}
	var mismatches []error
	for _, expected := range s.cluster.config.Settings {
		mismatches = append(mismatches, s.compareSetting(expected, listValues(recordedSettings, expected.Name)))
	}
	if err := errors.Join(mismatches...); err != nil {
		return configError{err}
	}
	return nil
}

// compareSetting returns an error if expected does not accept the shard's value. recordedValues holds that value,
// or is empty if the shard records none.
func (s *Shard) compareSetting(expected Setting, recordedValues []string) error {
	if expected.Check != nil {
		return expected.Check(cmp.Or(recordedValues...))
	}
	if len(recordedValues) > 0 && recordedValues[0] != expected.Value {
		return fmt.Errorf("%s is %q here, but `orderctl migrate` recorded %q on shard %d",
			expected.Name, expected.Value, recordedValues[0], s.Index)
	}
	return nil
}

// resolveSettings returns the settings that every shard must record: the result of each rule, and for any other
// name the value on the first shard that has one.
func (a *admin) resolveSettings(ctx context.Context, rules []SettingRule) ([]Setting, error) {
	var recordedSettings []Setting
	var databases []*sql.DB
	for _, shard := range a.shards {
		// A spare shard that was withdrawn and left out of ORDER_SHARDS can hold outdated values.
		if shard.isUninitialized() || shard.index >= a.layouts.countShardsInUse() {
			continue
		}
		shardSettings, err := readSettings(ctx, shard.conn)
		if err != nil {
			return nil, fmt.Errorf("shard %d: reading settings: %w", shard.index, err)
		}
		recordedSettings = append(recordedSettings, shardSettings...)
		databases = append(databases, shard.db)
	}

	var resolved []Setting
	for _, rule := range rules {
		value, err := rule.Resolve(ctx, listValues(recordedSettings, rule.Name), databases)
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, Setting{Name: rule.Name, Value: value})
	}
	for _, recorded := range recordedSettings {
		if len(listValues(resolved, recorded.Name)) == 0 {
			resolved = append(resolved, recorded)
		}
	}
	return resolved, nil
}

// listValues returns the distinct values that settings has for name.
func listValues(settings []Setting, name string) (values []string) {
	for _, setting := range settings {
		if setting.Name == name && !slices.Contains(values, setting.Value) {
			values = append(values, setting.Value)
		}
	}
	return values
}

func writeSettings(ctx context.Context, tx *sql.Tx, settings []Setting) error {
	const upsertSQL = "INSERT INTO shard_settings (name, value) VALUES (?, ?) ON DUPLICATE KEY UPDATE value = ?"
	for _, setting := range settings {
		if _, err := tx.ExecContext(ctx, upsertSQL, setting.Name, setting.Value, setting.Value); err != nil {
			return fmt.Errorf("recording %s: %w", setting.Name, err)
		}
	}
	return nil
}
