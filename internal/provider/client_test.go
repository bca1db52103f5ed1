package provider_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/provider"
)

const testTimeout = 30 * time.Second

func newTestClient(t *testing.T, timeout time.Duration, handler http.HandlerFunc) *provider.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return provider.NewBearerClient(t.Name(), config.Provider{URL: config.URL(server.URL), Key: "private-key"}, timeout)
}

func respondWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func blockUntilCancelled(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func sendRequest(ctx context.Context, client *provider.Client) error {
	var response struct {
		Count int `json:"count"`
	}
	return client.Do(ctx, provider.Request{
		Method: http.MethodPost, Path: "/private-path",
		Header: http.Header{"Idempotency-Key": {"k"}}, Body: "private-body",
		Response: &response, IsComplete: func() bool { return response.Count > 0 },
	})
}

func TestClient_TreatsOnlyRequestErrorsAsRejections(t *testing.T) {
	t.Parallel()
	const errorBody = `{"code":"no","message":"private-message"}`
	for name, testCase := range map[string]struct {
		handler     http.HandlerFunc
		isRejection bool
	}{
		"400":              {respondWith(400, errorBody), true},
		"404":              {respondWith(404, errorBody), true},
		"409":              {respondWith(409, errorBody), true},
		"404WithoutCode":   {respondWith(404, "private-page"), false},
		"InvalidCode":      {respondWith(400, `{"code":"private text"}`), false},
		"401":              {respondWith(401, errorBody), false},
		"403":              {respondWith(403, errorBody), false},
		"408":              {respondWith(408, errorBody), false},
		"429":              {respondWith(429, errorBody), false},
		"500":              {respondWith(500, errorBody), false},
		"HTMLBody":         {respondWith(200, "<html>private"), false},
		"WrongFieldType":   {respondWith(200, `{"count":"private"}`), false},
		"MissingField":     {respondWith(200, `{}`), false},
		"BodyTooLarge":     {respondWith(200, strings.Repeat(" ", 5<<20)+`{"count":1}`), false},
		"ConnectionClosed": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := sendRequest(t.Context(), newTestClient(t, testTimeout, testCase.handler))
			require.Error(t, err)
			require.Equal(t, testCase.isRejection, provider.IsRejection(err), err)
			require.Equal(t, testCase.isRejection, provider.IsRejection(err, "other", "no"))
			require.False(t, provider.IsRejection(err, "other"))
			require.NotContains(t, err.Error(), "private")
		})
	}
}

func TestClient_NeverResendsOrFollowsRedirects(t *testing.T) {
	t.Parallel()
	var requestCount atomic.Int32
	client := newTestClient(t, testTimeout, func(w http.ResponseWriter, r *http.Request) {
		switch requestCount.Add(1) {
		case 2:
			panic(http.ErrAbortHandler)
		case 3:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		default:
			respondWith(200, `{"count":1}`)(w, r)
		}
	})
	require.NoError(t, sendRequest(t.Context(), client))
	require.Error(t, sendRequest(t.Context(), client), "the server closed a reused connection")
	require.ErrorContains(t, sendRequest(t.Context(), client), "HTTP 302")
	require.EqualValues(t, 3, requestCount.Load())
}

func TestClient_OpensBreakerOnOutagesAndRecovers(t *testing.T) {
	t.Parallel()
	var status, requestCount atomic.Int32
	client := newTestClient(t, testTimeout, func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		respondWith(int(status.Load()), `{"code":"no","count":1}`)(w, r)
	})
	initialCounts := getRequestCounts(t)

	status.Store(409)
	for range 10 {
		require.True(t, provider.IsRejection(sendRequest(t.Context(), client)))
	}
	status.Store(503)
	for range 5 {
		require.False(t, client.IsUnavailable())
		require.ErrorContains(t, sendRequest(t.Context(), client), "HTTP 503")
	}
	require.True(t, client.IsUnavailable())
	require.ErrorIs(t, sendRequest(t.Context(), client), provider.ErrCircuitOpen)
	require.EqualValues(t, 15, requestCount.Load())

	status.Store(200)
	polltest.WaitUntil(t, "the circuit breaker to allow a probe", func() bool { return !client.IsUnavailable() })
	require.NoError(t, sendRequest(t.Context(), client))
	for outcome, expected := range map[string]float64{"refused": 10, "outage": 5, "skipped": 1, "ok": 1} {
		require.InDelta(t, expected, getRequestCounts(t)[outcome]-initialCounts[outcome], 0, outcome)
	}
}

func TestClient_OpensBreakerOnTimeouts(t *testing.T) {
	t.Parallel()
	client := newTestClient(t, 20*time.Millisecond, blockUntilCancelled)
	for range 5 {
		err := sendRequest(t.Context(), client)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotContains(t, err.Error(), "private")
	}
	require.True(t, client.IsUnavailable())
}

func TestClient_IsUnavailableDuringProbe(t *testing.T) {
	t.Parallel()
	var isBlocking atomic.Bool
	probeStarted := make(chan struct{})
	client := newTestClient(t, testTimeout, func(w http.ResponseWriter, r *http.Request) {
		if isBlocking.Load() {
			close(probeStarted)
			blockUntilCancelled(w, r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	for range 5 {
		require.Error(t, sendRequest(t.Context(), client))
	}
	isBlocking.Store(true)
	polltest.WaitUntil(t, "the circuit breaker to allow a probe", func() bool { return !client.IsUnavailable() })

	ctx, cancel := context.WithCancel(t.Context())
	probeErr := make(chan error)
	go func() { probeErr <- sendRequest(ctx, client) }()
	<-probeStarted
	require.True(t, client.IsUnavailable())
	cancel()
	require.ErrorIs(t, <-probeErr, context.Canceled)
	require.False(t, client.IsUnavailable(), "a cancelled probe allows the next probe")
}

func TestClient_CancellationDoesNotOpenBreaker(t *testing.T) {
	t.Parallel()
	cancels := make(chan context.CancelFunc, 1)
	client := newTestClient(t, testTimeout, func(w http.ResponseWriter, r *http.Request) {
		(<-cancels)()
		blockUntilCancelled(w, r)
	})
	for range 10 {
		ctx, cancel := context.WithCancel(t.Context())
		cancels <- cancel
		require.ErrorIs(t, sendRequest(ctx, client), context.Canceled)
	}
	require.False(t, client.IsUnavailable())
}

// getRequestCounts returns jumun_provider_calls_total of the test's provider, by outcome.
func getRequestCounts(t *testing.T) map[string]float64 {
	t.Helper()
	families, err := prometheus.DefaultGatherer.Gather()
	require.NoError(t, err)
	counts := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := metric.GetLabel()
			if family.GetName() == "jumun_provider_calls_total" && labels[1].GetValue() == t.Name() {
				counts[labels[0].GetValue()] = metric.GetCounter().GetValue()
			}
		}
	}
	return counts
}
