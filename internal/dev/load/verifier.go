package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

// verifier reads back every acknowledged order, because an empty backlog does not prove that each one was handled.
type verifier struct {
	*runner
	// sandbox is nil if Target.SandboxURL is not set.
	sandbox *sandbox.Client

	unique, readable, notified, money, released Check
}

// verifyAll verifies the acknowledged orders in batches, and adds the checks and the order counts to the report.
func (v *verifier) verifyAll(ctx context.Context) {
	v.unique = Check{Name: "unique", Description: "Every order number is unique"}
	v.readable = Check{
		Name: "readable", Description: "Every acknowledged order is readable, at its last acknowledged version",
	}
	v.notified = Check{Name: "notified", Description: "Every acknowledged order was notified"}
	v.money = Check{
		Name:        "money",
		Description: "Every readable order's money, points, coupon and receipts equal the providers' ledger",
	}
	v.released = Check{Name: "released", Description: "No scheduled order was placed before its release time"}
	v.report.CountByStatus = map[api.Status]int{}

	acks := v.acknowledged
	slices.SortFunc(acks, func(a, b acknowledgement) int { return cmp.Compare(a.number, b.number) })
	for i := 1; i < len(acks); i++ {
		if acks[i].number == acks[i-1].number {
			v.unique.addFailure(acks[i].number.String())
		}
	}

	var err error
	lastProgressAt := time.Now()
	v.printProgressf("Verifying %s orders", formatInteger(len(acks)))
	for offset := 0; offset < len(acks) && err == nil && ctx.Err() == nil; offset += client.MaxBatch {
		if time.Since(lastProgressAt) > 2*time.Second {
			v.printProgressf("Verified %d%%", 100*offset/len(acks))
			lastProgressAt = time.Now()
		}
		err = v.verifyBatch(ctx, acks[offset:min(offset+client.MaxBatch, len(acks))])
	}

	switch {
	case ctx.Err() != nil:
		v.addNotef("The run was interrupted, so its orders were not verified.")
	case err != nil:
		check := Check{Name: "verified", Description: "Every verification request succeeded"}
		check.addFailure(err.Error())
		v.report.Checks = append(v.report.Checks, check)
	case v.sandbox == nil:
		v.report.Checks = append(v.report.Checks, v.unique, v.readable)
		v.addNotef("ORDER_SANDBOX_URL is not set, so notifications and money were not verified.")
	default:
		v.report.Checks = append(v.report.Checks, v.unique, v.readable, v.notified, v.money)
	}
	if ctx.Err() == nil && err == nil && v.Scenario == Lifecycle {
		v.report.Checks = append(v.report.Checks, v.released)
	}
}

// verifyBatch checks up to client.MaxBatch orders, and records mismatches in the checks. It returns an error only if
// the orders or ledgers cannot be fetched.
func (v *verifier) verifyBatch(ctx context.Context, acks []acknowledgement) error {
	ctx, cancel := context.WithTimeout(ctx, v.WaitTimeout+client.Timeout)
	defer cancel()
	numbers := make([]string, len(acks))
	for i, ack := range acks {
		numbers[i] = ack.number.String()
	}
	orders, err := client.Retry(ctx, func() ([]api.Order, error) { return v.reader.ReadBatch(ctx, numbers) })
	if err != nil {
		return fmt.Errorf("read orders: %w", err)
	}
	var ledgers, paymentLedgers []sandbox.Ledger
	if v.sandbox != nil {
		ledgers, err = v.sandbox.GetLedgers(ctx, numbers)
		if err != nil {
			return fmt.Errorf("get order ledgers: %w", err)
		}
		paymentLedgers, err = v.fetchPaymentLedgers(ctx, orders)
		if err != nil {
			return fmt.Errorf("get payment ledgers: %w", err)
		}
	}

	for i, number := range numbers {
		orderIndex := slices.IndexFunc(orders, func(o api.Order) bool { return o.Number == number })
		if orderIndex < 0 {
			v.readable.addFailure(number + " is missing")
			if ledgers != nil && len(ledgers[i].Notifications) == 0 {
				v.notified.addFailure(number + ": no notification was received")
			}
			continue
		}
		o := orders[orderIndex]
		v.countOrder(o)
		if o.Version < acks[i].version {
			v.readable.addFailure(fmt.Sprintf("%s is at version %d, expected at least %d",
				number, o.Version, acks[i].version))
		}
		if err := checkReleaseTime(o); err != nil {
			v.released.addFailure(formatExample(number, err))
		}
		if ledgers != nil {
			v.checkProviders(o, ledgers[i], paymentLedgers[orderIndex])
		}
	}
	return nil
}

// fetchPaymentLedgers returns, for each of orders, the ledger under its gateway_order_id, or zero if it has none.
func (v *verifier) fetchPaymentLedgers(ctx context.Context, orders []api.Order) ([]sandbox.Ledger, error) {
	var ids []string
	var indexes []int
	for i, o := range orders {
		if id := getGatewayOrderID(o); id != "" {
			ids, indexes = append(ids, id), append(indexes, i)
		}
	}
	fetched, err := v.sandbox.GetLedgers(ctx, ids)
	ledgers := make([]sandbox.Ledger, len(orders))
	for i, ledger := range fetched {
		ledgers[indexes[i]] = ledger
	}
	return ledgers, err
}

// countOrder adds the status and events of o to the report's counts.
func (v *verifier) countOrder(o api.Order) {
	v.report.CountByStatus[o.Status]++
	v.report.EventCount += o.Version
	for _, event := range o.Timeline {
		if order.EventType(event.Type).IsBusiness() {
			v.report.BusinessEventCount++
		}
	}
}

func (v *verifier) checkProviders(o api.Order, ledger, paymentLedger sandbox.Ledger) {
	if err := checkNotifications(v.Scenario, o, ledger.Notifications); err != nil {
		v.notified.addFailure(formatExample(o.Number, err))
	}
	if err := errors.Join(checkLedger(o, ledger, paymentLedger), checkAmounts(o)); err != nil {
		v.money.addFailure(formatExample(o.Number, err))
	}
}

// checkReleaseTime returns an error if o was placed before its release_at.
func checkReleaseTime(o api.Order) error {
	releaseAt := o.Fulfillment.ReleaseAt
	for _, event := range o.Timeline {
		if releaseAt != nil && event.Type == string(order.EventPlaced) && event.At.Before(*releaseAt) {
			return fmt.Errorf("placed %s before release_at", releaseAt.Sub(event.At))
		}
	}
	return nil
}

// formatExample returns err on one line, prefixed with the order's number if it has one.
func formatExample(number string, err error) string {
	return cmp.Or(number, "an order") + ": " + strings.ReplaceAll(err.Error(), "\n", "; ")
}
