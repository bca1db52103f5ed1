package sharding

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jumun/jumun/internal/mysqlerr"
)

const (
	// heartbeatSlotCount rows spread the processes, so that few wait for each other's row lock.
	heartbeatSlotCount = 64

	// spaceProbeSQL materializes 16 MiB, four times the step by which InnoDB extends a table, in an internal
	// temporary table on disk. That needs no privilege, and unlike a permanent table it keeps no free pages from
	// an earlier probe: its tablespace is truncated when the session ends.
	spaceProbeSQL = `
		SET SESSION big_tables = ON;
		SELECT SUM(LENGTH(filler))
		FROM (SELECT REPEAT('x', (1 << 20) + slot) AS filler FROM shard_heartbeats LIMIT 16) AS space_probe`
)

var (
	errDiskFull        = errors.New("its disk is full")
	errNoHeartbeatSlot = errors.New("shard_heartbeats has no rows: run `orderctl migrate`")
)

// probeWrites returns an error if the shard's disk is full or a one-row update does not commit within
// writeProbeTimeout. The caller holds s.probing.
func (s *Shard) probeWrites(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, writeProbeTimeout)
	defer cancel()
	err := s.tryWrites(ctx)
	if err != nil && !errors.Is(err, errDiskFull) && ctx.Err() == nil {
		err = s.tryWrites(ctx) // One broken connection is not an outage.
	}
	if err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	return nil
}

func (s *Shard) tryWrites(ctx context.Context) error {
	if err := s.checkDiskSpace(ctx); err != nil {
		return err
	}
	// An upsert could make the load of a dump fail on a duplicate key. A commit that hangs keeps its row lock, so
	// later heartbeats end with a lock timeout and do not accumulate on the server.
	const heartbeatSQL = "UPDATE shard_heartbeats SET beat_count = beat_count + 1 WHERE slot = ?"
	result, err := s.probeDB.ExecContext(ctx, heartbeatSQL, s.heartbeatSlot)
	if err != nil {
		s.recordSpaceError(err)
		return err
	}
	rowCount, err := result.RowsAffected()
	if err == nil && rowCount == 0 {
		return errNoHeartbeatSlot
	}
	return err
}

// checkDiskSpace returns errDiskFull from the time that any process has had an out-of-space error until the space
// probe succeeds. The heartbeat cannot detect this state, because an update in place needs no new page.
func (s *Shard) checkDiskSpace(ctx context.Context) error {
	var isFlagged bool
	const flagSQL = "SELECT EXISTS (SELECT 1 FROM shard_heartbeats WHERE is_disk_full)"
	if err := s.probeDB.QueryRowContext(ctx, flagSQL).Scan(&isFlagged); err != nil {
		return err
	}
	if !isFlagged && !s.hasSpaceError.Load() {
		return nil
	}

	_, probeErr := s.probeDB.ExecContext(ctx, spaceProbeSQL)
	closeIdleConnections(s.probeDB) // Ends the session, which frees the space.
	isFull := mysqlerr.IsOutOfSpace(probeErr)
	if probeErr != nil && !isFull {
		return probeErr
	}
	s.hasSpaceError.Store(isFull)

	var flagErr error
	if isFull != isFlagged {
		_, flagErr = s.probeDB.ExecContext(ctx, "UPDATE shard_heartbeats SET is_disk_full = ? WHERE slot = 0", isFull)
	}
	if isFull {
		return errors.Join(fmt.Errorf("%w: %w", errDiskFull, probeErr), flagErr)
	}
	return flagErr
}

// recordSpaceError schedules the space probe if err is an out-of-space error, and reports whether it is.
func (s *Shard) recordSpaceError(err error) bool {
	if !mysqlerr.IsOutOfSpace(err) {
		return false
	}
	s.hasSpaceError.Store(true)
	return true
}

// insertHeartbeatSlots adds the rows of shard_heartbeats that are missing.
func insertHeartbeatSlots(ctx context.Context, tx *sql.Tx) error {
	rows := make([]string, heartbeatSlotCount)
	for slot := range rows {
		rows[slot] = fmt.Sprintf("(%d)", slot)
	}
	_, err := tx.ExecContext(ctx,
		"INSERT INTO shard_heartbeats (slot) VALUES "+strings.Join(rows, ",")+" ON DUPLICATE KEY UPDATE slot = slot")
	return err
}
