package harness

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

// Interceptor handles a proxied request, and may pass it to forward, which sends it to the server. The request's
// context is cancelled when the client disconnects or is killed.
type Interceptor func(w http.ResponseWriter, r *http.Request, body []byte, forward http.Handler)

// Intercept starts an HTTP proxy for serverURL that passes every request to intercept, and returns the proxy's URL.
func Intercept(t testing.TB, serverURL string, intercept Interceptor) string {
	t.Helper()
	target, err := url.Parse(serverURL)
	require.NoError(t, err)
	forward := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:    &http.Transport{DisableKeepAlives: true},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			intercept(w, r, body, forward)
		}
	}))
	t.Cleanup(func() {
		_ = proxy.Config.Close() // Aborts the blocked requests, for which proxy.Close would wait.
		proxy.Close()
	})
	return proxy.URL
}
