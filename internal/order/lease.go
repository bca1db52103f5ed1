package order

import (
	"errors"
	"fmt"
	"time"
)

// keyRotationDelay is the time between an idempotency key's error and the first attempt under the next key.
// It lets a request that failed midway at the provider become visible to the next look-up.
const keyRotationDelay = 5 * time.Second

// Errors of AcquireLease.
var (
	ErrNoPendingWork = errors.New("the order needs no request to this provider")
	ErrLeased        = errors.New("the provider request is leased by another worker")
)

// Errors of an attempt that change how ReleaseLease stores the request.
var (
	// ErrKeyRetired means that the idempotency key replays an error, and a look-up shows that it had no effect.
	ErrKeyRetired = errors.New("the next attempt uses a new idempotency key")
	// ErrChargeConflict means that the payment is charged, and another order has a pending confirmation of it.
	ErrChargeConflict = errors.New("another order is confirming the same payment")
)

// LeaseOptions are the parameters of AcquireLease.
type LeaseOptions struct {
	// DeploymentID is part of each new key, because deployments can share order numbers and a provider account.
	DeploymentID string
	// Now is the wall-clock time.
	Now      time.Time
	Duration time.Duration
}

// AcquireLease leases the pending request to provider, or records and leases the next one. It returns
// ErrNoPendingWork or ErrLeased if there is none to send. A lease only avoids duplicate work: concurrent attempts
// must be safe.
func (o *Order) AcquireLease(provider Provider, policy Policy, options LeaseOptions) (ProviderRequest, error) {
	request, found := o.findNextRequest(provider, policy)
	if !found {
		return ProviderRequest{}, ErrNoPendingWork
	}
	if request.LeasedUntil.After(options.Now) {
		return ProviderRequest{}, ErrLeased
	}
	isRetry := o.removePendingRequest(request)
	if !isRetry {
		request.Key = fmt.Sprintf("%s-%s-%s-%d", options.DeploymentID, o.Number, request.Kind, o.Version)
		request.RecordedAt = options.Now
	}
	request.LeasedUntil = options.Now.Add(options.Duration)
	o.PendingRequests = append(o.PendingRequests, request)
	request.IsRetry = isRetry
	return request, nil
}

// RenewLease extends the lease of request. It does nothing if request is no longer pending.
func (o *Order) RenewLease(request ProviderRequest, until time.Time) {
	o.updatePendingRequest(request, func(stored *ProviderRequest) { stored.LeasedUntil = until })
}

// ReleaseLease ends an attempt that failed with cause and left the outcome unknown. now is the wall-clock time.
func (o *Order) ReleaseLease(request ProviderRequest, cause error, now time.Time) {
	o.updatePendingRequest(request, func(stored *ProviderRequest) {
		stored.LeasedUntil = time.Time{}
		stored.HasConflict = stored.HasConflict || errors.Is(cause, ErrChargeConflict)
		if errors.Is(cause, ErrKeyRetired) {
			stored.RetiredKeyCount = max(stored.RetiredKeyCount, request.RetiredKeyCount+1)
			stored.LeasedUntil = now.Add(keyRotationDelay)
		}
	})
}

// updatePendingRequest applies update to the stored copy of request, if it is still pending.
func (o *Order) updatePendingRequest(request ProviderRequest, update func(stored *ProviderRequest)) {
	stored, found := o.FindPendingRequest(request.GetProvider())
	if !found || stored.Key != request.Key {
		return
	}
	update(&stored)
	o.removePendingRequest(stored)
	o.PendingRequests = append(o.PendingRequests, stored)
}
