package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
)

func TestTransition_ChecksIfMatchExceptOnReplay(t *testing.T) {
	f := newSharedFixture(t)
	placed := f.requireStatus(http.StatusCreated, newPlaceRequest(newCashCart()))
	o := placed.order
	ifMatch := func(tag string, request apiRequest) apiRequest {
		request.ifMatch = tag
		return request
	}
	require.Equal(t, `"1"`, placed.header.Get("ETag"))
	for _, tag := range []string{`"2"`, `"0"`, "nonsense"} {
		f.requireProblem(http.StatusPreconditionFailed, "stale_version",
			ifMatch(tag, newTransitionRequest(getShopActor(o), o, "accept")))
	}
	for range 2 {
		require.Equal(t, `"2"`, f.requireStatus(http.StatusOK,
			ifMatch(`"1"`, newTransitionRequest(getShopActor(o), o, "accept"))).header.Get("ETag"))
	}
	for _, request := range []apiRequest{
		newTransitionRequest(getShopActor(o), o, "ready"), newTransitionRequest(getShopActor(o), o, "cancel"),
		newRefundRequest(getShopActor(o), o, newAmountRefund(100)),
	} {
		f.requireProblem(http.StatusPreconditionFailed, "stale_version", ifMatch(`"1"`, request))
	}
	f.requireStatus(http.StatusOK, ifMatch(`"1", "2"`, newTransitionRequest(getShopActor(o), o, "ready")))
	f.requireStatus(http.StatusOK, ifMatch("*", newTransitionRequest(getShopActor(o), o, "dispatch")))
	require.Equal(t, 4, f.getOrder(o).Version)
}

func TestHistory_ReturnsEveryVersionAndEvent(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeOrder(newCashCart())
	accept := newTransitionRequest(getShopActor(o), o, "accept")
	cancel := newTransitionRequest(supportActor, o, "cancel")
	accept.body, cancel.body = `{"prep_minutes":15}`, `{"reason":"undeliverable","note":"길이 막혔습니다"}`
	versions := []api.Order{
		o, f.getOrder(f.requireStatus(http.StatusOK, accept).order), f.refundOrder(o, newLineRefund(1)),
		f.requireStatus(http.StatusOK, cancel).order,
	}
	require.Equal(t, new(15), versions[1].PrepMinutes)
	require.Equal(t, "길이 막혔습니다", versions[3].Cancellation.Note)

	for i, expected := range versions {
		require.Equal(t, expected,
			f.requireStatus(http.StatusOK, newGetRequest(readerActor, o, fmt.Sprint("?version=", i+1))).order)
	}
	f.requireProblem(http.StatusNotFound, "not_found", newGetRequest(supportActor, o, "?version=5"))

	var history orderapi.History
	require.NoError(t,
		json.Unmarshal([]byte(f.requireStatus(http.StatusOK, newGetRequest(readerActor, o, "/events")).body), &history))
	var actual []string
	for i, event := range history.Events {
		actual = append(actual, fmt.Sprint(event.Version, " ", event.Type, " ", event.Actor.ID))
		require.Equal(t, versions[i].UpdatedAt, event.At)
	}
	require.Equal(t, []string{
		"1 order.placed cart", "2 order.accepted " + o.Shop.ID, "3 order.refunded desk", "4 order.cancelled desk",
	}, actual)
}

func TestTransition_DependsOnStatusAndRole(t *testing.T) {
	f := newSharedFixture(t)
	const applied, replayed, rejected = "applied", "replayed", "rejected"
	for _, c := range []struct {
		after                string
		actor                order.Role
		transition, expected string
	}{
		{"", order.RoleCustomer, "cancel", applied},
		{"accept", order.RoleCustomer, "cancel", rejected},
		{"accept ready", order.RoleShop, "cancel", applied},
		{"accept dispatch", order.RoleShop, "cancel", rejected},
		{"accept complete", order.RoleSupport, "cancel", applied},
		{"cancel", order.RoleCustomer, "cancel", replayed},
		{"cancel", order.RoleShop, "accept", rejected},
		{"accept cancel", order.RoleShop, "complete", rejected},
		{"accept dispatch", order.RoleShop, "accept", replayed},
		{"accept dispatch", order.RoleShop, "ready", rejected},
		{"", order.RoleShop, "complete", rejected},
		{"", order.RoleShop, "refund", rejected},
		{"accept dispatch", order.RoleShop, "refund", applied},
		{"accept complete", order.RoleShop, "refund", rejected},
		{"accept complete", order.RoleSupport, "refund", applied},
		{"accept cancel", order.RoleSupport, "refund", rejected},
	} {
		name := fmt.Sprintf("%s by %s after %q is %s", c.transition, c.actor, c.after, c.expected)
		f.runSubtest(name, func(f fixture) {
			o := f.applyTransitions(f.placeOrder(newCashCart()), strings.Fields(c.after)...)
			actor := map[order.Role]order.Actor{
				order.RoleCustomer: getCustomerActor(o), order.RoleShop: getShopActor(o),
				order.RoleSupport: supportActor,
			}[c.actor]
			request, success, version := newTransitionRequest(actor, o, c.transition), http.StatusOK, o.Version
			if c.transition == "refund" {
				request, success = newRefundRequest(actor, o, newAmountRefund(100)), http.StatusCreated
			}
			if c.expected == rejected {
				f.requireProblem(http.StatusConflict, "wrong_status", request)
			} else {
				f.requireStatus(success, request)
			}
			if c.expected == applied {
				version++
			}
			require.Equal(f.t, version, f.getOrder(o).Version)
		})
	}
}

func TestPickup_NotifiesWhenReadyAndRejectsDispatch(t *testing.T) {
	f := newSharedFixture(t)
	details := newCashCart()
	details.Fulfillment = api.Fulfillment{Type: api.FulfillmentTypePickup}
	o := f.applyTransitionsAndWait(f.placeOrder(details), "accept", "ready")
	f.requireProblem(http.StatusConflict, "wrong_status", newTransitionRequest(getShopActor(o), o, "dispatch"))
	expected := []string{"placed shop", "accepted customer", "accepted shop", "ready customer", "ready shop"}
	require.ElementsMatch(t, expected, f.getNotifications(o))
}

func TestTransition_AppliesOneOfConcurrentAcceptAndCancel(t *testing.T) {
	f := newSharedFixture(t)
	orders := f.placeOrders(20, func() orderapi.CreateOrderRequest { return newCart(newCardPayment("", 10_000)) })
	var race []apiRequest
	for _, o := range orders {
		f.WaitUntilProcessed(t, o.Number)
		race = append(race, newTransitionRequest(getShopActor(o), o, "accept"),
			newTransitionRequest(getCustomerActor(o), o, "cancel"))
	}
	responses := sendConcurrently(func(request apiRequest) apiResponse {
		if request.actor.Role == order.RoleShop {
			return f.withAPI(f.APIs[1]).sendRequest(request)
		}
		return f.sendRequest(request)
	}, race)
	for i, o := range orders {
		accept, cancel := responses[2*i].status, responses[2*i+1].status
		require.ElementsMatch(t, []int{http.StatusOK, http.StatusConflict}, []int{accept, cancel})
		if accept == http.StatusOK {
			f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 10_000})
		} else {
			o = f.requireOutcome(o, api.StatusCancelled, ledgerTotals{charged: 10_000, refunded: 10_000})
			require.False(t, hasEvent(o, "order.accepted"))
		}
	}
}
