package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
)

const (
	// paymentTimeout is how long an order may stay pending before the driver cancels it as its customer.
	paymentTimeout = 30 * time.Second
	// The interval at which a pending or scheduled order is polled doubles from the minimum to the maximum.
	minStatusPollInterval = 200 * time.Millisecond
	maxStatusPollInterval = 2 * time.Second

	// releaseLead is the default time from release_at to scheduled_for. The driver omits release_at, because an
	// explicit one is rejected if the retries of Place outlast it.
	releaseLead = time.Hour

	prepMinutes        = 20
	delayedPrepMinutes = 35
)

// lifecycleDriver sends the requests of one lifecyclePlan to order-api and records their latencies.
type lifecycleDriver struct {
	client   *client.Client
	recorder *latencyRecorder
	prober   *latencyProber
	// connections is a semaphore that all drivers share. It limits the number of concurrent requests.
	connections chan struct{}
	// isFixedRate is true if the run has a target rate. dueAt is then the scheduled time of the Place request.
	isFixedRate bool
	dueAt       time.Time
	clock       config.Clock
	plan        lifecyclePlan

	// number and version are the latest that order-api acknowledged. number is empty until Place succeeds.
	number  string
	version int
	// preview is the response to PreviewRefund, from that step until the Refund step that follows it.
	preview *orderapi.RefundAmounts
}

// executePlan places the order, waits for its payment if it has one, and executes the planned steps. It retries each
// request until the response is not retryable or ctx ends. A failed payment ends the plan without an error.
func (d *lifecycleDriver) executePlan(ctx context.Context) error {
	releaseAt := time.Now().Add(d.plan.ReleaseDelay)
	isScheduled := d.plan.ReleaseDelay > 0
	if isScheduled {
		d.plan.Details.Fulfillment.ScheduledFor = new(d.clock.Now().Add(d.plan.ReleaseDelay + releaseLead))
	}
	placeStep := lifecycleStep{Operation: Place, Role: order.RoleCheckout, Key: d.plan.Key}
	if _, err := d.executeStep(ctx, placeStep); err != nil {
		return err
	}
	if d.plan.CancelsImmediately {
		return d.cancelPendingOrder(ctx)
	}
	if d.plan.Details.Coupon != nil || slices.ContainsFunc(d.plan.Details.Payments, needsProvider) {
		status, err := d.waitForStatusChange(ctx, api.StatusPending, time.Now().Add(paymentTimeout))
		if err != nil || status == api.StatusFailed {
			return err
		}
		if status == api.StatusPending {
			return d.cancelPendingOrder(ctx)
		}
	}
	for _, step := range d.plan.Steps {
		if isScheduled && step.Role != order.RoleCustomer {
			if err := d.waitForRelease(ctx, releaseAt); err != nil {
				return fmt.Errorf("wait for release: %w", err)
			}
			isScheduled = false
		}
		response, err := d.executeStep(ctx, step)
		if err == nil && step.Operation == Refund && d.preview != nil {
			err, d.preview = checkPreview(*d.preview, response.Refunds), nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// needsProvider reports whether payment keeps a new order pending until a provider has processed it.
func needsProvider(payment api.Payment) bool {
	return payment.PaymentKey != "" || payment.Method == api.PaymentMethodPoints
}

// waitForRelease sleeps until releaseAt, which is on the wall clock, and then polls the order until it is no longer
// scheduled or ctx ends.
func (d *lifecycleDriver) waitForRelease(ctx context.Context, releaseAt time.Time) error {
	process.Sleep(ctx, time.Until(releaseAt))
	_, err := d.waitForStatusChange(ctx, api.StatusScheduled, time.Time{})
	return err
}

// waitForStatusChange polls the order until its status differs from initialStatus, and returns that status.
// It returns initialStatus if deadline passes first. A zero deadline never passes.
func (d *lifecycleDriver) waitForStatusChange(
	ctx context.Context, initialStatus api.Status, deadline time.Time,
) (api.Status, error) {
	interval := minStatusPollInterval
	for process.Sleep(ctx, interval) {
		status, err := d.getStatus(ctx)
		if status != initialStatus || !deadline.IsZero() && time.Now().After(deadline) {
			return status, err
		}
		interval = min(2*interval, maxStatusPollInterval)
	}
	return "", ctx.Err()
}

// cancelPendingOrder cancels the order as its customer. A rejection is not an error if the order has already failed.
func (d *lifecycleDriver) cancelPendingOrder(ctx context.Context) error {
	step := customerCancelStep
	step.RacesWithPayment = true
	_, cancelErr := d.executeStep(ctx, step)
	if !step.isExpectedConflict(cancelErr) {
		return cancelErr
	}
	status, err := d.getStatus(ctx)
	if err != nil || status == api.StatusFailed {
		return err
	}
	return cancelErr
}

func (d *lifecycleDriver) getStatus(ctx context.Context) (api.Status, error) {
	response, err := d.executeStep(ctx, lifecycleStep{Operation: Get, Role: order.RoleCheckout})
	return response.Status, err
}

// executeStep sends the request of step with retries, and stores the acknowledged number and version.
func (d *lifecycleDriver) executeStep(ctx context.Context, step lifecycleStep) (client.Response, error) {
	response, err := client.Retry(ctx, func() (client.Response, error) { return d.measureRequest(ctx, step) })
	if err != nil {
		return response, fmt.Errorf("%s: %w", step.Operation, err)
	}
	d.number = response.Number
	d.version = max(d.version, response.Version)
	return response, nil
}

// measureRequest acquires a connection, sends the request of step once, and records its latency or error.
// The latency includes the wait for a connection only at a fixed rate: at full speed the tool itself causes that wait.
func (d *lifecycleDriver) measureRequest(ctx context.Context, step lifecycleStep) (client.Response, error) {
	startedAt := time.Now()
	d.connections <- struct{}{}
	switch {
	case !d.isFixedRate:
		startedAt = time.Now()
	case step.Operation == Place:
		startedAt = d.dueAt
	}
	response, err := d.sendRequest(ctx, step)
	<-d.connections

	if step.isExpectedConflict(err) {
		d.recorder.recordRequest(step.Operation, startedAt, nil)
	} else {
		d.recorder.recordRequest(step.Operation, startedAt, err)
	}
	if err == nil && step.Operation == Place {
		d.prober.sampleOrder(response.Number, startedAt)
	}
	return response, err
}

// sendRequest sends the request of step once. It decodes the response body only for Get, for
// PreviewRefund, and for a Refund that was previewed.
func (d *lifecycleDriver) sendRequest(ctx context.Context, step lifecycleStep) (response client.Response, err error) {
	session := d.getSession(step.Role)
	if step.Operation != Get && d.preview == nil {
		session = session.HeadersOnly()
	}
	switch step.Operation {
	case Place:
		return session.PlaceOrder(ctx, step.Key, d.plan.Details)
	case Get:
		response.Order, err = session.GetOrder(ctx, d.number)
		return response, err
	case Accept:
		return session.AcceptOrder(ctx, d.number, prepMinutes)
	case Ready:
		return session.MarkReady(ctx, d.number)
	case Dispatch:
		return session.DispatchOrder(ctx, d.number)
	case Complete:
		return session.CompleteOrder(ctx, d.number)
	case Cancel:
		return session.CancelOrder(ctx, d.number, step.Cancel)
	case Refund:
		return session.RefundOrder(ctx, d.number, step.Key, step.Refund)
	case Revise:
		return session.ReviseOrder(ctx, d.number, step.Revision)
	case Assign:
		return session.AssignCourier(ctx, d.number, d.plan.CourierID)
	case Delay:
		return session.DelayOrder(ctx, d.number, delayedPrepMinutes)
	case Substitute:
		return session.SubstituteLine(ctx, d.number, step.Key, step.Substitution)
	case RequestCancellation:
		return session.RequestCancellation(ctx, d.number, step.Reason)
	case ApproveCancellation:
		return session.ApproveCancellation(ctx, d.number)
	case RejectCancellation:
		return session.RejectCancellation(ctx, d.number)
	case FailDelivery:
		return session.FailDelivery(ctx, d.number, step.Reason)
	case PreviewRefund:
		response.Number, d.preview = d.number, &orderapi.RefundAmounts{}
		*d.preview, err = session.PreviewRefund(ctx, d.number, step.Refund)
		return response, err
	case SettleRefund:
		return session.SettleRefund(ctx, d.number, 0)
	default:
		return response, fmt.Errorf("unsupported lifecycle operation %q", step.Operation)
	}
}

// getSession returns a session for role. The customer, shop and delivery roles use the ids of this order.
func (d *lifecycleDriver) getSession(role order.Role) client.Session {
	switch role {
	case order.RoleCustomer:
		return d.client.As(role, d.plan.Details.Customer.ID)
	case order.RoleShop:
		return d.client.As(role, d.plan.Details.Shop.ID)
	case order.RoleDelivery:
		return d.client.As(role, cmp.Or(d.plan.CourierID, actorName))
	default:
		return d.client.As(role, actorName)
	}
}
