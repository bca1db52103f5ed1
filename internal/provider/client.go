// Package provider sends JSON requests to external systems over HTTP, and distinguishes a final rejection from an
// unknown outcome. It never retries: the outbox does, with back-off.
package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/sony/gobreaker/v2"

	"github.com/jumun/jumun/internal/config"
)

const (
	maxIdleConnections = 64
	maxResponseBytes   = 4 << 20
)

var errorCodePattern = regexp.MustCompile(`^\w{1,64}$`)

// Protocol holds the behavior that is specific to one provider.
type Protocol struct {
	// Name labels errors, logs and metrics.
	Name string
	// Authorize adds the credentials to a request that has the given body.
	Authorize func(httpRequest *http.Request, body []byte) error
	// ClassifyResponse classifies a non-2xx response. code is empty unless the body is {"code","message"}.
	ClassifyResponse func(status int, code string) ErrorClass
	// BreakerIgnoresTimeouts excludes timeouts from the circuit breaker's counts. It is for a protocol in which
	// the content of one request can cause a timeout, and whose client detects an outage itself.
	BreakerIgnoresTimeouts bool
}

// EscapePathSegment escapes text so that it is exactly one segment of a path, even if it is "..".
func EscapePathSegment(text string) string {
	return strings.ReplaceAll(url.PathEscape(text), ".", "%2E")
}

// Request describes one HTTP request and the destination of its response body.
type Request struct {
	Method string
	// Path is appended to the provider's URL. It is already escaped, and may have a query.
	Path   string
	Header http.Header
	// Body is sent as JSON unless it is nil.
	Body any
	// Response, unless it is nil, receives a 2xx body. IsComplete then reports whether it has every required field, so
	// that a 200 from another server is not mistaken for success.
	Response   any
	IsComplete func() bool
}

// Client calls one provider. It is safe for concurrent use.
type Client struct {
	protocol   Protocol
	baseURL    config.URL
	httpClient *http.Client
	breaker    *gobreaker.CircuitBreaker[struct{}]
	// pausedUntil is the end of the latest Retry-After delay, or nil.
	pausedUntil atomic.Pointer[time.Time]
}

// NewBearerClient returns a Client for a protocol of api/providers.yaml: it sends settings.Key as a bearer token,
// and classifies responses with ClassifyByStatus. name labels errors, logs and metrics.
func NewBearerClient(name string, settings config.Provider, timeout time.Duration) *Client {
	authorize := func(httpRequest *http.Request, _ []byte) error {
		httpRequest.Header.Set("Authorization", "Bearer "+string(settings.Key))
		return nil
	}
	protocol := Protocol{Name: name, Authorize: authorize, ClassifyResponse: ClassifyByStatus}
	return NewClient(protocol, settings.URL, timeout)
}

// NewClient returns a Client for the provider at baseURL. Each request ends within timeout.
func NewClient(protocol Protocol, baseURL config.URL, timeout time.Duration) *Client {
	return &Client{
		protocol: protocol,
		baseURL:  baseURL,
		breaker:  newBreaker(protocol),
		httpClient: &http.Client{
			Timeout:       timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				MaxIdleConnsPerHost: maxIdleConnections,
				IdleConnTimeout:     30 * time.Second,
				TLSHandshakeTimeout: timeout,
			},
		},
	}
}

// IsUnavailable reports whether Do would return ErrCircuitOpen: a Retry-After delay has not elapsed, the circuit
// breaker is open, or its probe is in progress.
func (c *Client) IsUnavailable() bool {
	if c.isPaused() {
		return true
	}
	state, counts := c.breaker.State(), c.breaker.Counts()
	return state == gobreaker.StateOpen || state == gobreaker.StateHalfOpen && counts.Requests > counts.TotalExclusions
}

// Do sends request once. It returns a *RejectionError for a final rejection, and ErrCircuitOpen if it sent nothing.
// Any other error leaves the outcome unknown. Errors never quote the path, a header or a body.
func (c *Client) Do(ctx context.Context, request Request) error {
	httpRequest, err := c.buildRequest(ctx, request)
	if err == nil {
		err = c.sendThroughBreaker(httpRequest, request)
		requestCounter.WithLabelValues(c.protocol.Name, getOutcome(err)).Inc()
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The URL can hold a payment key.
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.protocol.Name, err)
	}
	return nil
}

// buildRequest encodes and authorizes request. Its errors are local, so the circuit breaker does not count them.
func (c *Client) buildRequest(ctx context.Context, request Request) (httpRequest *http.Request, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var body []byte
	if request.Body != nil {
		body, err = json.Marshal(request.Body)
		if err != nil {
			return nil, errors.New("the request body cannot be encoded as JSON")
		}
	}
	requestURL := c.baseURL.Join(request.Path)
	httpRequest, err = http.NewRequestWithContext(ctx, request.Method, requestURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	httpRequest.GetBody = nil // With it, net/http would resend a request that has an Idempotency-Key.
	maps.Copy(httpRequest.Header, request.Header)
	if body != nil {
		httpRequest.Header.Set("Content-Type", "application/json")
	}
	return httpRequest, c.protocol.Authorize(httpRequest, body)
}

// sendThroughBreaker returns ErrCircuitOpen, and sends nothing, during a Retry-After delay or while the circuit
// breaker is open.
func (c *Client) sendThroughBreaker(httpRequest *http.Request, request Request) error {
	if c.isPaused() {
		return ErrCircuitOpen
	}
	var err error
	if isRetry(httpRequest.Context()) && c.breaker.State() != gobreaker.StateOpen {
		err = c.sendRequest(httpRequest, request)
	} else {
		_, err = c.breaker.Execute(func() (struct{}, error) { return struct{}{}, c.sendRequest(httpRequest, request) })
	}
	if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
		return ErrCircuitOpen
	}
	if response, ok := errors.AsType[*ResponseError](err); ok && response.Class == Outage && response.RetryAfter > 0 {
		c.pausedUntil.Store(new(time.Now().Add(response.RetryAfter)))
	}
	return err
}

func (c *Client) isPaused() bool {
	until := c.pausedUntil.Load()
	return until != nil && time.Now().Before(*until)
}

func (c *Client) sendRequest(httpRequest *http.Request, request Request) error {
	response, err := c.httpClient.Do(httpRequest)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return c.parseErrorResponse(response, body)
	case request.Response != nil && (json.Unmarshal(body, request.Response) != nil || !request.IsComplete()):
		return fmt.Errorf("HTTP %d with an invalid response body", response.StatusCode)
	}
	return nil
}

// parseErrorResponse returns a *RejectionError or a *ResponseError for a non-2xx response.
func (c *Client) parseErrorResponse(response *http.Response, body []byte) error {
	status := response.StatusCode
	var rejection RejectionError
	if json.Unmarshal(body, &rejection) != nil || !errorCodePattern.MatchString(rejection.Code) {
		rejection = RejectionError{}
	}
	class := c.protocol.ClassifyResponse(status, rejection.Code)
	if class == Rejected {
		if rejection.Code == "" {
			rejection.Code = "http_" + strconv.Itoa(status)
		}
		return &rejection
	}
	return &ResponseError{StatusCode: status, Code: rejection.Code, Class: class, RetryAfter: parseRetryAfter(response)}
}
