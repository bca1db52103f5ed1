package sharding

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/migrations"
)

const (
	probeInterval = time.Second
	probeTimeout  = 1500 * time.Millisecond
	// writeProbeTimeout equals the I/O timeout of requests: a slower commit fails orders too.
	writeProbeTimeout = 5 * time.Second
	// minProbeInterval limits the rate of probes that failed requests trigger.
	minProbeInterval = 100 * time.Millisecond
)

var (
	shardUp = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "jumun_shard_up",
		Help: "Whether a shard in use passed its last probe.",
	}, []string{"shard"})
	shardDurable = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "jumun_shard_durable",
		Help: "Whether a shard's server flushes each commit to disk, as of its last probe.",
	}, []string{"shard"})
)

// health is the result of a probe.
type health struct {
	err error
	// layouts is empty while the shard is down.
	layouts layouts
	// serverUUID identifies the last server that passed a probe.
	serverUUID string
	// isNonDurable is set if the server acknowledges a commit before it is on disk.
	isNonDurable bool
}

// monitorHealth probes the shard every probeInterval and on RequestProbe, and logs state changes, until ctx ends.
func (s *Shard) monitorHealth(ctx context.Context) {
	if err := s.Err(); err != nil {
		s.logDown(err)
	}
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for limiter := rate.NewLimiter(rate.Every(minProbeInterval), 1); limiter.Wait(ctx) == nil; {
		s.exportHealth()
		previous := s.Err()
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-s.probeRequests:
		}
		s.probe(ctx)
		if err := s.Err(); err != nil && isNewFailure(previous, err) {
			s.logDown(err)
		} else if err == nil && previous != nil {
			slog.Info("shard is up", "shard", s.Index)
		}
	}
}

// isNewFailure reports whether err, which follows the probe result previous, has a cause that was not yet logged.
func isNewFailure(previous, err error) bool {
	if previous == nil || isConfigError(err) != isConfigError(previous) {
		return true
	}
	return isConfigError(err) && err.Error() != previous.Error()
}

func (s *Shard) logDown(err error) {
	if s.IsInUse() || !errors.Is(err, errUninitialized) {
		slog.Warn("shard is down", "shard", s.Index, "error", err)
	}
}

// exportHealth sets jumun_shard_up. It omits a spare shard, so that it raises no alert.
func (s *Shard) exportHealth() {
	switch label := strconv.Itoa(s.Index); {
	case !s.IsInUse():
		shardUp.DeleteLabelValues(label)
	case s.Err() != nil:
		shardUp.WithLabelValues(label).Set(0)
	default:
		shardUp.WithLabelValues(label).Set(1)
	}
}

// exportDurability sets jumun_shard_durable, and logs a change to non-durable. Such a shard stays up, so that a changed
// server setting does not stop its orders.
func (s *Shard) exportDurability(previous, current *health) {
	durable := 1.0
	if current.isNonDurable {
		durable = 0
	}
	shardDurable.WithLabelValues(strconv.Itoa(s.Index)).Set(durable)
	if current.isNonDurable && !previous.isNonDurable {
		slog.Warn("a crash can lose acknowledged orders: set innodb_flush_log_at_trx_commit and sync_binlog to 1",
			"shard", s.Index)
	}
}

// probeShards probes shards concurrently, and stores each result in the shard's health.
func probeShards(ctx context.Context, shards []*Shard) {
	err := visitConcurrently(shards, func(shard *Shard) error {
		shard.probe(ctx)
		return nil
	})
	if err != nil {
		slog.Error("a shard probe panicked", "error", err)
	}
}

// probe updates the shard's health and the cluster's layouts. If the state or the server has changed, it discards the
// leased blocks and the idle connections.
func (s *Shard) probe(ctx context.Context) {
	s.probeMutex.Lock()
	defer s.probeMutex.Unlock()
	metadata, err := s.probeReads(ctx)
	if err == nil && s.cluster.config.ProbeWrites {
		err = s.probeWrites(ctx)
	}
	if ctx.Err() != nil {
		return
	}

	previous := s.health.Load()
	current := &health{layouts: metadata.layouts, serverUUID: metadata.serverUUID, isNonDurable: !metadata.isDurable}
	if err != nil {
		current = &health{err: unavailableErrorf("shard %d: %w", s.Index, err), serverUUID: previous.serverUUID}
	} else {
		s.exportDurability(previous, current)
	}
	isReplaced := previous.serverUUID != "" && previous.serverUUID != current.serverUUID
	if isReplaced {
		slog.Warn("the shard has failed over to another server", "shard", s.Index, "server_uuid", current.serverUUID)
	}
	if isReplaced || (previous.err == nil) != (err == nil) {
		s.blocks.discardValues() // If the shard was restored, the next lease raises its counter again.
		closeIdleConnections(s.DB)
		closeIdleConnections(s.MaintenanceDB)
	}
	s.health.Store(current)
	s.cluster.mergeLayouts()
}

// probeReads reads and checks the shard's metadata and settings. It tries twice, because one slow response or broken
// connection is not an outage. The second attempt has a longer timeout if requests succeeded during the first.
func (s *Shard) probeReads(ctx context.Context) (shardMetadata, error) {
	successCount := s.successCount.Load()
	metadata, err := s.readAndCheckMetadata(ctx, probeTimeout)
	if err == nil {
		return metadata, nil
	}
	if s.successCount.Load() > successCount {
		return s.readAndCheckMetadata(ctx, writeProbeTimeout)
	}
	return s.readAndCheckMetadata(ctx, probeTimeout)
}

func (s *Shard) readAndCheckMetadata(ctx context.Context, timeout time.Duration) (shardMetadata, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	metadata, err := readMetadata(ctx, s.probeDB)
	if mysqlerr.IsAccessDenied(err) {
		return metadata, configErrorf("ORDER_SHARDS: shard %d rejects the credentials: %w", s.Index, err)
	}
	if err == nil {
		err = s.checkMetadata(metadata)
	}
	if err == nil {
		err = s.checkSettings(ctx)
	}
	if err != nil {
		closeIdleConnections(s.probeDB) // The address may now resolve to another server.
	}
	return metadata, err
}

// checkMetadata returns an error if the database has the wrong identity, is read-only or has an outdated schema.
func (s *Shard) checkMetadata(metadata shardMetadata) error {
	s.cluster.reference.CompareAndSwap(nil, &metadata)
	if err := metadata.checkIdentity(s.Index, s.cluster.config.Zone, *s.cluster.reference.Load()); err != nil {
		return err
	}
	if metadata.isReadOnly {
		return errReadOnly
	}
	if metadata.schemaVersion < migrations.Latest {
		return configErrorf("shard %d of ORDER_SHARDS has schema version %d, and this build needs %d: "+
			"run `orderctl migrate`", s.Index, metadata.schemaVersion, migrations.Latest)
	}
	return nil
}
