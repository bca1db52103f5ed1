package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

const (
	// maxQueuedResults is the capacity of each result queue of a shard.
	maxQueuedResults  = 32 * 1024
	resultInterval    = 100 * time.Millisecond
	checkpointTimeout = 5 * time.Second
)

var resultErrorLogger = process.NewRateLimitedLogger("results were not recorded, so their events will be sent again")

// Result is the result of one attempt to handle an entry.
type Result struct {
	Entry
	// Err is nil after a success, which deletes the entry. An error from Permanent parks the entry, and any other
	// error schedules a retry.
	Err error
}

// CheckpointFunc advances a shard's checkpoint to cover the documents of numbers, which have been written.
type CheckpointFunc func(ctx context.Context, shard *sharding.Shard, numbers []order.Number) error

// RecordResult queues result to be stored, and never blocks. If it cannot be stored, the error is logged and the
// entry becomes due after the republish delay.
func (o *Outbox) RecordResult(result Result) {
	shard, err := o.cluster.LocateShard(result.Number)
	if err == nil && !o.resultWriters[shard.Index].selectQueue(result).Offer(result) {
		err = order.ErrOverloaded
	}
	resultErrorLogger.LogError(err)
}

// RequireCheckpoints makes RecordResult delete a read model entry only after advance has succeeded for its order.
// If advance fails, the entry becomes due again. Call it once, before the first RecordResult.
func (o *Outbox) RequireCheckpoints(ctx context.Context, advance CheckpointFunc) {
	ctx = context.WithoutCancel(ctx)
	config := batch.Config{
		Capacity: maxQueuedResults, MaxBatchSize: maxQueuedResults, WorkerCount: 1, MinInterval: resultInterval,
	}
	for _, writer := range o.resultWriters {
		writer.projections = batch.Start(config, func(results []Result) {
			resultErrorLogger.LogError(writer.checkpointProjections(ctx, results, advance))
		})
	}
}

// resultWriter stores the results of one shard in batches.
type resultWriter struct {
	outbox  *Outbox
	shard   *sharding.Shard
	results *batch.Batcher[Result]
	// projections holds read model results until a checkpoint covers them, so that MongoDB delays no other
	// handler's results. It is nil without RequireCheckpoints.
	projections *batch.Batcher[Result]
}

func startResultWriter(ctx context.Context, outbox *Outbox, shard *sharding.Shard) *resultWriter {
	w := &resultWriter{outbox: outbox, shard: shard}
	config := batch.Config{
		Capacity: maxQueuedResults, MaxBatchSize: outbox.config.BatchLimit, WorkerCount: 1, MinInterval: resultInterval,
	}
	w.results = batch.Start(config, func(results []Result) { resultErrorLogger.LogError(w.writeResults(ctx, results)) })
	return w
}

func (w *resultWriter) close() {
	if w.projections != nil {
		w.projections.Close()
	}
	w.results.Close()
}

func (w *resultWriter) selectQueue(result Result) *batch.Batcher[Result] {
	if w.projections != nil && result.Handler == ReadModel && result.Err == nil {
		return w.projections
	}
	return w.results
}

// checkpointProjections calls advance for the orders of results, and then queues results to be stored.
func (w *resultWriter) checkpointProjections(ctx context.Context, results []Result, advance CheckpointFunc) error {
	numbers := make([]order.Number, len(results))
	for i, result := range results {
		numbers[i] = result.Number
	}
	ctx, cancel := context.WithTimeout(ctx, checkpointTimeout)
	defer cancel()
	if err := advance(ctx, w.shard, numbers); err != nil {
		return fmt.Errorf("advance the checkpoint: %w", err)
	}
	for _, result := range results {
		if !w.results.Offer(result) {
			return order.ErrOverloaded
		}
	}
	return nil
}

// writeResults stores results in one round trip, with one statement for each distinct transition.
func (w *resultWriter) writeResults(ctx context.Context, results []Result) error {
	groups := map[transition][]Entry{}
	for _, result := range results {
		key := newTransition(result.Err)
		groups[key] = append(groups[key], result.Entry)
	}
	var writes shardsql.StatementBatch
	for transition, entries := range groups {
		where, args := w.outbox.matchEntries(entries)
		if transition.isSuccess {
			writes.Add("DELETE o FROM outbox o FORCE INDEX (PRIMARY) WHERE "+where, args...)
			continue
		}
		assignments := "due_at = NULL, was_parked = TRUE"
		if !transition.isPermanent {
			delay := w.outbox.config.RetryPolicy.buildDelaySQL(transition.minDelay)
			assignments = "due_at = NOW(3) + INTERVAL " + delay + " MICROSECOND"
		}
		writes.Add("UPDATE outbox FORCE INDEX (PRIMARY) SET "+assignments+
			", attempts = attempts + 1, sent = FALSE, last_error = ? WHERE NOT ("+isParkedSQL+") AND "+where,
			append([]any{transition.errorMessage}, args...)...)
	}
	return shardsql.Exec(ctx, w.shard, &writes)
}

// transition is the effect of a result on its entry.
type transition struct {
	isSuccess, isPermanent bool
	errorMessage           string
	minDelay               time.Duration
}

// delayedError is an error that sets a minimum delay before the retry, as a Retry-After header does.
type delayedError interface {
	error
	GetRetryDelay() time.Duration
}

func newTransition(err error) transition {
	if err == nil {
		return transition{isSuccess: true}
	}
	// The column last_error holds 250 characters.
	message := fmt.Sprintf("%.250s", strings.ToValidUTF8(err.Error(), "?"))
	t := transition{isPermanent: IsPermanent(err), errorMessage: message}
	if delayed, isDelayed := errors.AsType[delayedError](err); isDelayed {
		t.minDelay = delayed.GetRetryDelay()
	}
	return t
}
