package notification

import (
	"context"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/webhook"
)

const firstNumber order.Number = 20270104_000000000

var errRejected = &provider.RejectionError{Code: "http_400"}

// fixture is a Notifier with its receiver and its store in memory. It runs on the fake clock of synctest.
type fixture struct {
	*Notifier
	// getError returns the error of any batch that holds the notification.
	getError func(webhook.Notification) error
	// changedOrders holds the orders that have changed since their jobs were loaded.
	changedOrders map[order.Number]*order.Order
	refreshErr    error

	mu           sync.Mutex
	requestCount int
	acceptedIDs  []string
}

func runWithFixture(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{getError: func(webhook.Notification) error { return nil }}
		f.Notifier = NewNotifier(f, f, config.Clock{Zone: time.UTC}, order.Policy{AcceptanceTimeout: time.Hour})
		test(t, f)
	})
}

func (f *fixture) Send(_ context.Context, notifications []webhook.Notification) error {
	var err error
	ids := make([]string, len(notifications))
	for i, notification := range notifications {
		ids[i] = notification.ID
		if err == nil {
			err = f.getError(notification)
		}
	}
	time.Sleep(time.Millisecond)
	if err == context.DeadlineExceeded { //nolint:errorlint // getError does not wrap it.
		time.Sleep(5 * time.Second)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requestCount++
	if err == nil {
		f.acceptedIDs = append(f.acceptedIDs, ids...)
	}
	return err
}

func (f *fixture) RefreshJobs(_ context.Context, jobs []*orderstore.Job) {
	for _, job := range jobs {
		job.LoadedAt, job.LoadErr = time.Now(), f.refreshErr
		if changed := f.changedOrders[job.Number]; changed != nil {
			job.Order = changed
		}
	}
}

func (f *fixture) Update(context.Context, order.Number, orderstore.UpdateFunc) (*order.Order, error) {
	return nil, io.ErrClosedPipe
}

// failJobs makes every batch that holds a notification of one of the jobs fail with err.
func (f *fixture) failJobs(err error, jobs ...orderstore.Job) {
	f.getError = func(n webhook.Notification) error {
		if slices.ContainsFunc(jobs, func(job orderstore.Job) bool { return job.Number.String() == n.OrderNumber }) {
			return err
		}
		return nil
	}
}

func newPlacedJobs(count int) []orderstore.Job {
	jobs := make([]orderstore.Job, count)
	for i := range jobs {
		jobs[i] = newJob(firstNumber+order.Number(i), order.EventPlaced)
	}
	return jobs
}

func TestNotifier_TreatsRejectionOfAllMessagesAsOutage(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		jobs := newPlacedJobs(200)
		f.failJobs(errRejected, jobs...)
		const attemptCount = 5
		for range attemptCount {
			for _, err := range f.Handle(t.Context(), jobs) {
				require.Error(t, err)
				require.False(t, outbox.IsPermanent(err) || outbox.IsEntryError(err))
			}
		}
		require.LessOrEqual(t, f.requestCount, attemptCount*(1+maxProbeCount))

		f.failJobs(nil)
		require.Equal(t, make([]error, len(jobs)), f.Handle(t.Context(), jobs))
		require.Len(t, f.acceptedIDs, len(jobs))
	})
}

func TestNotifier_ParksSingleRejectionOnlyAfterAnotherAcceptance(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		jobs := newPlacedJobs(3)
		f.failJobs(errRejected, jobs[1])
		require.NoError(t, f.Handle(t.Context(), jobs[:1])[0])
		for range 3 {
			err := f.Handle(t.Context(), jobs[1:2])[0]
			require.Error(t, err)
			require.False(t, outbox.IsPermanent(err))
		}
		time.Sleep(time.Second)
		require.NoError(t, f.Handle(t.Context(), jobs[2:])[0])
		require.True(t, outbox.IsPermanent(f.Handle(t.Context(), jobs[1:2])[0]))
	})
}

func TestNotifier_ParksNothingWhenRejectionOutageFollowsOtherFailures(t *testing.T) {
	t.Parallel()
	for name, firstErr := range map[string]error{
		"Timeout":     context.DeadlineExceeded,
		"ServerError": &provider.ResponseError{StatusCode: 500, Class: provider.OutcomeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				jobs := newPlacedJobs(200)
				// The receiver fails the batch, accepts its second probe, and fails every other request.
				callCount := 0
				f.getError = func(webhook.Notification) error {
					f.mu.Lock()
					defer f.mu.Unlock()
					if callCount++; callCount == 3 {
						return nil
					}
					return firstErr
				}
				f.Handle(t.Context(), jobs)
				require.Len(t, f.acceptedIDs, 1)

				f.failJobs(errRejected, jobs...)
				parkedCount := 0
				for range 3 {
					for _, err := range f.Handle(t.Context(), jobs) {
						if outbox.IsPermanent(err) {
							parkedCount++
						}
					}
				}
				require.Zero(t, parkedCount)
			})
		})
	}
}

func TestNotifier_IsolatesBadMessage(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		err             error
		isParked        bool
		maxRequestCount int
	}{
		"Rejection":   {errRejected, true, 40},
		"ServerError": {&provider.ResponseError{StatusCode: 500, Class: provider.OutcomeUnknown}, false, 40},
		"Timeout":     {context.DeadlineExceeded, false, 201},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				jobs := newPlacedJobs(200)
				f.failJobs(testCase.err, jobs[37])
				for i, err := range f.Handle(t.Context(), jobs) {
					require.Equal(t, i == 37, err != nil)
					require.Equal(t, i == 37, outbox.IsEntryError(err))
				}
				require.Len(t, f.acceptedIDs, len(jobs)-1)
				require.LessOrEqual(t, f.requestCount, testCase.maxRequestCount)

				f.requestCount = 0
				require.Equal(t, testCase.isParked, outbox.IsPermanent(f.Handle(t.Context(), jobs)[37]))
				require.Equal(t, 2, f.requestCount, "a suspect is retried in its own request")
			})
		})
	}
}

func TestNotifier_DeliversToShopWhenCustomerMessageIsRejected(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.getError = func(n webhook.Notification) error {
			if n.To == webhook.ToCustomer {
				return errRejected
			}
			return nil
		}
		job := newJob(firstNumber, order.EventPlaced, order.EventCancelled)
		require.Error(t, f.Handle(t.Context(), []orderstore.Job{job})[0])
		require.Equal(t, []string{job.GetID() + ":shop"}, f.acceptedIDs)
	})
}

func TestNotifier_RefreshesOrderOfDelayedJob(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		jobs := newPlacedJobs(2)
		cancelled := newJob(jobs[0].Number, order.EventPlaced, order.EventCancelled).Order
		f.changedOrders = map[order.Number]*order.Order{cancelled.Number: cancelled}
		time.Sleep(2 * maxOrderAge)

		f.refreshErr = io.EOF
		require.ErrorIs(t, f.Handle(t.Context(), jobs)[0], io.EOF)
		require.Zero(t, f.requestCount)

		f.refreshErr = nil
		require.Equal(t, []error{nil, nil}, f.Handle(t.Context(), jobs))
		require.Equal(t, []string{jobs[1].GetID() + ":shop"}, f.acceptedIDs)
	})
}

func TestNotifier_RetriesWhenLateDeliveryIsNotRecorded(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		jobs := newPlacedJobs(1)
		time.Sleep(59 * time.Minute)
		require.ErrorIs(t, f.Handle(t.Context(), jobs)[0], io.ErrClosedPipe)
	})
}

func TestNotifier_PassesPanicOfTaskToCaller(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		// The batch is rejected, so the next requests are probes in goroutines of their own.
		f.getError = func(webhook.Notification) error {
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.requestCount > 0 {
				panic("bug in the sender")
			}
			return errRejected
		}
		require.PanicsWithError(t, "panic: bug in the sender", func() { f.Handle(t.Context(), newPlacedJobs(20)) })
	})
}
