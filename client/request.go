package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
)

const (
	// attemptTimeout exceeds every service's own request timeout.
	attemptTimeout  = 15 * time.Second
	maxProblemBytes = 1 << 20
)

// request describes one call. The generated methods build it.
type request struct {
	method, url    string
	query          url.Values
	idempotencyKey string
	body           any
}

var pathPlaceholder = regexp.MustCompile(`\{\w+\}`)

// formatPath replaces each {placeholder} in template with the next parameter, escaped as one path segment.
func formatPath(template string, parameters ...any) string {
	for i, parameter := range parameters {
		parameters[i] = url.PathEscape(fmt.Sprint(parameter))
	}
	return fmt.Sprintf(pathPlaceholder.ReplaceAllString(template, "%s"), parameters...)
}

// addQuery adds the query parameter name to r, unless value is zero.
func addQuery[T comparable](r *request, name string, value T) {
	var zero T
	if value == zero {
		return
	}
	if r.query == nil {
		r.query = url.Values{}
	}
	r.query.Set(name, fmt.Sprint(value))
}

// addQueryList adds the query parameter name to r as a comma-separated list, unless values is empty.
func addQueryList[T ~string](r *request, name string, values []T) {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = string(value)
	}
	addQuery(r, name, strings.Join(items, ","))
}

// sendRequest sends r with retries, and decodes the response body into result unless result is nil.
func (c *Client) sendRequest(ctx context.Context, r request, result any) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	var lastRetryableErr error
	body, err := Retry(ctx, func() ([]byte, error) {
		body, err := c.readResponse(ctx, r)
		if IsRetryable(err) {
			lastRetryableErr = err
		}
		return body, err
	})
	if _, isProblem := errors.AsType[*ProblemError](err); err != nil && !isProblem && !IsRetryable(err) {
		// The last attempt was not sent, as when TokenSource fails. An earlier one may have taken effect.
		err = errors.Join(err, lastRetryableErr)
	}
	if err != nil || result == nil {
		return err
	}
	if err := json.Unmarshal(body, result); err != nil {
		return fmt.Errorf("decode response of %s %s: %w", r.method, r.url, err)
	}
	return nil
}

// readResponse makes one attempt, and returns the whole response body.
func (c *Client) readResponse(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	response, err := c.openResponse(ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("%w: read body: %w", ErrNoResponse, err)
	}
	return body, nil
}

// openResponse sends r once, and returns a successful response whose body the caller must close. It returns a
// *ProblemError for a status of 300 or above, and an error that wraps ErrNoResponse for a transport failure.
func (c *Client) openResponse(ctx context.Context, r request) (*http.Response, error) {
	httpRequest, err := c.buildHTTPRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	response, err := c.httpClient.Do(httpRequest)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoResponse, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblemBytes)) // The status is valid without the body.
	return nil, ParseProblem(response.StatusCode, response.Header.Get("Retry-After"), body)
}

func (c *Client) buildHTTPRequest(ctx context.Context, r request) (*http.Request, error) {
	if strings.HasPrefix(r.url, "/") {
		return nil, fmt.Errorf("client: Config has no URL for the API of %s %s", r.method, r.url)
	}
	token, err := c.config.TokenSource(ctx)
	if err != nil {
		return nil, fmt.Errorf("get token: %w", err)
	}
	var body bytes.Buffer
	headers := map[string]string{
		"Authorization": "Bearer " + strings.TrimSpace(token), "Idempotency-Key": r.idempotencyKey,
		"If-Match": c.ifMatch,
	}
	if r.body != nil {
		headers["Content-Type"] = "application/json"
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // Escapes count towards the size limit of a body.
		if err := encoder.Encode(r.body); err != nil {
			return nil, fmt.Errorf("encode request: %w", err)
		}
	}
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, r.url, &body)
	if err != nil {
		return nil, err
	}
	httpRequest.URL.RawQuery = r.query.Encode()
	for name, value := range headers {
		// The transport rejects such a value with an error that is indistinguishable from a lost response.
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("client: header %s contains a control character", name)
		}
		if value != "" {
			httpRequest.Header.Set(name, value)
		}
	}
	return httpRequest, nil
}
