package orderstore

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// keyDigest identifies a customer's Idempotency-Key. It decides the order's shard, so it must never change.
type keyDigest [16]byte

func computeKeyDigest(customerID, key string) keyDigest {
	sum := sha256.Sum256([]byte(customerID + "\x00" + key))
	return keyDigest(sum[:16])
}

func (d keyDigest) getRoutingHash() uint64 { return binary.BigEndian.Uint64(d[:8]) }

// GenerateIdempotencyKey returns a random key for customerID that routes only to healthy shards, or
// sharding.ErrUnavailable. It stores nothing.
func (s *Store) GenerateIdempotencyKey(customerID string) (string, error) {
	if err := s.cluster.CheckReady(); err != nil {
		return "", err
	}
	today := s.getBusinessDate()
	for range 100 * len(s.writers) {
		key := rand.Text()
		targetShard, previousShard, err := s.cluster.RouteKey(computeKeyDigest(customerID, key).getRoutingHash(), today)
		if err == nil && targetShard.Err() == nil && (previousShard == nil || previousShard.Err() == nil) {
			return key, nil
		}
	}
	return "", fmt.Errorf("generate an idempotency key: no healthy shard: %w", sharding.ErrUnavailable)
}

// purgePageSize is the most keys that one call of PurgeKeys examines.
const purgePageSize = 100

// PurgeKeys examines one page of keys after cursor, and deletes those of orders dated earlier than before.
// It returns the next cursor, or nil after the last page. The table holds at most three days, so this scan is
// cheaper than an index on age.
func (s *Store) PurgeKeys(
	ctx context.Context, shard *sharding.Shard, before ordernum.Date, cursor []byte,
) (nextCursor []byte, err error) {
	var expiredDigests []any
	var rowCount int
	firstKeptNumber := int64(ordernum.New(before, 0))
	reads := shardsql.NewBatch("SELECT digest, number FROM idempotency_keys WHERE digest > ? ORDER BY digest LIMIT ?",
		append([]byte{}, cursor...), purgePageSize)
	reads.ScanRows(func(row *sql.Rows) error {
		var number int64
		err := row.Scan(&nextCursor, &number)
		rowCount++
		if number < firstKeptNumber {
			expiredDigests = append(expiredDigests, nextCursor)
		}
		return err
	})
	err = shardsql.Query(ctx, shard, reads)
	if err == nil && len(expiredDigests) > 0 {
		statement := "DELETE k FROM idempotency_keys k FORCE INDEX (PRIMARY) WHERE digest IN " +
			shardsql.Placeholders(len(expiredDigests)) + " AND number < ?"
		err = shardsql.Exec(ctx, shard, shardsql.NewBatch(statement, append(expiredDigests, firstKeptNumber)...))
	}
	if rowCount < purgePageSize {
		nextCursor = nil
	}
	if err != nil {
		return nextCursor, fmt.Errorf("purge idempotency keys: %w", err)
	}
	return nextCursor, nil
}

// keyRow is a row of idempotency_keys, without its digest.
type keyRow struct {
	fingerprint [16]byte
	number      order.Number
}

// readKeys returns the rows of shard that have one of digests.
func readKeys(ctx context.Context, shard *sharding.Shard, digests ...keyDigest) (map[keyDigest]*keyRow, error) {
	args := make([]any, len(digests))
	for i := range digests {
		args[i] = digests[i][:]
	}
	keys := map[keyDigest]*keyRow{}
	const statement = "SELECT digest, fingerprint, number FROM idempotency_keys WHERE digest IN "
	reads := shardsql.NewBatch(statement+shardsql.Placeholders(len(args)), args...)
	reads.ScanRows(func(row *sql.Rows) error {
		var digest, fingerprint []byte
		var number order.Number
		if err := row.Scan(&digest, &fingerprint, &number); err != nil {
			return err
		}
		keys[keyDigest(digest)] = &keyRow{[16]byte(fingerprint), number}
		return nil
	})
	return keys, shardsql.Query(ctx, shard, reads)
}

// findOrderByKey returns the order of a stored idempotency key, order.ErrNotFound or order.ErrKeyReused.
func (s *Store) findOrderByKey(
	ctx context.Context, digest keyDigest, fingerprint [16]byte, allocation sharding.Allocation,
) (*order.Order, error) {
	targetShard, err := s.cluster.LocateShard(allocation.Number)
	if err != nil {
		return nil, err
	}
	for _, shard := range lo.Compact([]*sharding.Shard{allocation.PreviousShard, targetShard}) {
		keys, err := readKeys(ctx, shard, digest)
		switch key := keys[digest]; {
		case err != nil:
			return nil, err
		case key == nil:
		case key.fingerprint != fingerprint:
			return nil, order.ErrKeyReused
		default:
			return s.Get(ctx, key.number)
		}
	}
	return nil, order.ErrNotFound
}
