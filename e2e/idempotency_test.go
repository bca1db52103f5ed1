package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
)

// sendToBothAPIs sends request requestCount times concurrently, alternating between two APIs, without retries. It
// checks that all responses are 201s for one order and that all but one are replays, and returns that one.
func (f fixture) sendToBothAPIs(requestCount int, request apiRequest) apiResponse {
	f.t.Helper()
	var requestIndex atomic.Int32
	responses := sendConcurrently(func(request apiRequest) apiResponse {
		return f.withAPI(f.APIs[requestIndex.Add(1)%2]).sendRequestOnce(request)
	}, slices.Repeat([]apiRequest{request}, requestCount))
	for _, response := range responses {
		require.Equal(f.t, http.StatusCreated, response.status, response.body)
		require.Equal(f.t, responses[0].order.Number, response.order.Number)
	}
	originals := slices.DeleteFunc(responses, apiResponse.isReplayed)
	require.Len(f.t, originals, 1)
	return originals[0]
}

func TestIdempotencyKey_DeduplicatesConcurrentCreates(t *testing.T) {
	f := newSharedFixture(t)
	o := f.requireOutcome(
		f.sendToBothAPIs(50, newPlaceRequest(newMixedCart())).order,
		api.StatusPlaced,
		mixedCartTotals,
	)
	require.Equal(t, 1, f.CountRows(t, "SELECT COUNT(*) FROM orders WHERE customer_id = ?", o.Customer.ID))
	require.Equal(t, []string{"placed shop"}, f.getNotifications(o))
}

func TestIdempotencyKey_DeduplicatesConcurrentRefunds(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitions(f.waitUntilProcessed(f.placeOrder(newCart(newCardPayment("", 10_000)))), "accept")
	request := newRefundRequest(getShopActor(o), o, newAmountRefund(3000))
	f.sendToBothAPIs(20, request)
	request.body = encodeJSON(newAmountRefund(3001))
	f.requireProblem(http.StatusUnprocessableEntity, "idempotency_key_reused", request)
	f.requireOutcome(o, api.StatusAccepted, ledgerTotals{charged: 10_000, refunded: 3000})
}

func TestIdempotencyKey_ReplayReturnsCurrentOrder(t *testing.T) {
	f := newSharedFixture(t)
	details := withReceipt(testMobileNumber, newCashCart())
	request := newPlaceRequest(details)
	first := f.requireStatus(http.StatusCreated, request)
	require.Equal(t, "/v1/orders/"+first.order.Number, first.header.Get("Location"))
	accepted := f.applyTransitions(first.order, "accept")

	reformatted := request
	reformatted.idempotencyKey = `"` + request.idempotencyKey + `"`
	reformatted.body = strings.NewReplacer(`,"`, ",\n  \"", "010-2345-6789", "+82 10 2345 6789",
		"20000", "20000.0").Replace(request.body)
	for _, repeat := range []apiRequest{request, reformatted} {
		response := f.withAPI(f.APIs[1]).requireStatus(http.StatusCreated, repeat)
		require.True(t, response.isReplayed())
		require.Equal(t, accepted, response.order)
	}

	// The two identities are equal when masked.
	request.body = encodeJSON(withReceipt("01011115432", details))
	f.requireProblem(http.StatusUnprocessableEntity, "idempotency_key_reused", request)

	request.body = encodeJSON(newCashCart())
	require.NotEqual(t, accepted.Number, f.requireStatus(http.StatusCreated, request).order.Number,
		"keys are scoped by customer")
}

func TestIdempotencyKey_GeneratedKeyPlacesOrder(t *testing.T) {
	f := newSharedFixture(t)
	details := newCashCart()
	keyRequest := apiRequest{
		actor: checkoutActor, method: http.MethodPost, path: "/v1/idempotency-keys",
		body: encodeJSON(orderapi.KeyRequest{CustomerID: details.Customer.ID}),
	}
	var generated orderapi.KeyResponse
	require.NoError(t, json.Unmarshal([]byte(f.requireStatus(http.StatusOK, keyRequest).body), &generated))
	request := newPlaceRequest(details)
	request.idempotencyKey = generated.Key
	o := f.requireStatus(http.StatusCreated, request).order
	require.Equal(t, o, f.requireStatus(http.StatusCreated, request).order)
}
