package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

const commandPath = "/v1/console/orders/20270104000000001/"

func TestConsole_ForwardsOnlyListedCommandsOfSupport(t *testing.T) {
	t.Parallel()
	type upstreamRequest struct {
		path, body string
		header     http.Header
	}
	requests := make(chan upstreamRequest, 20)
	orderAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- upstreamRequest{r.URL.String(), string(body), r.Header}
		w.Header().Set("Idempotent-Replayed", "true")
		w.Header().Set("Set-Cookie", "c=d")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		refunded := document.BuildOrder(readmodeltest.NewOrder(1))
		assert.NoError(t, json.MarshalWrite(w, orderview.FullView.ToOrderResponse(&refunded)))
	}))
	defer orderAPI.Close()
	f := newFixture(t, "ORDER_API_URL="+orderAPI.URL)
	postCommand := func(actor order.Actor, path string) (status int) {
		return f.sendRequest(actor, http.MethodPost, path, "{}", nil).status
	}

	require.Equal(t, http.StatusUnauthorized, postCommand(order.Actor{}, commandPath+"cancel"))
	for _, actor := range []order.Actor{readerActor, customerActor, shopActor} {
		require.Equal(t, http.StatusForbidden, postCommand(actor, commandPath+"cancel"))
	}
	require.Equal(t, http.StatusNotFound, postCommand(supportActor, commandPath+"accept"))
	require.Equal(t, http.StatusBadRequest, postCommand(supportActor, "/v1/console/orders/..%2Fx/cancel"))
	require.Empty(t, requests)

	response := f.sendRequest(supportActor, http.MethodPost, commandPath+"refunds?x=1", `{"amount":1}`,
		http.Header{"Idempotency-Key": {"k"}, "If-Match": {`"2"`}, "Cookie": {"a=b"}})
	require.Equal(t, http.StatusCreated, response.status)
	require.Equal(t, "true", response.header.Get("Idempotent-Replayed"))
	require.Empty(t, response.header.Get("Set-Cookie"))
	forwarded := <-requests
	require.Equal(t, response.header.Get("X-Request-Id"), forwarded.header.Get("X-Request-Id"))
	require.Equal(t, getOrderPath(1)+"/refunds", forwarded.path)
	require.JSONEq(t, `{"amount":1}`, forwarded.body)
	for name, expected := range map[string]string{"Idempotency-Key": "k", "If-Match": `"2"`, "Cookie": ""} {
		require.Equal(t, expected, forwarded.header.Get(name), name)
	}
	require.Contains(t, forwarded.header.Get("Authorization"), "Bearer ey")

	orderAPI.Close()
	response = f.sendRequest(supportActor, http.MethodPost, commandPath+"republish", "", nil)
	require.Equal(t, http.StatusServiceUnavailable, response.status)
	require.Contains(t, string(response.body), "ORDER_API_URL")
}

func TestConsole_DoesNotFollowOrRelayRedirects(t *testing.T) {
	t.Parallel()
	processor := httptest.NewServer(http.RedirectHandler("/healthz", http.StatusTemporaryRedirect))
	defer processor.Close()
	f := newFixture(t, "ORDER_PROCESSOR_URL="+processor.URL)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/console/overview", nil)
	request.Header.Set("Authorization", "Bearer "+f.signToken(readerActor))
	recorder := httptest.NewRecorder()
	f.server.ServeHTTP(recorder, request)
	require.Equal(t, http.StatusTemporaryRedirect, recorder.Code)
	require.Empty(t, recorder.Header().Get("Location"))
}

func TestConsole_RestrictsReadsToSupportAndReader(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for route, status := range map[string]int{"session": 200, "count": 200, "latest": 200, "overview": 503} {
		require.Equal(t, status, f.sendGet(readerActor, "/v1/console/"+route).status, route)
		require.Equal(t, http.StatusForbidden, f.sendGet(customerActor, "/v1/console/"+route).status, route)
		require.Equal(t, http.StatusForbidden, f.sendGet(shopActor, "/v1/console/"+route).status, route)
	}
	require.Contains(t, string(f.sendGet(readerActor, "/v1/console/overview").body), "ORDER_PROCESSOR_URL")
}
