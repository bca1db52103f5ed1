package client_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/client"
)

// scriptedTransport records each request, and responds with the next of its functions. It repeats the last one.
type scriptedTransport struct {
	responders []responder
	requests   []*http.Request
}

type responder func(*http.Request) (*http.Response, error)

func (s *scriptedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests = append(s.requests, r)
	return s.responders[min(len(s.requests), len(s.responders))-1](r)
}

// newResponder responds with status, body and the header names and values in headers.
func newResponder(status int, body string, headers ...string) responder {
	return func(*http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		for i := 0; i < len(headers); i += 2 {
			recorder.Header().Set(headers[i], headers[i+1])
		}
		recorder.WriteHeader(status)
		_, err := recorder.WriteString(body)
		return recorder.Result(), err
	}
}

// newScriptedClient returns a client whose tokens are token-0, token-1 and so on, one for each attempt.
func newScriptedClient(t *testing.T, responders ...responder) (*client.Client, *scriptedTransport) {
	t.Helper()
	transport := &scriptedTransport{responders: responders}
	c, err := client.New(client.Config{
		GatewayURL: "http://127.0.0.1/prefix/", Transport: transport, Timeout: 25 * time.Second,
		TokenSource: func(context.Context) (string, error) {
			return fmt.Sprint("token-", len(transport.requests)), nil
		},
	})
	require.NoError(t, err)
	return c, transport
}

func TestClient_ReportsUnknownOutcomeIfTokenSourceThenFails(t *testing.T) {
	t.Parallel()
	transport := &scriptedTransport{responders: []responder{newResponder(504, "")}}
	c, err := client.New(client.Config{
		GatewayURL: "http://127.0.0.1", Transport: transport,
		TokenSource: func(context.Context) (string, error) {
			if len(transport.requests) > 0 {
				return "", io.ErrClosedPipe
			}
			return "token", nil
		},
	})
	require.NoError(t, err)
	_, err = c.RefundOrder(t.Context(), "1", "k-1", client.RefundRequest{Amount: 100, Reason: "other"})
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.True(t, client.IsRetryable(err), "the refund may have been applied")
}

func TestClient_RetriesWithSameKeyAndBody(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c, transport := newScriptedClient(t,
			func(r *http.Request) (*http.Response, error) { <-r.Context().Done(); return nil, r.Context().Err() },
			newResponder(502, "Bad Gateway"), newResponder(503, ""), newResponder(201, `{"version":3}`))
		order, err := c.RefundOrder(t.Context(), "1", "k-1", client.RefundRequest{Amount: 100, Reason: "other"})
		require.NoError(t, err)
		require.Equal(t, 3, order.Version)
		require.Len(t, transport.requests, 4)
		for i, request := range transport.requests {
			body, err := io.ReadAll(request.Body)
			require.NoError(t, err)
			require.JSONEq(t, `{"amount":100,"reason":"other"}`, string(body))
			require.Equal(t, "k-1", request.Header.Get("Idempotency-Key"))
			require.Equal(t, fmt.Sprint("Bearer token-", i), request.Header.Get("Authorization"))
		}
	})
}

func TestClient_HonorsRetryAfterUntilTimeout(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c, transport := newScriptedClient(t, newResponder(429, `{"code":"rate_limited"}`, "Retry-After", "10"))
		_, err := c.MarkOrderReady(t.Context(), "1")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, "rate_limited", client.GetProblem(err).Code)
		require.Len(t, transport.requests, 3)
	})
}

func TestClient_EscapesPathAndQuery(t *testing.T) {
	t.Parallel()
	c, transport := newScriptedClient(t, newResponder(200, "{}"))
	_, err := c.ListShopOrders(t.Context(), "a/../b?%", client.ListShopOrdersQuery{
		From: "2027-01-04T00:00:00+09:00", Status: []api.Status{api.StatusPlaced, api.StatusReady},
	})
	require.NoError(t, err)
	require.Equal(t, "/prefix/v1/shops/a%2F..%2Fb%3F%25/orders?from=2027-01-04T00%3A00%3A00%2B09%3A00"+
		"&status=placed%2Cready", transport.requests[0].URL.RequestURI())
}

func TestClient_RejectsInvalidConfigAndHeaders(t *testing.T) {
	t.Parallel()
	tokens := client.NewStaticTokenSource("token")
	for expected, config := range map[string]client.Config{
		"TokenSource must be set":    {GatewayURL: "http://127.0.0.1"},
		"InternalAPIURL must be set": {TokenSource: tokens},
		"not an http or https URL":   {APIURL: "localhost:8080", TokenSource: tokens},
	} {
		_, err := client.New(config)
		require.ErrorContains(t, err, expected)
	}
	c, err := client.New(client.Config{
		APIURL: "http://127.0.0.1", TokenSource: tokens, Transport: &scriptedTransport{},
	})
	require.NoError(t, err)
	_, err = c.GetOrder(t.Context(), "1", client.GetOrderQuery{})
	require.ErrorContains(t, err, "no URL for the API of GET /v1/orders/1")
	_, err = c.PlaceOrder(t.Context(), "k\n", client.CreateOrderRequest{})
	require.ErrorContains(t, err, "Idempotency-Key contains a control character")
}

func TestPackage_ImportsNoServerDependency(t *testing.T) {
	t.Parallel()
	const format = "{{if not .Standard}}{{.ImportPath}}{{end}}"
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(output), "github.com/jumun/jumun/api\n")
	for importPath := range strings.FieldsSeq(string(output)) {
		require.Regexp(t, `^github.com/(jumun/jumun/(api|client)$|cenkalti/backoff/|tmaxmax/go-sse)`, importPath)
	}
}
