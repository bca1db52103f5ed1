package order_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

func requireErasureBlocked(t *testing.T, o *order.Order, expectedCause string) {
	t.Helper()
	before := *o
	err := o.Erase(supportCommand, policy)
	require.Equal(t, order.CodeWrongStatus, order.GetErrorCode(err))
	require.ErrorContains(t, err, expectedCause)
	require.Equal(t, before, *o)
}

func TestErase_RejectsOpenAndUnsettledOrders(t *testing.T) {
	t.Parallel()
	requireErasureBlocked(t, createOrder(t, newCashDetails(1000)), "its status is placed")

	o := createCompletedOrder(t, withReceipt(newCashDetails(1000)))
	requireErasureBlocked(t, o, "a request to the receipts provider is pending")
	request := acquireLease(t, o, order.ProviderReceipts)
	requireErasureBlocked(t, o, "a request to the receipts provider is pending")
	o.RecordResult(request, order.ProviderResult{RejectionCode: "NO"}, startTime)
	requireErasureBlocked(t, o, "the receipts provider rejected a request with NO")

	// The cancellation makes the receipt unnecessary, so its rejection no longer blocks the erasure.
	require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))
	requireErasureBlocked(t, o, "refund 0 has the status manual")
	require.NoError(t, o.SettleManualRefund(supportCommand, 0))
	require.NoError(t, o.Erase(supportCommand, policy))
}

func TestErase_RepeatsOnlyForNewNotes(t *testing.T) {
	t.Parallel()
	o := createCompletedOrder(t, newDetails([]order.Won{1000}, newPayment(order.Card, 1000)))
	require.NoError(t, o.Erase(supportCommand, policy))
	erased := *o
	require.NoError(t, o.Erase(supportCommand, policy))
	require.Equal(t, erased, *o)

	require.NoError(t, o.Cancel(supportCommand, order.CancelRequest{Reason: order.Other, Note: "note"}, policy))
	completeAllRequests(t, o)
	require.NoError(t, o.Erase(supportCommand, policy))
	require.Empty(t, o.CancelNote)

	require.NoError(t, o.Resolve(supportCommand, order.Resolution{Note: "note"}, policy))
	require.NoError(t, o.Erase(supportCommand, policy))
	require.Empty(t, o.EventNotes)
}

func TestErase_KeepsStaffIDsThatEqualCustomerID(t *testing.T) {
	t.Parallel()
	details := newCashDetails(1000)
	require.NoError(t, details.Normalize())
	customerID := details.Customer.ID
	newCommand := func(role order.Role) order.CommandContext {
		return order.CommandContext{Actor: order.Actor{Role: role, ID: customerID}, At: startTime}
	}
	o := order.New(orderNumber, details, newCommand(order.RoleCheckout))
	require.NoError(t, o.Cancel(newCommand(order.RoleShop), cancelRequest, policy))
	require.NoError(t, o.Erase(newCommand(order.RoleSupport), policy))

	var actorIDs []string
	for _, event := range o.History {
		actorIDs = append(actorIDs, event.Actor.ID)
	}
	require.Equal(t, []string{"", customerID, customerID}, actorIDs)
}

// createMarkedOrder returns an order with marker in every personal field, after a random lifecycle.
func createMarkedOrder(t *rapid.T, marker string) *order.Order {
	details := drawDetails(t)
	require.NoError(t, details.Normalize())
	details.Customer = order.Customer{ID: marker, Phone: marker}
	details.Fulfillment.Address, details.Fulfillment.Note = marker, marker
	details.Lines[0].Note, details.Metadata = marker, []order.MetadataEntry{{Key: marker, Value: marker}}
	details.Fulfillment.Location = &order.Location{Latitude: 37.5, Longitude: 127}
	details.CashReceipt.Identity.Number, details.CashReceipt.Identity.Ciphertext = marker, []byte(marker)
	newMarkedCommand := func(role order.Role) order.CommandContext {
		return order.CommandContext{Actor: order.Actor{Role: role, ID: marker}, At: startTime}
	}
	o := order.New(orderNumber, details, newMarkedCommand(order.RoleCheckout))
	s := &simulation{o: o}
	s.recordEntries(outbox.ListNewEntries(nil, o, policy))
	for step := range rapid.IntRange(0, 30).Draw(t, "step count") {
		s.runRandomAction(t, step)
	}
	require.NoError(t, o.Resolve(supportCommand, order.Resolution{Note: marker}, policy))
	// Cancel fails in some statuses, which leaves the order as it is.
	cancel := order.CancelRequest{Reason: order.Other, Note: marker}
	_ = o.Cancel(newMarkedCommand(order.RoleCustomer), cancel, policy)
	if o.Status != order.Completed {
		_ = o.Cancel(supportCommand, cancel, policy)
	}
	return o
}

func settleOrder(t require.TestingT, o *order.Order) {
	for _, request := range o.PendingRequests {
		o.RecordResult(request, newSuccessResult(request), startTime)
	}
	completeAllRequests(t, o)
	for index, refund := range o.Refunds {
		if refund.Manual || refund.Split.External > 0 {
			require.NoError(t, o.SettleManualRefund(supportCommand, index))
		}
	}
}

// formatOrder returns every field of o as text.
func formatOrder(o *order.Order) string {
	return fmt.Sprintf("%+v %+v %s", *o, *o.CashReceipt, o.CashReceipt.Identity.Ciphertext)
}

func TestErase_RemovesOnlyPersonalDataInRandomLifecycles(t *testing.T) {
	t.Parallel()
	const marker = "personal-marker"
	rapid.Check(t, func(t *rapid.T) {
		o := createMarkedOrder(t, marker)
		settleOrder(t, o)
		before, textBefore := *o, formatOrder(o)
		require.Contains(t, textBefore, marker)

		require.NoError(t, o.Erase(supportCommand, policy))
		require.Equal(t, textBefore, formatOrder(&before), "an earlier copy of the order must not change")
		require.NotContains(t, formatOrder(o), marker)
		require.Nil(t, o.Fulfillment.Location)
		expectedLines := slices.Clone(before.ListLines())
		expectedLines[0].Note = ""
		require.Equal(t, expectedLines, o.ListLines())
		require.Equal(t, before.Payments, o.Payments)
		require.Equal(t, before.GetBalance(), o.GetBalance())
		require.Equal(t, before.State, order.Replay(orderNumber, o.Details, o.History[:before.Version]).State)
		for i, event := range before.History {
			if event.Actor.ID != marker {
				require.Equal(t, event, o.History[i])
			}
		}
		ref := order.EventRef{Number: orderNumber, Version: o.Version, Type: order.EventErased}
		expected := []outbox.Entry{{EventRef: ref, Handler: outbox.Topic}, {EventRef: ref, Handler: outbox.ReadModel}}
		require.Equal(t, expected, outbox.ListNewEntries(&before, o, policy))

		if o.Status == order.Completed {
			require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))
		}
		laterKinds := listKinds(completeAllRequests(t, o))
		require.NotContains(t, laterKinds, order.HoldBenefits, "it needs the customer's id")
		require.NotContains(t, laterKinds, order.IssueReceipt, "it needs the receipt identity")
		require.Equal(t, o.Saga.Charged, o.Saga.Returned)
		for version := 1; version <= o.Version; version++ {
			earlier, err := o.GetAtVersion(version)
			require.NoError(t, err)
			require.NotContains(t, formatOrder(earlier), marker)
			require.False(t, slices.ContainsFunc(o.ListNotifications(version), func(n order.Notification) bool {
				return n.To == order.RoleCustomer
			}))
		}
	})
}
