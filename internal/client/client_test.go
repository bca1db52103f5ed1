package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

func newTestSession(t *testing.T, handler http.HandlerFunc) Session {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	url := config.URL(server.URL)
	cfg := Config{APIURL: url, InternalAPIURL: url, Tokens: config.Tokens{JWTSecret: "secret"}}
	return New(cfg).As(order.RoleSupport, "test")
}

func TestSession_ResendsOnlyInsideRetry(t *testing.T) {
	t.Parallel()
	keys := make(chan string, 10)
	var attemptCount atomic.Int32
	session := newTestSession(t, func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Idempotency-Key")
		if attemptCount.Add(1) <= 2 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/v1/orders/20270104-000000001")
		w.Header().Set("ETag", `"3"`)
		w.Header().Set("Idempotent-Replayed", "true")
		w.WriteHeader(http.StatusCreated)
	}).HeadersOnly()
	place := func() (Response, error) { return session.PlaceOrder(t.Context(), "k-1", orderapi.CreateOrderRequest{}) }

	_, err := place()
	require.ErrorIs(t, err, ErrNoResponse)
	require.Len(t, keys, 1)

	response, err := Retry(t.Context(), place)
	require.NoError(t, err)
	require.Equal(t, Response{api.Order{Number: "20270104-000000001", Version: 3}, true}, response)
	require.Equal(t, []string{"k-1", "k-1", "k-1"}, []string{<-keys, <-keys, <-keys})
}

func TestSession_ReturnsProblemError(t *testing.T) {
	t.Parallel()
	for body, expected := range map[string]api.Problem{
		`{"code":"overloaded","errors":[{"pointer":"/a"}]}`: {
			Status: 503, Code: "overloaded", Errors: []api.FieldError{{Pointer: "/a"}},
		},
		`<h1>From a proxy</h1>`: {Status: 503, Code: "http_503", Detail: "Service Unavailable"},
	} {
		_, err := newTestSession(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, body)
		}).GetOrder(t.Context(), "1")
		require.Equal(t, ProblemError{Problem: expected, RetryAfter: 2 * time.Second}, GetProblem(err))
	}
}

func TestSession_EscapesPathAndQuery(t *testing.T) {
	t.Parallel()
	requestURIs := make(chan string, 1)
	_, err := newTestSession(t, func(w http.ResponseWriter, r *http.Request) {
		requestURIs <- r.RequestURI
		_, _ = io.WriteString(w, "{}")
	}).ListShopOrders(t.Context(), "a/../b?c", Filter{From: "2027-01-04T00:00:00+09:00", Limit: 5})
	require.NoError(t, err)
	require.Equal(t, "/v1/shops/a%2F..%2Fb%3Fc/orders?from=2027-01-04T00%3A00%3A00%2B09%3A00&limit=5", <-requestURIs)
}
