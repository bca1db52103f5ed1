package orderstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/sharding"
)

const (
	// reencryptionBatchSize is the most orders that one transaction locks.
	reencryptionBatchSize = 100
	// maxReencryptionAttempts is the most times that a batch is sent if MySQL rolls it back.
	maxReencryptionAttempts = 4
)

// ReencryptionResult describes one page of ReencryptIdentities.
type ReencryptionResult struct {
	OrderCount int
	// ReencryptedCount includes an identity number that was erased between the read and the write.
	ReencryptedCount int
	// UnreadableNumbers are the orders whose identity number no key decrypts. They are left unchanged.
	UnreadableNumbers []order.Number
}

// ciphertextUpdate replaces the encrypted identity number of one order.
type ciphertextUpdate struct {
	number                order.Number
	previous, replacement []byte
}

// ReencryptIdentities encrypts every identity number on shard with the first key of identities, and calls onPage
// after each page of orders. It changes no order's version. It is safe to interrupt and to repeat.
func (s *Store) ReencryptIdentities(
	ctx context.Context, shard *sharding.Shard, identities *vault.Vault, onPage func(ReencryptionResult),
) error {
	for pageRange, err := range s.SplitRange(ctx, shard, AllNumbers) {
		if err != nil {
			return err
		}
		updates, result, err := prepareCiphertextUpdates(ctx, shard, identities, pageRange)
		if err != nil {
			return fmt.Errorf("read identity numbers: %w", err)
		}
		for batch := range slices.Chunk(updates, reencryptionBatchSize) {
			startTime := time.Now()
			if err := replaceCiphertexts(ctx, shard, batch); err != nil {
				return fmt.Errorf("write identity numbers: %w", err)
			}
			// The delay limits these writes to half of the time, and grows with the shard's latency.
			if !process.Sleep(ctx, time.Since(startTime)) {
				return ctx.Err()
			}
		}
		onPage(result)
	}
	return nil
}

// prepareCiphertextUpdates returns an update for each identity number in pageRange that needs the first key.
func prepareCiphertextUpdates(
	ctx context.Context, shard *sharding.Shard, identities *vault.Vault, pageRange NumberRange,
) (updates []ciphertextUpdate, result ReencryptionResult, err error) {
	reads := shardsql.NewBatch("SELECT number, identity_sealed FROM orders WHERE " + pageRange.buildCondition() +
		" ORDER BY number")
	reads.ScanRows(func(row *sql.Rows) error {
		var number order.Number
		var ciphertext []byte
		if err := row.Scan(&number, &ciphertext); err != nil {
			return err
		}
		result.OrderCount++
		if len(ciphertext) == 0 {
			return nil
		}
		replacement, err := identities.Reencrypt(ciphertext)
		if err != nil {
			result.UnreadableNumbers = append(result.UnreadableNumbers, number)
		} else if replacement != nil {
			updates = append(updates, ciphertextUpdate{number, ciphertext, replacement})
		}
		return nil
	})
	err = shardsql.Query(ctx, shard, reads)
	result.ReencryptedCount = len(updates)
	return updates, result, err
}

// replaceCiphertexts commits updates in one transaction, and retries after a deadlock or a lock timeout.
// Each is a compare-and-swap, so it does not restore an identity number that was erased after the read.
func replaceCiphertexts(ctx context.Context, shard *sharding.Shard, updates []ciphertextUpdate) error {
	for attempt := 1; ; attempt++ {
		writes := shardsql.NewBatch("BEGIN")
		for _, update := range updates {
			writes.Add("UPDATE orders SET identity_sealed = ? WHERE number = ? AND identity_sealed = ?",
				update.replacement, int64(update.number), update.previous)
		}
		err := commitWithKeyCheck(ctx, shard, writes)
		if attempt == maxReencryptionAttempts || !mysqlerr.IsServerError(err) {
			return err
		}
	}
}

// commitWithKeyCheck runs writes, which start with BEGIN and store ciphertexts, and commits them if the shard's key
// record accepts this process's keys. Otherwise it rolls back and returns sharding.ErrUnavailable.
//
// The record stays locked until the commit. A rotation updates the record before its scan, so each ciphertext
// under a retired key is either visible to that scan or never committed, however outdated the last probe is.
func commitWithKeyCheck(ctx context.Context, shard *sharding.Shard, writes *shardsql.StatementBatch) error {
	var record string
	writes.Add(sharding.LockSettingSQL, vault.SettingName)
	writes.ScanRows(func(row *sql.Rows) error { return row.Scan(&record) })
	return shardsql.WithConnection(ctx, shard, func(conn *sql.Conn) error {
		if err := writes.Query(ctx, conn); err != nil {
			return err
		}
		if err := shard.CheckSetting(vault.SettingName, record); err != nil {
			return err
		}
		return shardsql.NewBatch("COMMIT").Exec(ctx, conn)
	})
}
