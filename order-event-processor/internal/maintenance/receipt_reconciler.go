package maintenance

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/order-event-processor/internal/cashreceipt"
)

// lookbackDays covers the one or two days that the tax service takes, and a weekend.
const lookbackDays = 5

// FailedReceiptLister lists the receipts that were requested on a date, and that the tax service has rejected.
type FailedReceiptLister interface {
	ListFailedReceipts(ctx context.Context, date time.Time) iter.Seq2[cashreceipt.FailedReceipt, error]
}

// ReceiptReconcilerConfig configures a ReceiptReconciler.
type ReceiptReconcilerConfig struct {
	Store    OrderUpdater
	Provider FailedReceiptLister
	// Interval is the time between two checks.
	Interval time.Duration
}

// ReceiptReconciler records the cash receipts that the tax service rejected after the provider had accepted them.
// The order's receipt entry is then parked, and an operator's retry issues the missing amount again.
type ReceiptReconciler struct{ config ReceiptReconcilerConfig }

// NewReceiptReconciler returns a ReceiptReconciler, which does nothing until Run.
func NewReceiptReconciler(config ReceiptReconcilerConfig) *ReceiptReconciler {
	return &ReceiptReconciler{config: config}
}

// Run checks the provider's receipts until ctx ends.
func (r *ReceiptReconciler) Run(ctx context.Context) {
	process.RunPeriodically(ctx, "checking receipts", r.config.Interval, func(ctx context.Context) (bool, error) {
		return false, r.runOnce(ctx)
	})
}

// runOnce records the failed receipts of the last lookbackDays. It continues after a failed update, so that one
// shard's outage does not delay the other shards, and returns the last such error.
func (r *ReceiptReconciler) runOnce(ctx context.Context) error {
	var lastErr error
	for daysAgo := range lookbackDays {
		for receipt, err := range r.config.Provider.ListFailedReceipts(ctx, time.Now().AddDate(0, 0, -daysAgo)) {
			if err != nil {
				return fmt.Errorf("list failed receipts: %w", err)
			}
			if err := r.recordFailure(ctx, receipt); err != nil {
				lastErr = fmt.Errorf("record the failed receipt of order %s: %w", receipt.OrderNumber, err)
			}
		}
	}
	return lastErr
}

// recordFailure ignores an unknown order, whose receipt another system issued under the same account.
func (r *ReceiptReconciler) recordFailure(ctx context.Context, receipt cashreceipt.FailedReceipt) error {
	_, err := r.config.Store.Update(ctx, receipt.OrderNumber, func(o *order.Order, now time.Time) error {
		o.FailReceipt(receipt.Key, receipt.Amount, receipt.FailureCode, now)
		return nil
	})
	if errors.Is(err, order.ErrNotFound) {
		return nil
	}
	return err
}
