// Package client calls order-api and order-internal-api.
//
// Every method retries lost responses, 429, 502, 503 and 504 with the same request and idempotency key, until
// Config.Timeout elapses or its context ends. An error response is returned as a [*ProblemError].
package client

//go:generate go tool oapi-codegen -config codegen/order-api.yaml ../api/source/order-api.yaml
//go:generate go tool oapi-codegen -config codegen/order-internal-api.yaml ../api/source/order-internal-api.yaml
//go:generate gofmt -r "externalRef0 -> api" -w order_api.gen.go order_internal_api.gen.go

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const defaultTimeout = time.Minute

// TokenSource returns a bearer token. It is called before every attempt and reconnection, possibly concurrently, so it
// should cache its token and refresh it before it expires. An error from it ends the call.
type TokenSource func(ctx context.Context) (string, error)

// NewStaticTokenSource returns a TokenSource that always returns token.
func NewStaticTokenSource(token string) TokenSource {
	return func(context.Context) (string, error) { return token, nil }
}

// Config configures a Client. It needs TokenSource and at least one URL.
type Config struct {
	// GatewayURL is the address of both APIs. It is the default of APIURL and InternalAPIURL.
	GatewayURL string
	// APIURL is the address of order-api, and InternalAPIURL that of order-internal-api.
	APIURL, InternalAPIURL string
	TokenSource            TokenSource
	// Timeout limits a call, including its retries. The default is one minute. It does not apply to streams.
	Timeout time.Duration
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
}

// Client is safe for concurrent use. It does not follow redirects.
type Client struct {
	config     Config
	httpClient *http.Client
	ifMatch    string
}

// New returns a Client, or an error if config lacks TokenSource or a URL, or has an invalid URL.
func New(config Config) (*Client, error) {
	if config.TokenSource == nil {
		return nil, errors.New("client: Config.TokenSource must be set")
	}
	if cmp.Or(config.GatewayURL, config.APIURL, config.InternalAPIURL) == "" {
		return nil, errors.New("client: Config.GatewayURL, APIURL or InternalAPIURL must be set")
	}
	for _, baseURL := range []*string{&config.APIURL, &config.InternalAPIURL} {
		*baseURL = strings.TrimRight(cmp.Or(*baseURL, config.GatewayURL), "/")
		if *baseURL != "" && !isHTTPURL(*baseURL) {
			return nil, fmt.Errorf("client: %q is not an http or https URL", *baseURL)
		}
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	return &Client{config: config, httpClient: &http.Client{
		Transport:     config.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// IfVersion returns a copy of c whose commands fail with the code stale_version unless the order is at version.
func (c *Client) IfVersion(version int) *Client {
	conditional := *c
	conditional.ifMatch = fmt.Sprintf(`"%d"`, version)
	return &conditional
}

func isHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}
