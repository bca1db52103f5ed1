package faults

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

func TestPaymentChecker_ReportsWrongMoney(t *testing.T) {
	t.Parallel()
	type orders = []storedOrder
	newPlacedOrder := func(refunded int64) storedOrder {
		return storedOrder{refunded: refunded, events: []event{{name: paymentCharged}, {name: placed}}}
	}
	placedOrder := newPlacedOrder(0)
	failedOrder := storedOrder{events: []event{{name: failed, reason: paymentMismatch}}}
	parkedOrder := newPlacedOrder(3000)
	parkedOrder.isPaymentParked = true

	for _, c := range []struct {
		name                            string
		orders                          orders
		dashboardTotal, gatewayRefunded int64
		isAlertFiring                   bool
		expected                        string
	}{
		{name: "Placed", orders: orders{placedOrder}},
		{name: "FailedAndReturned", orders: orders{failedOrder}, gatewayRefunded: 10_000},
		{name: "FailedAndKept", orders: orders{failedOrder}, expected: chargeKept},
		{name: "FailedAndPartlyKept", orders: orders{failedOrder}, gatewayRefunded: 3000, expected: chargeKept},
		{name: "KeptWithoutOrder", expected: chargeKept},
		{name: "KeptWhileAnotherOrderAlerts", orders: orders{failedOrder}, isAlertFiring: true, expected: chargeKept},

		{name: "Refunded", orders: orders{newPlacedOrder(3000)}, gatewayRefunded: 3000},
		{name: "RefundedTwice", orders: orders{newPlacedOrder(3000)}, gatewayRefunded: 6000, expected: refundedTwice},
		{name: "RefundNotPaid", orders: orders{newPlacedOrder(3000)}, expected: refundMissing},
		{name: "ParkedWithAlert", orders: orders{parkedOrder}, isAlertFiring: true},
		{name: "ParkedWithoutAlert", orders: orders{parkedOrder}, expected: refundMissing},

		{name: "DashboardGreater", orders: orders{newPlacedOrder(1000)}, dashboardTotal: 3000, gatewayRefunded: 3000},
		{name: "OrderGreater", orders: orders{newPlacedOrder(5000)}, dashboardTotal: 3000, gatewayRefunded: 5000},
		{
			name: "DashboardRefundPaidAgain", orders: orders{newPlacedOrder(3000)},
			dashboardTotal: 3000, gatewayRefunded: 6000, expected: refundedTwice,
		},

		{name: "OneOfTwoPlaced", orders: orders{failedOrder, placedOrder}},
		{name: "BothPlaced", orders: orders{placedOrder, placedOrder}, expected: paymentShared},
		{
			name: "BothFailed", orders: orders{failedOrder, failedOrder},
			gatewayRefunded: 10_000, expected: paymentUnowned,
		},
		{
			name: "FailedOrderRefundsPlacedOrder", orders: orders{failedOrder, placedOrder},
			gatewayRefunded: 10_000, expected: refundedTwice,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			checker, findings := newPaymentChecker(), newFindingSet()
			for _, stored := range c.orders {
				checker.addOrder(record{Terms: cardTerms, DashboardTotal: c.dashboardTotal}, &stored)
			}
			payment := sandbox.PaymentRecord{
				PaymentKey: "pay_1", OrderID: "checkout_1", Charged: 10_000, Refunded: c.gatewayRefunded,
			}
			checker.checkPayments(findings, []sandbox.PaymentRecord{payment}, c.isAlertFiring)
			requireFinding(t, c.expected, findings)
		})
	}
}

func TestPaymentChecker_ReportsPlacedOrderWithoutCharge(t *testing.T) {
	t.Parallel()
	checker, findings := newPaymentChecker(), newFindingSet()
	checker.addOrder(record{Terms: cardTerms}, &storedOrder{events: []event{{name: placed}}})
	checker.checkPayments(findings, nil, false)
	requireFinding(t, chargeMissing, findings)
}

func TestPaymentChecker_ReportsOpenVirtualAccount(t *testing.T) {
	t.Parallel()
	findings := newFindingSet()
	newPaymentChecker().checkPayments(findings, []sandbox.PaymentRecord{{Status: "WAITING_FOR_DEPOSIT"}}, false)
	requireFinding(t, virtualAccountOpen, findings)
}

var cardTerms = orderTerms{Customer: "c", Gateway: 10_000, PaymentKey: "pay_1", GatewayOrderID: "checkout_1"}

// requireFinding fails the test unless found holds exactly the kind expected, or nothing if expected is "".
func requireFinding(t *testing.T, expected string, findings *findingSet) {
	t.Helper()
	var expectedKinds []string
	if expected != "" {
		expectedKinds = []string{expected}
	}
	require.Equal(t, expectedKinds, slices.Sorted(maps.Keys(findings.counts)), "%s", findings)
}
