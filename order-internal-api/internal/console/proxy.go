package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
)

// Only these headers are forwarded, so cookies and redirects are not.
var (
	requestHeaders  = []string{echo.HeaderAuthorization, echo.HeaderContentType, "Idempotency-Key", "If-Match"}
	responseHeaders = []string{echo.HeaderContentType, "ETag", "Idempotent-Replayed", echo.HeaderRetryAfter}
)

// proxy forwards the page's requests to another service, so that the page needs only one origin. Requests carry
// the user's token: this service has no permissions of its own there.
type proxy struct {
	serviceName string
	// settingName is the environment variable of baseURL.
	settingName string
	baseURL     config.URL
}

// forwardRequest sends the request of c to path, without its query, and relays the response. It returns an
// httpserver.CodeUnavailable error if baseURL is not set or the service does not respond.
func (p proxy) forwardRequest(c echo.Context, path string) error {
	if p.baseURL == "" {
		return order.Errorf(httpserver.CodeUnavailable, "%s is not set, so the console cannot reach %s",
			p.settingName, p.serviceName)
	}
	target, err := url.Parse(p.baseURL.Join(path))
	if err != nil {
		return fmt.Errorf("build the URL for %s: %w", p.serviceName, errors.Unwrap(err)) // err can quote a password.
	}
	var proxyErr error
	reverseProxy := httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL, request.Out.Host = target, ""
			request.Out.Header = filterHeaders(request.In.Header, requestHeaders)
			request.Out.Header[echo.HeaderXForwardedFor] = request.In.Header[echo.HeaderXForwardedFor]
			request.SetXForwarded() // The access log of order-api needs the user's address.
			request.Out.Header.Set(echo.HeaderXRequestID, c.Response().Header().Get(echo.HeaderXRequestID))
		},
		ModifyResponse: func(response *http.Response) error {
			response.Header = filterHeaders(response.Header, responseHeaders)
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {
			proxyErr = order.Errorf(httpserver.CodeUnavailable, "%s (%s) did not respond", p.serviceName, p.settingName)
		},
	}
	reverseProxy.ServeHTTP(c.Response(), c.Request())
	return proxyErr
}

// filterHeaders returns the first value in header of each of names.
func filterHeaders(header http.Header, names []string) http.Header {
	filtered := http.Header{}
	for _, name := range names {
		if value := header.Get(name); value != "" {
			filtered.Set(name, value)
		}
	}
	return filtered
}
