package sharding

import (
	"database/sql"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/singleflight"

	"github.com/jumun/jumun/internal/mysqlerr"
)

// Shard is one MySQL database.
type Shard struct {
	Index int
	// DB serves requests. Its sessions are READ COMMITTED, strict and in UTC, and accept multiple statements. The lock
	// timeout is 3 seconds and the I/O timeout is 5.
	DB *sql.DB
	// MaintenanceDB is like DB, with few connections and long timeouts, for an operator's queries.
	MaintenanceDB *sql.DB

	cluster *Cluster

	probeDB       *sql.DB
	probeMutex    sync.Mutex
	health        atomic.Pointer[health]
	probeRequests chan struct{}
	// heartbeatSlot is this process's row of shard_heartbeats.
	heartbeatSlot int
	// hasSpaceError is set from an out-of-space error until the space probe succeeds.
	hasSpaceError atomic.Bool
	// successCount counts the successful requests passed to ReportResult.
	successCount atomic.Uint64

	blocks     blockCache
	leaseGroup singleflight.Group
}

func newShard(cluster *Cluster, index int, config *mysql.Config) (*Shard, error) {
	s := &Shard{Index: index, cluster: cluster, probeRequests: make(chan struct{}, 1)}
	s.heartbeatSlot = rand.IntN(heartbeatSlotCount) //nolint:gosec // The slot only spreads row locks.
	s.health.Store(&health{err: unavailableErrorf("shard %d has not been probed", index)})
	var errs [3]error
	s.DB, errs[0] = openPool(config, requestPoolConfig)
	s.MaintenanceDB, errs[1] = openPool(config, maintenancePoolConfig)
	s.probeDB, errs[2] = openPool(config, probePoolConfig)
	return s, errors.Join(errs[:]...)
}

func (s *Shard) close() {
	if err := errors.Join(s.DB.Close(), s.MaintenanceDB.Close(), s.probeDB.Close()); err != nil {
		slog.Debug("closing a shard's connections", "shard", s.Index, "error", err)
	}
}

// Err returns nil if the last probe succeeded, and otherwise an error that wraps ErrUnavailable. It does no I/O.
func (s *Shard) Err() error { return s.health.Load().err }

// IsInUse reports whether an active layout, of any date, includes the shard. It is true while the layouts are unknown,
// so that callers do not mistake an outage for an empty cluster.
func (s *Shard) IsInUse() bool {
	count := s.cluster.layouts.Load().countShardsInUse()
	return count == 0 || s.Index < count
}

// ReportResult takes the result of a request on DB. It requests a probe after a connection error or an
// out-of-space error. A success shows that a server with a slow probe is only busy.
func (s *Shard) ReportResult(err error) {
	if err == nil {
		s.successCount.Add(1)
		return
	}
	if !mysqlerr.IsServerError(err) || s.recordSpaceError(err) {
		s.RequestProbe()
	}
}

// RequestProbe schedules an immediate probe, and does not wait for it.
func (s *Shard) RequestProbe() {
	select {
	case s.probeRequests <- struct{}{}:
	default:
	}
}
