package orderstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

// Job is an outbox entry that its handler should process now, with its order.
type Job struct {
	outbox.Entry
	// Order is at least as new as the event. It is shared, and must not be changed.
	Order *order.Order
	// LoadErr is set if the order is corrupt, is missing, has an unsupported schema or could not be read.
	LoadErr error
	// WasParked means that the entry was parked, and an operator has retried it.
	WasParked bool
	// LoadedAt is a time at which Order was the current version.
	LoadedAt time.Time
	// IsLarge means that the order is large. Order is then nil until LoadLargeJob loads it.
	IsLarge bool
}

// GetSizeBytes implements batch.Sizer. It is zero for a large order, which is not loaded while its job is queued.
func (j Job) GetSizeBytes() int {
	if j.IsLarge || j.Order == nil {
		return 0
	}
	return j.Order.EstimateBytes()
}

// setOrder sets Order from orders, or sets LoadErr if the order cannot be loaded or lacks the job's version.
func (j *Job) setOrder(orders rowsByOrder) {
	j.Order, j.LoadErr = orders.getOrder(j.Number)
	if j.LoadErr == nil && (j.Version < 1 || j.Version > j.Order.Version) {
		j.Order, j.LoadErr = nil, fmt.Errorf("%w: it has no version %d", order.ErrCorrupt, j.Version)
	}
}

// LoadJobs returns a job for each entry of events that is in outbox.StateSent on shard. A duplicate message
// therefore yields no job for an entry that is done, waiting or parked. It does not load large orders.
func (s *Store) LoadJobs(ctx context.Context, shard *sharding.Shard, events []order.EventRef) ([]Job, error) {
	return s.loadJobs(ctx, shard, events, computeEventLimit(len(events)))
}

// LoadLargeJob returns job with its Order or LoadErr set. isPending is false after an error, and if the entry has
// left outbox.StateSent since LoadJobs returned it.
func (s *Store) LoadLargeJob(ctx context.Context, job Job) (loadedJob Job, isPending bool, err error) {
	shard, err := s.cluster.LocateShard(job.Number)
	if err != nil {
		return Job{}, false, err
	}
	jobs, err := s.loadJobs(ctx, shard, []order.EventRef{job.EventRef}, 0)
	for _, current := range jobs {
		if current.Handler == job.Handler {
			current.IsLarge = true
			return current, true, nil
		}
	}
	return Job{}, false, err
}

// loadJobs reads the sent entries of events and then their orders. eventLimit is that of orderLoader.
func (s *Store) loadJobs(
	ctx context.Context, shard *sharding.Shard, events []order.EventRef, eventLimit int,
) ([]Job, error) {
	numbers := make([]order.Number, len(events))
	isRequested := make(map[order.EventRef]bool, len(events))
	for i, event := range events {
		numbers[i] = event.Number
		isRequested[event] = true
	}
	loader := orderLoader{where: shardsql.MatchNumberRanges(s.cluster, numbers), eventLimit: eventLimit}
	loadedAt := time.Now()
	jobs := make([]Job, 0, 2*len(events))

	var reads shardsql.StatementBatch
	outbox.AddSelectSent(&reads, loader.where, func(entry outbox.Entry, wasParked bool) {
		if isRequested[entry.EventRef] {
			jobs = append(jobs, Job{Entry: entry, WasParked: wasParked, LoadedAt: loadedAt})
		}
	})
	loader.addQueries(&reads)
	if err := loader.loadFromShard(ctx, shard, &reads); err != nil {
		return nil, fmt.Errorf("load jobs: %w", err)
	}
	for i := range jobs {
		job := &jobs[i]
		job.IsLarge = loader.orders.isSkipped(job.Number)
		if !job.IsLarge {
			job.setOrder(loader.orders)
		}
	}
	return jobs, nil
}

// RefreshJobs brings the Order and LoadedAt of each job up to date, and loads only the orders that have changed.
// It sets LoadErr on a job whose order cannot be read, and leaves that job's Order as it was.
func (s *Store) RefreshJobs(ctx context.Context, jobs []*Job) {
	jobsByShard := map[*sharding.Shard][]*Job{}
	for _, job := range jobs {
		shard, err := s.cluster.LocateShard(job.Number)
		job.LoadErr = err
		if err == nil {
			jobsByShard[shard] = append(jobsByShard[shard], job)
		}
	}
	for shard, shardJobs := range jobsByShard {
		if err := refreshShardJobs(ctx, shard, shardJobs); err != nil {
			for _, job := range shardJobs {
				job.LoadErr = err
			}
		}
	}
}

func refreshShardJobs(ctx context.Context, shard *sharding.Shard, jobs []*Job) error {
	loadedAt := time.Now()
	versions, err := selectVersions(ctx, shard, listJobNumbers(jobs))
	if err != nil {
		return err
	}
	var staleJobs []*Job
	for _, job := range jobs {
		job.LoadedAt = loadedAt
		if versions[job.Number] != job.Order.Version {
			staleJobs = append(staleJobs, job)
		}
	}
	if len(staleJobs) == 0 {
		return nil
	}

	orders, err := loadOrders(ctx, shard, listJobNumbers(staleJobs), 0)
	if err != nil {
		return err
	}
	for _, job := range staleJobs {
		current, err := orders.getOrder(job.Number)
		job.LoadErr = err
		if err == nil {
			job.Order = current
		}
	}
	return nil
}

// selectVersions returns the stored version of each order of numbers.
func selectVersions(ctx context.Context, shard *sharding.Shard, numbers []order.Number) (map[order.Number]int, error) {
	versions := make(map[order.Number]int, len(numbers))
	reads := shardsql.NewBatch("SELECT number, version FROM orders WHERE " + shardsql.MatchNumbers(numbers))
	reads.ScanRows(func(row *sql.Rows) error {
		var number order.Number
		var version int
		err := row.Scan((*int64)(&number), &version)
		versions[number] = version
		return err
	})
	if err := shardsql.Query(ctx, shard, reads); err != nil {
		return nil, fmt.Errorf("read order versions: %w", err)
	}
	return versions, nil
}

func listJobNumbers(jobs []*Job) []order.Number {
	return mapSlice(jobs, func(job *Job) order.Number { return job.Number })
}
