// Package saga sends an order's requests to one provider, so that each takes effect once.
//
// A request is committed before it is sent, and its result afterwards. A worker that finds a pending request after
// a crash or a timeout sends it again. The provider's idempotency key, or a look-up, prevents a second effect.
package saga

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/sharding"
)

// Provider adapts an external system for payments, benefits or receipts.
type Provider interface {
	// Send returns the final result of request, or an error if its outcome is unknown.
	Send(ctx context.Context, o *order.Order, request order.ProviderRequest) (order.ProviderResult, error)
	// IsUnavailable reports whether Send would fail without sending anything.
	IsUnavailable() bool
}

// OrderUpdater applies a change to an order under its row lock.
type OrderUpdater interface {
	Update(ctx context.Context, number order.Number, apply orderstore.UpdateFunc) (*order.Order, error)
}

// Config configures a Driver.
type Config struct {
	Store    OrderUpdater
	Cluster  *sharding.Cluster
	Policy   order.Policy
	Provider Provider
	// IsConfigured is false if the provider has no URL. Its outbox entries then stay pending.
	IsConfigured bool
	// LeaseDuration is the time after a worker's crash within which another takes over. A running attempt renews it.
	LeaseDuration time.Duration
}

// Driver is the outbox handler of one provider.
type Driver struct{ config Config }

// NewDriver returns a Driver for config.Provider.
func NewDriver(config Config) *Driver { return &Driver{config: config} }

// Handle sends the requests of each job's order until none is left, and returns one error for each job.
func (d *Driver) Handle(ctx context.Context, jobs []orderstore.Job) []error {
	errs := make([]error, len(jobs))
	for i, job := range jobs {
		errs[i] = d.handleJob(ctx, job)
	}
	return errs
}

// attempt is one sending of a request. Its result is set once the provider has responded.
type attempt struct {
	order   *order.Order
	request order.ProviderRequest
	result  order.ProviderResult
}

func (d *Driver) handleJob(ctx context.Context, job orderstore.Job) error {
	if !job.Order.HasWorkFor(job.Handler.GetProvider(), d.config.Policy) {
		return nil
	}
	// No request is stored during an outage, so an order that is terminated meanwhile is never charged.
	if !d.config.IsConfigured {
		return fmt.Errorf("ORDER_%s_URL is not set", strings.ToUpper(string(job.Handler)))
	}
	if d.config.Provider.IsUnavailable() {
		return provider.ErrCircuitOpen
	}
	var previous *attempt
	for {
		current, err := d.startAttempt(ctx, job, previous)
		if errors.Is(err, order.ErrNoPendingWork) {
			return nil
		}
		if err != nil {
			return err
		}
		current.result, err = d.sendRequest(ctx, current.order, current.request)
		if err != nil {
			return errors.Join(err, d.releaseLease(ctx, current, err))
		}
		previous = current
	}
}

// startAttempt records the result of previous, unless it is nil, and leases the next request in the same
// transaction. It returns order.ErrNoPendingWork if there is none, and a permanent error after a rejection.
func (d *Driver) startAttempt(ctx context.Context, job orderstore.Job, previous *attempt) (*attempt, error) {
	deploymentID, err := d.config.Cluster.GetDeploymentID()
	if err != nil {
		return nil, fmt.Errorf("get the deployment ID: %w", err)
	}
	// Only an operator's retry repeats a rejected request, and only once.
	mayRetryRejection := job.WasParked && previous == nil
	var request order.ProviderRequest
	var leaseErr error // It is kept apart from the update's error, so that the previous result is still committed.
	updatedOrder, err := d.config.Store.Update(ctx, job.Number, func(o *order.Order, now time.Time) error {
		if previous != nil {
			o.RecordResult(previous.request, previous.result, now)
		}
		request, leaseErr = d.acquireLease(o, job.Handler.GetProvider(), deploymentID, mayRetryRejection)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("store the provider request: %w", err)
	}
	if leaseErr != nil {
		return nil, leaseErr
	}
	return &attempt{order: updatedOrder, request: request}, nil
}

func (d *Driver) acquireLease(
	o *order.Order, providerName order.Provider, deploymentID string, mayRetryRejection bool,
) (order.ProviderRequest, error) {
	code := o.GetRejectionCode(providerName)
	if code != "" && !mayRetryRejection && o.HasWorkFor(providerName, d.config.Policy) {
		return order.ProviderRequest{}, outbox.Permanent(fmt.Errorf("the provider rejected the request with %s", code))
	}
	options := order.LeaseOptions{DeploymentID: deploymentID, Now: time.Now(), Duration: d.config.LeaseDuration}
	return o.AcquireLease(providerName, d.config.Policy, options)
}

// sendRequest sends request once, and renews its lease meanwhile.
// It returns a panic as an error, so that the lease is released.
func (d *Driver) sendRequest(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (order.ProviderResult, error) {
	var renewer sync.WaitGroup
	defer renewer.Wait()
	renewalCtx, stopRenewal := context.WithCancel(ctx)
	defer stopRenewal()
	renewer.Go(func() { d.renewLease(renewalCtx, o.Number, request) })

	if request.IsRetry {
		ctx = provider.MarkRetry(ctx)
	}
	var result order.ProviderResult
	err := process.CatchPanic(func() (err error) {
		result, err = d.config.Provider.Send(ctx, o, request)
		return err
	})
	if err != nil && request.IsRetry && !errors.Is(err, provider.ErrCircuitOpen) {
		err = outbox.MarkEntryError(err) // Only first attempts show whether the provider works for other orders.
	}
	return result, err
}

// renewLease extends the lease of request periodically until ctx ends.
func (d *Driver) renewLease(ctx context.Context, number order.Number, request order.ProviderRequest) {
	for process.Sleep(ctx, d.config.LeaseDuration/3) {
		// After a failure the lease may expire, and another worker then repeats the attempt, which is safe.
		_, _ = d.config.Store.Update(ctx, number, func(o *order.Order, _ time.Time) error {
			o.RenewLease(request, time.Now().Add(d.config.LeaseDuration))
			return nil
		})
	}
}

// releaseLease lets another attempt start after one that failed with cause.
func (d *Driver) releaseLease(ctx context.Context, failed *attempt, cause error) error {
	_, err := d.config.Store.Update(ctx, failed.order.Number, func(o *order.Order, _ time.Time) error {
		o.ReleaseLease(failed.request, cause, time.Now())
		return nil
	})
	if err != nil {
		return fmt.Errorf("release the lease: %w", err)
	}
	return nil
}
