// Package orderstore is the repository of orders and idempotency keys on the MySQL shards.
//
// Concurrent writes to one shard share a transaction (group commit), which also inserts their outbox entries.
// No write returns before its commit.
package orderstore

import (
	"context"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// Config configures a Store.
type Config struct {
	Policy order.Policy
	// Now returns the business time, and Zone defines its dates.
	Now  func() time.Time
	Zone *time.Location
	// HasTopic enables outbox entries for the topic handler.
	HasTopic bool
	// RepublishDelay is the time after which a new outbox entry is due.
	RepublishDelay time.Duration
	// BatchLimit is the most writes that may share a transaction.
	BatchLimit int
	// PublishEvent is called for each new event after its commit, and must not block. If it is nil or drops
	// an event, the re-publisher sends that event.
	PublishEvent func(order.EventRef)
}

// Store creates, updates and loads orders. It is safe for concurrent use.
type Store struct {
	cluster *sharding.Cluster
	config  Config
	// writers is indexed by shard.
	writers   []*shardWriter
	admission admissionController
}

// New starts a Store. Close it before cluster.
func New(ctx context.Context, cluster *sharding.Cluster, config Config) *Store {
	s := &Store{cluster: cluster, config: config}
	for _, shard := range cluster.ListShards() {
		s.writers = append(s.writers, startShardWriter(context.WithoutCancel(ctx), s, shard))
	}
	return s
}

// Close finishes the queued writes and stops the workers.
func (s *Store) Close() {
	for _, writer := range s.writers {
		writer.close()
	}
}

// getBusinessDate returns the current date in the configured zone.
func (s *Store) getBusinessDate() ordernum.Date {
	return ordernum.GetDate(s.config.Now(), s.config.Zone)
}
