// Package reconcile compares the charges and refunds that orders have recorded with those of the payment gateway.
// It changes nothing, and is safe while orders are being processed.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/storage"
)

const (
	maxConcurrentChecks = 16
	// maxConsecutiveFailures is the number of consecutive unchecked orders that is treated as an outage.
	maxConsecutiveFailures = 32
	// maxComparisonCount limits the comparisons of an order that keeps changing.
	maxComparisonCount = 10
)

// Config configures a reconciliation.
type Config struct {
	*storage.Storage
	Payments  *toss.Payments
	Selection orderstore.Selection
	// RequestsPerSecond limits the requests to the gateway. Zero selects a default for the gateway's environment.
	RequestsPerSecond float64
	FindingLimit      int
	// OnProgress is called with the number of newly checked orders.
	OnProgress func(orderCount int)
}

type reconciler struct {
	Config
	reader *paymentReader

	mutex                   sync.Mutex
	report                  Report
	consecutiveFailureCount int
}

// CheckOrders compares each selected order that has a gateway payment. It returns an error, and an incomplete report,
// if a shard cannot be scanned or maxConsecutiveFailures comparisons fail.
func CheckOrders(ctx context.Context, config Config) (Report, error) {
	r := &reconciler{Config: config, reader: newPaymentReader(config.Payments, config.RequestsPerSecond)}
	checks, checkCtx := errgroup.WithContext(ctx)
	checks.SetLimit(maxConcurrentChecks)
	scanErr := r.Orders.Scan(checkCtx, r.Selection, func(scanned orderstore.ScannedOrder) error {
		if scanned.LoadErr != nil || scanned.Order.GetGatewayPayment().Amount > 0 {
			checks.Go(func() error { return r.checkOrder(checkCtx, scanned) })
		}
		return checkCtx.Err()
	})
	checkErr := checks.Wait()
	return r.report, cmp.Or(checkErr, scanErr)
}

// checkOrder adds the result for scanned to the report. It returns an error if the reconciliation must stop.
func (r *reconciler) checkOrder(ctx context.Context, scanned orderstore.ScannedOrder) error {
	if scanned.LoadErr != nil {
		return r.recordResult(scanned.Number, comparisonResult{kind: Corrupt, detail: scanned.LoadErr.Error()})
	}
	result, err := r.compareStableOrder(ctx, scanned.Order)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		result = comparisonResult{kind: Unchecked, detail: err.Error()}
	}
	return r.recordResult(scanned.Number, result)
}

// recordResult adds result to the report, and returns an error after maxConsecutiveFailures unchecked orders.
func (r *reconciler) recordResult(number order.Number, result comparisonResult) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.report.addResult(number, result, r.FindingLimit)
	r.OnProgress(1)
	if result.kind != Unchecked {
		r.consecutiveFailureCount = 0
		return nil
	}
	r.consecutiveFailureCount++
	if r.consecutiveFailureCount >= maxConsecutiveFailures {
		return fmt.Errorf("%d consecutive orders could not be checked: %s", maxConsecutiveFailures, result.detail)
	}
	return nil
}

// compareStableOrder compares o with the gateway. It returns a finding only if the order had the same version before
// and after the look-up, and otherwise compares the newer version.
func (r *reconciler) compareStableOrder(ctx context.Context, o *order.Order) (comparisonResult, error) {
	for range maxComparisonCount {
		gateway, err := r.fetchGatewayAmounts(ctx, o)
		if err != nil {
			return comparisonResult{}, err
		}
		result := compareOrder(o, gateway, r.Policy, r.Clock.Now())
		if result.kind == "" {
			return result, nil
		}
		current, err := r.Orders.Get(ctx, o.Number)
		if err != nil {
			return comparisonResult{}, fmt.Errorf("reload the order: %w", err)
		}
		if current.Version == o.Version {
			return result, nil
		}
		o = current
	}
	return comparisonResult{}, fmt.Errorf("the order changed during each of %d comparisons", maxComparisonCount)
}

// fetchGatewayAmounts returns the amounts of o's payment. They are zero if the gateway has no such charge, or if the
// charge belongs to another order with the same payment key, or if that order can still record it.
func (r *reconciler) fetchGatewayAmounts(ctx context.Context, o *order.Order) (Amounts, error) {
	paymentKey := o.GetGatewayPayment().Key
	payment, err := r.reader.lookUpPayment(ctx, paymentKey)
	if err != nil {
		return Amounts{}, fmt.Errorf("look up the payment: %w", err)
	}
	if !payment.IsCharged() || payment.OrderID != o.GetGatewayOrderID() {
		return Amounts{}, nil
	}
	if o.Saga.Charged == 0 {
		candidates, err := r.Orders.ListOrdersByPaymentKey(ctx, paymentKey)
		if err != nil {
			return Amounts{}, err
		}
		// An order with another gateway order id can never record this charge.
		candidates = slices.DeleteFunc(candidates, func(other *order.Order) bool {
			return other.GetGatewayOrderID() != payment.OrderID
		})
		if o.DecideOwnership(candidates) != order.OwnedByThisOrder {
			return Amounts{}, nil
		}
	}
	return Amounts{Charged: order.Won(payment.TotalAmount), Refunded: order.Won(payment.GetReturnedAmount())}, nil
}
