package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/polltest"
)

// getLivePayment returns the payment part of the order's tracking. It polls while that part is unavailable, as
// it is whenever the gateway's lookup misses tracking's short deadline.
func (f fixture) getLivePayment(o api.Order) internalapi.LivePayment {
	f.t.Helper()
	url := f.InternalAPI.URL + "/v1/orders/" + o.Number + "/tracking"
	var tracking internalapi.Tracking
	polltest.WaitUntil(f.t, "the payment part of tracking", func() bool {
		request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, url, nil)
		require.NoError(f.t, err)
		request.Header.Set("Authorization", f.newBearerToken(getCustomerActor(o), time.Hour))
		response, err := orderAPIClient.Do(request)
		require.NoError(f.t, err)
		defer response.Body.Close()
		if response.StatusCode == http.StatusServiceUnavailable {
			return false
		}
		require.Equal(f.t, http.StatusOK, response.StatusCode)
		require.NoError(f.t, json.UnmarshalRead(response.Body, &tracking))
		return tracking.Payment != nil
	})
	return *tracking.Payment
}

func TestTracking_HidesPaymentOfOtherOrder(t *testing.T) {
	f := newSharedFixture(t)
	owner := f.placeCardOrder("")
	duplicate := f.waitUntilProcessed(f.placeOrder(newBaseCart(getGatewayPayment(owner))))
	require.Equal(t, api.StatusFailed, duplicate.Status)
	require.Equal(t, "payment_mismatch", duplicate.Failure.Reason)

	require.Equal(t, internalapi.LivePayment{Status: "DONE", Amount: 10_000, Balance: 10_000}, f.getLivePayment(owner))
	require.Equal(t, internalapi.LivePayment{Status: "unknown"}, f.getLivePayment(duplicate))
}
