package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
)

// newScheduledCart returns a mixed cart that is scheduled in three hours, and so is released in two.
func newScheduledCart() orderapi.CreateOrderRequest {
	cart := newMixedCart()
	cart.Fulfillment.ScheduledFor = new(time.Now().Add(3 * time.Hour))
	return cart
}

// requireShopVisibility checks whether the shop of o can read and list it, on both APIs.
func (f fixture) requireShopVisibility(o api.Order, isVisible bool) {
	f.t.Helper()
	request := newGetRequest(getShopActor(o), o, "")
	expectedStatus, requireListing := http.StatusNotFound, require.NotContains
	if isVisible {
		expectedStatus, requireListing = http.StatusOK, require.Contains
	}
	internalAPI := f.withAPI(f.InternalAPI)
	f.requireStatus(expectedStatus, request)
	internalAPI.requireStatus(expectedStatus, request)
	for _, request.path = range []string{"/v1/shops/" + o.Shop.ID + "/orders", "/v1/orders?numbers=" + o.Number} {
		requireListing(f.t, internalAPI.requireStatus(http.StatusOK, request).body, o.Number)
	}
}

func TestSchedule_CustomerCancelsBeforeRelease(t *testing.T) {
	f := newSharedFixture(t)
	o := f.requireOutcome(f.placeOrder(newScheduledCart()), api.StatusScheduled, mixedCartTotals)
	f.requireProblem(http.StatusNotFound, "not_found", newTransitionRequest(getShopActor(o), o, "accept"))
	f.requireProblem(http.StatusConflict, "wrong_status", newTransitionRequest(supportActor, o, "accept"))

	f.requireStatus(http.StatusOK, newTransitionRequest(getCustomerActor(o), o, "cancel"))
	f.requireOutcome(o, api.StatusCancelled, ledgerTotals{charged: 10_000, refunded: 10_000})
	require.Equal(t, []string{"scheduled customer", "cancelled customer"}, f.getNotifications(o))
	f.requireShopVisibility(o, false)
}

func TestSchedule_ReleasesOrderAtReleaseTime(t *testing.T) {
	f := newFixture(t, harness.Options{APIs: 2, Processors: 3, Topic: true, Settings: []string{fastRepublishSetting}})
	beforeRelease, afterRelease, lateAPI := f.Processors[1], f.Processors[2], f.withAPI(f.APIs[1])
	beforeRelease.Set("ORDER_CLOCK_OFFSET=1h")
	afterRelease.Set("ORDER_CLOCK_OFFSET=2h")
	lateAPI.api.Set("ORDER_CLOCK_OFFSET=4h")
	f.startProcesses(f.API, lateAPI.api, f.InternalAPI, f.Sandbox, f.Processor)
	cart := newScheduledCart()
	queueURL, request := f.subscribeToShop(cart.Shop.ID), newPlaceRequest(cart)
	o := f.requireOutcome(f.requireStatus(http.StatusCreated, request).order, api.StatusScheduled, mixedCartTotals)
	require.Equal(t, time.Hour, o.Fulfillment.ScheduledFor.Sub(*o.Fulfillment.ReleaseAt))
	cancelled := f.applyTransitionsAndWait(f.placeOrder(newScheduledCart()), "cancel")
	unscheduled := f.waitUntilProcessed(f.placeOrder(newCashCart()))

	f.startProcesses(beforeRelease)
	f.waitForStatus(unscheduled, api.StatusCancelled) // The timers have run past the payment and acceptance periods.
	require.Equal(t, o, f.requireOutcome(o, api.StatusScheduled, mixedCartTotals))
	f.requireShopVisibility(o, false)

	f.startProcesses(afterRelease)
	f.waitForStatus(o, api.StatusPlaced)
	f.requireOutcome(o, api.StatusPlaced, mixedCartTotals)
	f.requireShopVisibility(o, true)
	require.Equal(t, []string{"scheduled customer", "placed shop"}, f.getNotifications(o))
	events := f.waitForExternalEvents(queueURL, "order.scheduled", "order.placed")
	require.Equal(t, api.StatusScheduled, events["order.scheduled"].Data.Status)
	require.False(t, events["order.placed"].Time.Before(*o.Fulfillment.ReleaseAt))
	require.Equal(t, cancelled, f.getOrder(cancelled))

	retry := lateAPI.requireStatus(http.StatusCreated, request)
	require.True(t, retry.isReplayed())
	require.Equal(t, o.Number, retry.order.Number)
	problem := lateAPI.requireStatus(http.StatusUnprocessableEntity, newPlaceRequest(cart)).problem
	require.Equal(t, []string{"/fulfillment/scheduled_for"}, listErrorPointers(problem))
	f.WaitUntilProcessed(t)
	f.MustRunOrderctl(t, "audit")
}
