package dispatcher

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"
)

func TestWorkerPool_PanicFailsOnlyItsEntry(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	var jobs []orderstore.Job
	for range 9 {
		o, err := f.Create()
		require.NoError(t, err)
		event := order.EventRef{Number: o.Number, Version: 1, Type: o.History[0].Type}
		jobs = append(jobs, orderstore.Job{Entry: outbox.Entry{EventRef: event, Handler: outbox.ReadModel}, Order: o})
	}
	panicNumber := jobs[4].Number
	handle := func(_ context.Context, jobs []orderstore.Job) []error {
		for _, job := range jobs {
			if job.Number == panicNumber {
				panic("bug in the handler")
			}
		}
		return nil
	}
	batchConfig := batch.Config{Capacity: 100, MaxBatchSize: 100, WorkerCount: 1}
	handler := Handler{Name: outbox.ReadModel, Pool: batchConfig, Handle: handle}
	pool := startWorkerPool(t.Context(), handler, Config{Outbox: f.Outbox, BatchLimit: batchConfig.MaxBatchSize})
	defer pool.close()

	pool.runJobs(t.Context(), jobs)
	require.False(t, pool.outageDetector.isFailing())
	polltest.WaitUntil(t, "only the panicking entry to be pending", func() bool {
		var pending []outbox.Record
		for _, entry := range f.ListOutboxRecords() {
			if entry.Handler == outbox.ReadModel {
				pending = append(pending, entry)
			}
		}
		return len(pending) == 1 && pending[0].Number == panicNumber &&
			pending[0].LastError == "panic: bug in the handler"
	})
}
