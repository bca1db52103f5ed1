package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
)

const (
	allowedOrigin = "https://shop.example.com"
	// noService is the service of a response that the gateway generated.
	noService auth.Service = ""
)

// startBackend starts a server that returns its service's name and the request URI in headers. On a stream route it
// sends one event, and keeps the response open until the client disconnects.
func startBackend(t *testing.T, service auth.Service) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Service", string(service))
		w.Header().Set("X-Request-Uri", r.RequestURI)
		if strings.HasSuffix(r.URL.Path, "/stream") {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "event: ready\n")
			assert.NoError(t, http.NewResponseController(w).Flush())
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type fixture struct {
	t          *testing.T
	gatewayURL string
}

func newFixture(t *testing.T, settings ...string) fixture {
	t.Parallel()
	settings = append(settings, "ORDER_API_URL="+startBackend(t, auth.OrderAPI),
		"ORDER_INTERNAL_API_URL="+startBackend(t, auth.InternalAPI))
	return fixture{t, stacktest.StartGateway(t, settings...)}
}

type gatewayResponse struct {
	status    int
	header    http.Header
	service   auth.Service
	firstLine string
}

// sendRequest sends requestLine, a method and a URI, without normalizing the URI.
func (f fixture) sendRequest(requestLine string, header http.Header) gatewayResponse {
	f.t.Helper()
	method, uri, _ := strings.Cut(requestLine, " ")
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.gatewayURL+uri, nil)
	require.NoError(f.t, err)
	maps.Copy(request.Header, header)
	response, err := (&http.Client{Timeout: polltest.WaitTimeout}).Do(request)
	require.NoError(f.t, err, requestLine)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Scan()
	require.NoError(f.t, lines.Err(), requestLine)
	service := auth.Service(response.Header.Get("X-Service"))
	return gatewayResponse{response.StatusCode, response.Header, service, lines.Text()}
}

func TestGateway_RoutesRequestsUnchanged(t *testing.T) {
	f := newFixture(t)
	for service, requestLines := range map[auth.Service][]string{
		auth.OrderAPI: {
			"POST /v1/orders", "POST /v1/orders/", "POST /v1/idempotency-keys", "POST /v1/orders/1/accept",
			"POST /v1/orders/1/refunds/0/settle", "GET /v1/orders/1/events", "GET /v1/orders/1?version=2",
		},
		auth.InternalAPI: {
			"GET /v1/orders/1", "HEAD /v1/orders/1/", "GET /v1/orders/1?min_version=2", "GET /v1/orders/1/tracking",
			"GET /v1/orders?numbers=1,2", "GET /v1/orders?external_id=a%2Fb", "GET /v1/shops/s/sales?from=2027-01-04",
			"GET /v1/shops/s/orders", "GET /v1/customers/c/orders/", "GET /v1/customers/c/orders/stream",
			"GET /v1/shops/a%2Fb%3F%25/orders", "GET /v1/shops/%EB%B6%84%EC%8B%9D/orders",
			"GET /v1/shops/..%2F..%2Fmetrics/orders",
		},
	} {
		for _, requestLine := range requestLines {
			response := f.sendRequest(requestLine, nil)
			assert.Equal(t, service, response.service, requestLine)
			assert.Equal(t, strings.Fields(requestLine)[1], response.header.Get("X-Request-Uri"))
		}
	}
	response := f.sendRequest("GET /v1/shops/s/orders/stream", nil)
	require.Equal(t, "event: ready", response.firstLine, "an event must arrive while the stream is open")
}

func TestGateway_BlocksInternalRoutes(t *testing.T) {
	f := newFixture(t, "ORDER_GATEWAY_RATE_LIMIT=0")
	for _, path := range []string{
		"", "metrics", "healthz", "readyz", "docs", "openapi.json", "console", "console/app.js", "v1/console/session",
		"v1/console/orders/1/cancel", "v1/overview", "ping", "dashboard/", "api/rawdata", "debug/pprof/",
	} {
		for _, prefix := range []string{
			"/", "//", "/v1/../", "/v1/orders/../../", "/v1/orders/%2e%2e/%2E%2E/", "/v1/shops/s/orders/../../../../",
			"/v1/orders%2F..%2F..%2F", "/v1%2Forders/../",
		} {
			for _, method := range []string{http.MethodGet, http.MethodPost} {
				requestLine := method + " " + prefix + path
				response := f.sendRequest(requestLine, nil)
				assert.Equal(t, noService, response.service, requestLine)
				assert.Equal(t, http.StatusNotFound, response.status, requestLine)
			}
		}
	}
}

func TestGateway_AllowsOnlyConfiguredOrigins(t *testing.T) {
	f := newFixture(t, "ORDER_GATEWAY_ORIGINS=http://127.0.0.1:8000, "+allowedOrigin)
	for origin, expectedOrigin := range map[string]string{
		allowedOrigin: allowedOrigin, allowedOrigin + ".test": "", "http://shop.example.com": "", "null": "",
	} {
		preflight := f.sendRequest("OPTIONS /v1/orders/1/refunds",
			http.Header{"Origin": {origin}, "Access-Control-Request-Method": {"POST"}})
		require.Equal(t, expectedOrigin, preflight.header.Get("Access-Control-Allow-Origin"))
		require.Subset(t, strings.Split(preflight.header.Get("Access-Control-Allow-Headers"), ","),
			[]string{"Authorization", "Content-Type", "Idempotency-Key", "If-Match"})

		response := f.sendRequest("GET /v1/orders/1", http.Header{"Origin": {origin}})
		require.Equal(t, expectedOrigin, response.header.Get("Access-Control-Allow-Origin"))
		require.Equal(t, "Origin", response.header.Get("Vary"))
		require.Subset(t, strings.Split(response.header.Get("Access-Control-Expose-Headers"), ","),
			[]string{"ETag", "Idempotent-Replayed", "Location", "Retry-After", "X-Request-Id"})
	}
}

func TestGateway_AllowsNoOriginByDefault(t *testing.T) {
	response := newFixture(t).sendRequest("GET /v1/orders/1", http.Header{"Origin": {allowedOrigin}})
	require.Equal(t, http.StatusOK, response.status)
	require.Empty(t, response.header.Values("Access-Control-Allow-Origin"))
}

func TestGateway_LimitsRateByClientAddress(t *testing.T) {
	f := newFixture(t, "ORDER_GATEWAY_RATE_LIMIT=1", "ORDER_GATEWAY_ORIGINS="+allowedOrigin)
	var response gatewayResponse
	requestCount := 0
	polltest.WaitUntil(t, "status 429", func() bool {
		requestCount++
		forwardedFor := fmt.Sprint("192.0.2.", requestCount%256) // A client cannot choose its rate limit key.
		response = f.sendRequest("GET /v1/orders/1",
			http.Header{"Origin": {allowedOrigin}, "X-Forwarded-For": {forwardedFor}})
		return response.status == http.StatusTooManyRequests
	})
	require.Equal(t, noService, response.service)
	require.Equal(t, "1", response.header.Get("Retry-After"))
	require.Equal(t, allowedOrigin, response.header.Get("Access-Control-Allow-Origin"))
}
