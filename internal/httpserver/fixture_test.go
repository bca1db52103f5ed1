package httpserver_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
)

const validBody = `{"customer":{"id":"c-1","phone":"010-2345-6789"},"shop":{"id":"s-1","name":"망원 김밥"},
"fulfillment":{"type":"pickup"},
"lines":[{"menu_id":"m","name":"김밥","unit_price":4500,"quantity":2,
"options":[{"id":"o","name":"단무지 빼기","price":0}]}],
"payments":[{"method":"cash_on_delivery","amount":9000}],
"cash_receipt":{"purpose":"business_expense","identity":{"kind":"business","number":"124-81-00998"}}}`

var secretConfig = config.Tokens{JWTSecret: "0123456789abcdef0123456789abcdef"}

// postFunc posts body to a route that decodes and validates it as an order, and responds with the decoded value.
type postFunc func(token, body string) *httptest.ResponseRecorder

func newPostFunc(t testing.TB, access config.Access) postFunc {
	t.Helper()
	routes, err := httpserver.New(t.Context(), auth.OrderAPI, access, func(context.Context) error { return nil })
	require.NoError(t, err)
	routes.POST("/v1/orders/:number/cancel", func(c echo.Context) error {
		body, err := httpserver.ReadBody[orderapi.CreateOrderRequest](c)
		if err == nil {
			err = orderrequest.ToDetails(body).Normalize()
		}
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, body)
	})
	return func(token, body string) *httptest.ResponseRecorder {
		const path = "/v1/orders/1/cancel" // Customers and support have access to this route.
		request := httptest.NewRequestWithContext(context.Background(), http.MethodPost, path, strings.NewReader(body))
		response := httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		routes.ServeHTTP(response, request)
		return response
	}
}

func signToken(t testing.TB, role order.Role, id string) string {
	t.Helper()
	token, err := auth.SignToken(secretConfig, order.Actor{Role: role, ID: id}, time.Hour)
	require.NoError(t, err)
	return token
}

func signClaims(t *testing.T, method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
	t.Helper()
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = "one"
	signed, err := token.SignedString(key)
	require.NoError(t, err)
	return signed
}
