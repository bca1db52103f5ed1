package maintenance

import (
	"context"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

const (
	counterRetentionDays = 7
	// purgeDelay is the time between two pages, which allows about 150 million keys a day.
	// A shorter delay raises the latency of order creation.
	purgeDelay = 50 * time.Millisecond
)

// KeyPurger deletes expired idempotency keys, one page at a time. It returns a nil cursor after the last page.
type KeyPurger interface {
	PurgeKeys(ctx context.Context, shard *sharding.Shard, before ordernum.Date, cursor []byte) (next []byte, err error)
}

// KeyCleanerConfig configures a KeyCleaner.
type KeyCleanerConfig struct {
	Store   KeyPurger
	Cluster *sharding.Cluster
	Clock   config.Clock
	// Interval is the time between two checks for a new business date.
	Interval time.Duration
}

// KeyCleaner deletes expired idempotency keys and old sequence counters, once for each business date.
// It keeps the keys of the previous date, so a key lasts from 24 to 48 hours.
type KeyCleaner struct {
	config KeyCleanerConfig
	// scans is indexed by shard.
	scans []keyScan
}

// keyScan is the progress of a KeyCleaner on one shard.
type keyScan struct {
	date   ordernum.Date
	cursor []byte
	isDone bool
}

// NewKeyCleaner returns a KeyCleaner, which does nothing until Run.
func NewKeyCleaner(config KeyCleanerConfig) *KeyCleaner {
	return &KeyCleaner{config: config, scans: make([]keyScan, len(config.Cluster.ListShards()))}
}

// Run cleans the shards in use until ctx ends.
func (c *KeyCleaner) Run(ctx context.Context) {
	repeatOnShards(ctx, c.config.Cluster, "housekeeping", c.config.Interval, c.runOnce)
}

// runOnce purges one page of the keys of shard, and its old counters after the last page.
func (c *KeyCleaner) runOnce(ctx context.Context, shard *sharding.Shard) (hasMore bool, err error) {
	scan := &c.scans[shard.Index]
	today := ordernum.GetDate(c.config.Clock.Now(), c.config.Clock.Zone)
	if today != scan.date {
		// The cursor is kept, or a scan that takes longer than a day would never reach the last keys.
		scan.date, scan.isDone = today, false
	}
	if scan.isDone {
		return false, nil
	}
	nextCursor, err := c.config.Store.PurgeKeys(ctx, shard, today.AddDays(-1), scan.cursor)
	if err != nil {
		return false, fmt.Errorf("purge idempotency keys: %w", err)
	}
	scan.cursor = nextCursor
	if nextCursor != nil {
		return process.Sleep(ctx, purgeDelay), nil
	}
	if err := shard.PurgeCounters(ctx, today.AddDays(-counterRetentionDays)); err != nil {
		return false, fmt.Errorf("purge counters: %w", err)
	}
	scan.isDone = true
	return false, nil
}
