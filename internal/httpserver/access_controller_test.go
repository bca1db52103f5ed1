package httpserver_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
)

func TestAccessController_RejectsInvalidTokens(t *testing.T) {
	t.Parallel()
	post := newPostFunc(t, config.Access{Tokens: secretConfig})
	secret, expiresAt := []byte(secretConfig.JWTSecret), time.Now().Add(time.Hour).Unix()
	signHS256 := func(claims jwt.MapClaims) string { return signClaims(t, jwt.SigningMethodHS256, secret, claims) }
	validClaims := jwt.MapClaims{"role": "support", "sub": "web", "exp": expiresAt}
	require.Equal(t, http.StatusOK, post(signHS256(validClaims), validBody).Code)
	for name, token := range map[string]string{
		"none":         "",
		"unsigned":     signClaims(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, validClaims),
		"wrong secret": signClaims(t, jwt.SigningMethodHS256, []byte("another"), validClaims),
		"expired":      signHS256(jwt.MapClaims{"role": "support", "sub": "web", "exp": 1}),
		"no expiry":    signHS256(jwt.MapClaims{"role": "support", "sub": "web"}),
		"no subject":   signHS256(jwt.MapClaims{"role": "customer", "exp": expiresAt}),
		"system role":  signHS256(jwt.MapClaims{"role": "system", "sub": "web", "exp": expiresAt}),
	} {
		require.Equal(t, http.StatusUnauthorized, post(token, validBody).Code, name)
	}
}

func TestAccessController_RejectsCachedTokenAfterExpiry(t *testing.T) {
	t.Parallel()
	post := newPostFunc(t, config.Access{Tokens: secretConfig})
	token, err := auth.SignToken(secretConfig, order.Actor{Role: order.RoleSupport, ID: "web"}, 3*time.Second)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, post(token, validBody).Code)
	isRejected := func() bool { return post(token, validBody).Code == http.StatusUnauthorized }
	require.Eventually(t, isRejected, 20*time.Second, 100*time.Millisecond)
}

func TestAccessController_VerifiesTokensWithJWKS(t *testing.T) {
	t.Parallel()
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	keyServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const format = `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"one","x":%q}]}`
		_, _ = fmt.Fprintf(w, format, base64.RawURLEncoding.EncodeToString(publicKey))
	}))
	defer keyServer.Close()
	tokenConfig := config.Tokens{JWKSURL: config.URL(keyServer.URL), JWTAudience: "orders"}
	post := newPostFunc(t, config.Access{Tokens: tokenConfig})

	claims := jwt.MapClaims{"role": "support", "sub": "web", "exp": time.Now().Add(time.Hour).Unix(), "aud": "orders"}
	require.Equal(t, http.StatusOK, post(signClaims(t, jwt.SigningMethodEdDSA, privateKey, claims), validBody).Code)
	hmacToken := signClaims(t, jwt.SigningMethodHS256, []byte(publicKey), claims)
	require.Equal(t, http.StatusUnauthorized, post(hmacToken, validBody).Code)
	claims["aud"] = "payroll"
	otherAudienceToken := signClaims(t, jwt.SigningMethodEdDSA, privateKey, claims)
	require.Equal(t, http.StatusUnauthorized, post(otherAudienceToken, validBody).Code)
}

func TestAccessController_LimitsEachCustomerButNotSupport(t *testing.T) {
	t.Parallel()
	post := newPostFunc(t, config.Access{Tokens: secretConfig, RateLimit: 1})
	countRateLimited := func(token string, requestCount int) (count int) {
		for range requestCount {
			response := post(token, validBody)
			if response.Code == http.StatusTooManyRequests && response.Header().Get("Retry-After") != "" {
				count++
			}
		}
		return count
	}
	require.Positive(t, countRateLimited(signToken(t, order.RoleCustomer, "c-1"), 50))
	require.Zero(t, countRateLimited(signToken(t, order.RoleCustomer, "c-2"), 2))
	require.Zero(t, countRateLimited(signToken(t, order.RoleSupport, "web"), 50))
}

func TestAccessController_DeniesUnlistedRouteToEveryRole(t *testing.T) {
	t.Parallel()
	access := config.Access{Tokens: secretConfig}
	routes, err := httpserver.New(t.Context(), auth.Processor, access, func(context.Context) error { return nil })
	require.NoError(t, err)
	respondOK := func(c echo.Context) error { return c.NoContent(http.StatusOK) }
	routes.GET("/v1/overview", respondOK)
	routes.POST("/v1/overview", respondOK)
	routes.GET("/v1/unlisted", respondOK)
	routes.GET("/v1/orders/:number", respondOK) // Listed only for the other services.
	getStatus := func(role order.Role, method, path string) int {
		request, response := httptest.NewRequestWithContext(t.Context(), method, path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+signToken(t, role, "id"))
		routes.ServeHTTP(response, request)
		return response.Code
	}
	for _, role := range order.Roles {
		require.Equal(t, http.StatusForbidden, getStatus(role, http.MethodPost, "/v1/overview"), role)
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			require.Equal(t, http.StatusForbidden, getStatus(role, method, "/v1/unlisted"), role)
			require.Equal(t, http.StatusForbidden, getStatus(role, method, "/v1/orders/1"), role)
		}
		require.Equal(t, http.StatusMethodNotAllowed, getStatus(role, http.MethodDelete, "/v1/overview"), role)
		for _, path := range []string{"/v1/", "/v1/missing", "/v1/over", "/v1/orders", "/v1/overview/missing"} {
			require.Equal(t, http.StatusNotFound, getStatus(role, http.MethodGet, path), "%s %s", role, path)
		}
	}
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		require.Equal(t, http.StatusOK, getStatus(order.RoleReader, method, "/v1/overview"))
		require.Equal(t, http.StatusForbidden, getStatus(order.RoleShop, method, "/v1/overview"))
	}
}
