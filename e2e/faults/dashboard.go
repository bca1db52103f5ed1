package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/process"
)

const sandboxPollInterval = 100 * time.Millisecond

// refundOnDashboardOnceCharged waits until the gateway has charged the payment, and refunds up to half of it on
// the dashboard. It returns without a refund if the run stops first.
func (l *lifecycle) refundOnDashboardOnceCharged(ctx context.Context) error {
	for !l.isStopping.Load() && process.Sleep(ctx, sandboxPollInterval) {
		ledger, err := l.readPaymentLedger(ctx)
		if err != nil {
			return err
		}
		if ledger.Charged > 0 {
			return l.cancelOnDashboard(ctx, 0, 1+l.random.Int64N(l.record.Terms.Gateway/2))
		}
	}
	return nil
}

// refundOnDashboard refunds a part or all of the payment's balance on the dashboard. It does nothing while one of
// the order's refunds is pending: the total would then depend on which of the two reaches the gateway first.
func (l *lifecycle) refundOnDashboard(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	current, err := client.Retry(ctx, func() (api.Order, error) {
		return l.newSession(0, support).GetOrder(ctx, l.record.Number)
	})
	if err != nil {
		return fmt.Errorf("reading order %s before a dashboard refund: %w", l.record.Number, err)
	}
	var orderRefunded int64
	for _, refund := range current.Refunds {
		if refund.Status != "settled" {
			return nil
		}
		orderRefunded += refund.Split.Gateway
	}
	refundedBefore := max(orderRefunded, l.record.DashboardTotal)
	amount := l.record.Terms.Gateway - refundedBefore
	if amount > 1 && l.rollPercent(90) {
		amount = 1 + l.random.Int64N(amount/2)
	}
	if amount == 0 {
		return nil
	}
	return l.cancelOnDashboard(ctx, refundedBefore, amount)
}

// cancelOnDashboard cancels amount exactly once, and records refundedBefore + amount as the dashboard total.
// The request has no idempotency key and the sandbox may be killed, so after an error the ledger decides
// whether to repeat it.
func (l *lifecycle) cancelOnDashboard(ctx context.Context, refundedBefore, amount int64) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	l.record.DashboardTotal = refundedBefore + amount
	for {
		cancelErr := l.providers.CancelOnDashboard(ctx, l.record.Terms.PaymentKey, amount)
		if cancelErr == nil {
			return nil
		}
		process.Sleep(ctx, sandboxPollInterval)
		ledger, err := l.readPaymentLedger(ctx)
		if err != nil {
			return errors.Join(cancelErr, err)
		}
		if ledger.Refunded > refundedBefore {
			return nil
		}
	}
}

// readPaymentLedger returns the ledger under the order's gateway_order_id, and retries while the sandbox is down.
func (l *lifecycle) readPaymentLedger(ctx context.Context) (ledger sandbox.Ledger, err error) {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	err = retryUntilSuccess(ctx, func() (err error) {
		ledger, err = l.providers.GetLedger(ctx, l.record.Terms.GatewayOrderID)
		return err
	})
	return ledger, err
}
