package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"
)

// endMarkedOrders returns settled orders at shopID that have been through changes, refunds, receipts and notes.
func (f fixture) endMarkedOrders(shopID string) []api.Order {
	f.t.Helper()
	placeOrder := func(payments ...api.Payment) api.Order {
		details := newCart(payments...)
		details.Shop.ID = shopID
		return f.placeMarkedOrder(details)
	}
	cancelWithNote := func(actor order.Actor, o api.Order) {
		request := newTransitionRequest(actor, o, "cancel")
		request.body = `{"reason":"other","note":"` + markerCancelNote + `"}`
		f.requireStatus(http.StatusOK, request)
	}

	refunded := placeOrder(newTransferPayment("", 10_000), newPointsPayment(2000))
	destination := orderapi.Destination{Address: new(markerRevisedAddress), Location: &markerRevisedLocation}
	revision := encodeJSON(orderapi.RevisionRequest{Fulfillment: destination})
	f.applyChange(getCustomerActor(refunded), refunded, "revise", revision)
	f.applyTransitions(refunded, "accept")
	f.applyChange(supportActor, refunded, "substitute", encodeJSON(newSubstitution(1, 6000, markerSubstituteNote)))
	refund := newLineRefund(0)
	refund.Note = markerRefundNote
	f.refundOrder(f.applyTransitionsAndWait(refunded, "complete"), refund)
	f.requireOutcome(refunded, api.StatusCompleted,
		ledgerTotals{charged: 10_000, refunded: 6000, points: 2000, receipts: []int64{10_000, -6000}})

	withdrawn := placeOrder(newCashPayment(10_000))
	cancelWithNote(getCustomerActor(withdrawn), withdrawn)
	require.Equal(f.t, markerCustomerID, f.getOrder(withdrawn).Timeline[1].Actor.ID)
	require.NotContains(f.t, f.dumpRows("order_events", withdrawn), markerCustomerID)

	resolved := placeOrder(newCardPayment(sandbox.PrefixNoRefund, 10_000))
	cancelWithNote(supportActor, resolved)
	f.waitUntilParked(resolved, outbox.Payments)
	f.requireProblem(http.StatusConflict, "wrong_status", newTransitionRequest(supportActor, resolved, "erase"))
	f.MustRunOrderctl(f.t, "parked", "resolve", resolved.Number, "--note", markerOperatorNote)

	failed := placeOrder(newCardPayment(sandbox.PrefixDeclined, 10_000))
	f.WaitUntilProcessed(f.t)
	return []api.Order{refunded, withdrawn, resolved, failed}
}

func TestErasure_LeavesNoPersonalData(t *testing.T) {
	f := newFixture(t, harness.Options{Topic: true, Settings: []string{fastRepublishSetting}})
	subscriberQueue := f.subscribeToShop("s-marked")
	getQueueRequests := f.recordQueueRequests()
	f.StartAll(t)
	orders := f.endMarkedOrders("s-marked")
	shardDump, mongoDump := f.dumpShards(), f.dumpMongo()
	for _, marker := range shardMarkers {
		require.True(t, strings.Contains(shardDump, marker), "the shards lack %q", marker)
	}
	for _, marker := range documentMarkers {
		require.True(t, strings.Contains(mongoDump, marker), "MongoDB lacks %q", marker)
	}
	restoreDocuments := f.backUpDocuments()

	stopLoad := f.startBackgroundLoad(orders)
	defer stopLoad()
	f.applyTransitions(orders[0], "erase")
	result := f.RunOrderctl(t, "erase", "--customer", markerCustomerID)
	require.Zero(t, result.ExitCode, result.Stderr)
	require.Equal(t, "Erased 3 orders.\n", result.Stdout)
	f.requireNoMarker("MongoDB when orderctl exits", f.dumpMongo())
	stopLoad()
	f.WaitUntilProcessed(t)

	f.requireNoMarker("the shards", f.dumpShards())
	f.requireNoMarker("MongoDB", f.dumpMongo())
	require.Zero(t, f.CountRows(t, "SELECT COUNT(*) FROM orders WHERE identity_sealed IS NOT NULL"))
	for _, o := range orders {
		for version := range f.getOrder(o).Version {
			request := newGetRequest(supportActor, o, fmt.Sprint("?version=", version+1))
			f.requireNoMarker(request.path, f.requireStatus(http.StatusOK, request).body)
		}
		f.requireStatus(http.StatusNotFound, newGetRequest(getCustomerActor(o), o, ""))
	}
	status, body := f.readInternalAPI("/v1/customers/" + markerCustomerID + "/orders")
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, body, `"orders":[]`)

	var published []string
	polltest.WaitUntil(t, "every order.erased on the topic", func() bool {
		published = append(published, f.drainQueue(subscriberQueue)...)
		return !slices.ContainsFunc(orders, func(o api.Order) bool {
			return !strings.Contains(strings.Join(published, ""), `"type":"order.erased","subject":"`+o.Number)
		})
	})
	f.requireNoMarker("the topic", strings.Join(published, ""))
	require.Contains(t, getQueueRequests(), "order.erased")
	f.requireNoMarker("the queue", getQueueRequests())
	f.requireNoDeadLetter()

	f.Processor.Stop(t)
	restoreDocuments()
	f.Processor.Start(t)
	f.waitUntilReadable(f.getOrder(orders[1]))
	f.WaitUntilProcessed(t)
	f.requireNoMarker("MongoDB after a restore", f.dumpMongo())
	f.MustRunOrderctl(t, "audit")
	f.requireNoMarker("the logs", f.ReadLogs(t)+result.Stderr)
}

func TestErasure_KeepsOrderRefundable(t *testing.T) {
	f := newSharedFixture(t)
	details := withCoupon(5000, newCart(newTransferPayment("", 10_000), newPointsPayment(5000)))
	o := f.waitUntilProcessed(f.placeOrder(withReceipt(testMobileNumber, details)))
	erase := newTransitionRequest(supportActor, o, "erase")
	f.requireProblem(http.StatusConflict, "wrong_status", erase)
	o = f.applyTransitionsAndWait(o, "accept", "complete")
	notifications := f.getNotifications(o)
	f.requireStatus(http.StatusForbidden, newTransitionRequest(getCustomerActor(o), o, "erase"))

	first, repeated := f.requireStatus(http.StatusOK, erase), f.requireStatus(http.StatusOK, erase)
	require.False(t, first.isReplayed())
	require.True(t, repeated.isReplayed())
	require.Equal(t, first.order, repeated.order)
	require.Equal(t, &first.order.UpdatedAt, first.order.ErasedAt)
	require.Equal(t, append(listEventTypes(o), "order.erased"), listEventTypes(first.order))

	f.waitUntilProcessed(f.refundOrder(o, newAmountRefund(1000)))
	f.requireOutcome(f.applyTransitions(o, "cancel"), api.StatusCancelled,
		ledgerTotals{charged: 10_000, refunded: 10_000, receipts: []int64{10_000, -1000, -9000}})
	require.Equal(t, append(notifications, "cancelled shop"), f.getNotifications(o))
}
