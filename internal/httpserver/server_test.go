package httpserver_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

const cancelPath = "/v1/orders/s-1/cancel"

// startServer returns the URL of a server whose one route reads a body and responds with its path parameter.
func startServer(t *testing.T, tokens config.Tokens) string {
	t.Helper()
	access := config.Access{Tokens: tokens}
	routes, err := httpserver.New(t.Context(), auth.OrderAPI, access, func(context.Context) error { return nil })
	require.NoError(t, err)
	routes.POST("/v1/orders/:number/cancel", func(c echo.Context) error {
		if _, err := httpserver.ReadBody[struct{}](c); err != nil {
			return err
		}
		return c.String(http.StatusOK, c.Param("number"))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}

// sendRequest returns the response's status code and body, joined by a space.
func sendRequest(t *testing.T, method, url, token, encoding string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}"))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Encoding", encoding)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func TestServer_FollowsHTTPConventions(t *testing.T) {
	t.Parallel()
	url, token := startServer(t, secretConfig), signToken(t, order.RoleSupport, "web")
	require.Equal(t, "200 ", sendRequest(t, http.MethodHead, url+"/healthz", "", ""))
	require.Equal(t, "200 ok\n", sendRequest(t, http.MethodGet, url+"/healthz/", "", ""))
	require.Equal(t, "200 s-1", sendRequest(t, http.MethodPost, url+cancelPath+"/", token, "identity"))
	require.Equal(t, "200 s%2F", sendRequest(t, http.MethodPost, url+"/v1/orders/s%2F/cancel", token, ""))
	require.Regexp(t, `^401 `, sendRequest(t, http.MethodPost, url+cancelPath+"/", "", ""))
	require.Regexp(t, `^415 .*gzip`, sendRequest(t, http.MethodPost, url+cancelPath, token, "gzip"))
}

func TestServer_IsNotReadyUntilItHasKeys(t *testing.T) {
	t.Parallel()
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	var isUp atomic.Bool
	keyServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !isUp.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		const format = `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"one","x":%q}]}`
		_, _ = fmt.Fprintf(w, format, base64.RawURLEncoding.EncodeToString(publicKey))
	}))
	defer keyServer.Close()
	url := startServer(t, config.Tokens{JWKSURL: config.URL(keyServer.URL), JWTAudience: "orders"})
	claims := jwt.MapClaims{
		"role": "support", "sub": "web", "exp": time.Now().Add(time.Hour).Unix(), "aud": "orders",
	}
	token := signClaims(t, jwt.SigningMethodEdDSA, privateKey, claims)

	require.Regexp(t, `^503 .*ORDER_JWKS_URL`, sendRequest(t, http.MethodGet, url+"/readyz", "", ""))
	require.Regexp(t, `^503 .*ORDER_JWKS_URL`, sendRequest(t, http.MethodPost, url+cancelPath, token, ""))
	isUp.Store(true)
	isReady := func() bool { return sendRequest(t, http.MethodGet, url+"/readyz", "", "") == "200 ok\n" }
	polltest.WaitUntil(t, "the server to be ready", isReady)
	require.Equal(t, "200 s-1", sendRequest(t, http.MethodPost, url+cancelPath, token, ""))
	require.Regexp(t, `^401 `, sendRequest(t, http.MethodPost, url+cancelPath, token+"x", ""))
}
