package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

type notifications = []sandbox.Notification

func newNotification(version int, eventName, recipient string) sandbox.Notification {
	id := fmt.Sprintf("%s:%d:%s", testNumber, version, recipient)
	return sandbox.Notification{ID: id, Template: "order." + eventName, To: recipient}
}

func TestCheckNotifications_AppliesEachRule(t *testing.T) {
	t.Parallel()
	events := []event{
		{version: 1, name: placed, role: checkout},
		{version: 2, name: accepted, role: support},
		{version: 3, name: refund, role: support, amount: 1000},
		{version: 4, name: completed, role: courier},
		{version: 5, name: refund, role: support, amount: 2000},
		{version: 6, name: settle, role: shop, refundIndex: 1},
	}
	whileOpen := notifications{
		newNotification(1, placed, shop), newNotification(2, accepted, shop), newNotification(3, refund, shop),
		newNotification(2, accepted, customer),
	}
	earlyRefund, manualRefund := newNotification(3, refund, customer), newNotification(5, refund, customer)
	onceCompleted := notifications{
		earlyRefund, newNotification(4, completed, customer), newNotification(4, completed, shop),
	}

	for _, c := range []struct {
		name, status                  string
		eventCount                    int
		required, optional, forbidden notifications
	}{
		{"Open", accepted, 3, append(slices.Clone(whileOpen), earlyRefund), nil, nil},
		{"ManualRefund", completed, 5, onceCompleted, whileOpen, notifications{manualRefund}},
		{
			"SettledRefund", completed, 6, append(slices.Clone(onceCompleted), manualRefund), whileOpen,
			notifications{newNotification(5, refund, shop), newNotification(6, refund, customer)},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			stored := &storedOrder{status: c.status, events: events[:c.eventCount]}
			requireNotificationRules(t, stored, c.required, c.optional, c.forbidden)
		})
	}
}

// requireNotificationRules checks that checkNotifications needs each of required, allows optional, and rejects each of
// forbidden.
func requireNotificationRules(t *testing.T, stored *storedOrder, required, optional, forbidden notifications) {
	t.Helper()
	check := func(received ...notifications) error {
		ledger := sandbox.Ledger{Number: testNumber, Notifications: slices.Concat(received...)}
		return checkNotifications(orderTerms{OnDelivery: 10_000}, stored, ledger)
	}
	require.NoError(t, check(required))
	require.NoError(t, check(required, optional))
	for i, missing := range required {
		require.ErrorContains(t, check(required[:i], required[i+1:]), missing.ID)
	}
	for _, extra := range forbidden {
		require.ErrorContains(t, check(required, notifications{extra}), "no event explains")
	}
}

func TestCheckNotifications_AppliesEachRuleForChanges(t *testing.T) {
	t.Parallel()
	events := []event{
		{version: 1, name: scheduled, role: checkout},
		{version: 2, name: revised, role: support},
		{version: 3, name: placed, role: system},
		{version: 4, name: revised, role: customer},
		{version: 5, name: accepted, role: shop},
		{version: 6, name: delayed, role: shop},
		{version: 7, name: delayed, role: shop},
		{version: 8, name: assigned, role: shop},
		{version: 9, name: assigned, role: dispatcher},
		{version: 10, name: substituted, role: shop, amount: 1000},
		{version: 11, name: cancellationRequested, role: customer},
		{version: 12, name: cancellationExpired, role: system},
		{version: 13, name: dispatched, role: shop},
		{version: 14, name: deliveryFailed, role: courier},
		{version: 15, name: cancelled, role: support},
	}
	listNotifications := func(customerVersions, shopVersions []int) (list notifications) {
		for recipient, versions := range map[string][]int{customer: customerVersions, shop: shopVersions} {
			for _, version := range versions {
				list = append(list, newNotification(version, events[version-1].name, recipient))
			}
		}
		return list
	}

	for _, c := range []struct {
		status                        string
		eventCount                    int
		required, optional, forbidden notifications
	}{
		{scheduled, 2, listNotifications([]int{1, 2}, nil), nil, listNotifications(nil, []int{1, 2})},
		{
			accepted, 11, listNotifications([]int{2, 5, 7, 9, 10}, []int{3, 4, 9, 11}),
			listNotifications([]int{1, 6, 8}, nil), listNotifications([]int{4, 11}, []int{2, 7, 8, 10}),
		},
		{
			dispatched, 14, listNotifications([]int{2, 9, 10, 12, 14}, []int{3, 4, 9, 12, 14}),
			listNotifications([]int{5, 7, 13}, []int{11}), nil,
		},
		{
			cancelled, 15, listNotifications([]int{10, 15}, []int{15}),
			listNotifications([]int{2, 9, 12, 14}, []int{3, 4, 9, 12, 14}), nil,
		},
	} {
		t.Run(c.status, func(t *testing.T) {
			t.Parallel()
			stored := &storedOrder{status: c.status, events: events[:c.eventCount]}
			requireNotificationRules(t, stored, c.required, c.optional, c.forbidden)
		})
	}
}

func TestCheckNotifications_ForbidsNotificationOfRejectedRefund(t *testing.T) {
	t.Parallel()
	unrefundable := orderTerms{Gateway: 10_000, PaymentKey: sandbox.PrefixNoRefund + "1"}
	stored := &storedOrder{status: accepted, events: []event{{version: 5, name: refund, role: shop, amount: 1000}}}
	ledger := sandbox.Ledger{Number: testNumber}
	require.NoError(t, checkNotifications(unrefundable, stored, ledger))

	ledger.Notifications = []sandbox.Notification{newNotification(5, refund, customer)}
	require.ErrorContains(t, checkNotifications(unrefundable, stored, ledger), "no event explains")
}
