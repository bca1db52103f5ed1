package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

func TestAuthentication_AcceptsOnlyValidTokens(t *testing.T) {
	f := newSharedFixture(t)
	request := newGetRequest(order.Actor{}, f.placeOrder(newCashCart()), "")
	foreignToken, err := auth.SignToken(config.Tokens{JWTSecret: "the secret of some other deployment"},
		supportActor, time.Hour)
	require.NoError(t, err)
	for _, request.authorization = range []string{
		"Bearer", "Bearer nonsense", "Bearer " + foreignToken, f.newBearerToken(supportActor, -time.Minute),
	} {
		require.Equal(t, "Bearer", f.requireStatus(http.StatusUnauthorized, request).header.Get("WWW-Authenticate"))
	}
	request.authorization = "Bearer " + strings.TrimSpace(f.MustRunOrderctl(t, "token", "support"))
	f.requireStatus(http.StatusOK, request)
}

func TestAccess_HidesUnplacedOrderFromShop(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeOrder(newCart(newCardPayment(sandbox.PrefixDeclined, 10_000)))
	f.requireProblem(http.StatusNotFound, "not_found", newTransitionRequest(getShopActor(o), o, "accept"))
	f.requireOutcome(o, api.StatusFailed, ledgerTotals{})
	f.requireProblem(http.StatusNotFound, "not_found", newGetRequest(getShopActor(o), o, ""))
	f.requireStatus(http.StatusOK, newGetRequest(getCustomerActor(o), o, ""))
	require.Equal(t, []string{"failed customer"}, f.getNotifications(o))
}

func TestAccess_HidesCustomerDataFromDelivery(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.placeOrder(newCashCart()), "accept")
	require.JSONEq(t, `{"number":"`+o.Number+`","status":"dispatched","version":3}`,
		f.requireStatus(http.StatusOK, newTransitionRequest(deliveryActor, o, "dispatch")).body)
	require.JSONEq(t, `{"number":"`+o.Number+`","status":"completed","version":4}`,
		f.requireStatus(http.StatusOK, newTransitionRequest(deliveryActor, o, "complete")).body)
}

func TestRateLimit_AppliesOnlyToCustomersAndShops(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Settings: []string{"ORDER_RATE_LIMIT=1"}})
	f.startProcesses(f.API)
	o, other := f.placeOrder(newCashCart()), f.placeOrder(newCashCart())
	for actor, limited := range map[order.Actor]bool{
		getCustomerActor(o): true, getShopActor(o): true, checkoutActor: false, readerActor: false, supportActor: false,
	} {
		var rejected int
		for _, response := range sendConcurrently(f.sendRequest,
			slices.Repeat([]apiRequest{newGetRequest(actor, o, "")}, 20)) {
			if response.status != http.StatusOK {
				rejected++
				assert.Equal(t, http.StatusTooManyRequests, response.status)
				assert.NotEmpty(t, response.header.Get("Retry-After"))
			}
		}
		require.Equal(t, limited, rejected > 0, "%s was rejected %d times", actor.Role, rejected)
	}
	f.requireStatus(http.StatusOK, newGetRequest(getCustomerActor(other), other, ""))
	polltest.WaitUntil(t, "the rate limit to reset", func() bool {
		return f.sendRequest(newGetRequest(getCustomerActor(o), o, "")).status == http.StatusOK
	})
}

func TestAccess_HidesPickupOrderFromDelivery(t *testing.T) {
	f := newSharedFixture(t)
	cart := newCashCart()
	cart.Fulfillment = api.Fulfillment{Type: api.FulfillmentTypePickup}
	o := f.applyTransitions(f.placeOrder(cart), "accept")
	for _, transition := range []string{"dispatch", "complete"} {
		f.requireProblem(http.StatusNotFound, "not_found", newTransitionRequest(deliveryActor, o, transition))
	}
	require.Equal(t, api.StatusAccepted, f.getOrder(o).Status)
}

func TestAccess_LimitsCustomerReasons(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeOrder(newCashCart())
	cancel := newTransitionRequest(getCustomerActor(o), o, "cancel")
	for _, reason := range []string{"sold_out", "shop_closed", "too_busy", "undeliverable", "not_accepted"} {
		cancel.body = encodeJSON(orderapi.CancelRequest{Reason: reason})
		problem := f.requireStatus(http.StatusUnprocessableEntity, cancel).problem
		require.Regexp(t, `^/reason .*customer_request.*other`, problem.Detail)
	}
	cancel.body = `{"reason":"customer_request","note":"wrong address"}`
	require.Equal(t, "wrong address", f.requireStatus(http.StatusOK, cancel).order.Cancellation.Note)
}
