package main

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/api/openapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

var (
	supportActor  = readmodeltest.Support
	readerActor   = order.Actor{Role: order.RoleReader, ID: "settlement"}
	customerActor = order.Actor{Role: order.RoleCustomer, ID: "c-1"}
	shopActor     = order.Actor{Role: order.RoleShop, ID: "s-1"}
)

// fixture runs order-internal-api with its own MongoDB database.
type fixture struct {
	t      testing.TB
	url    string
	cfg    config.InternalAPI
	model  *readmodel.Model
	server *echo.Echo
}

// newFixture starts a fixture. environ holds additional settings as NAME=value.
func newFixture(t testing.TB, environ ...string) *fixture {
	t.Helper()
	uri := stacktest.CreateMongoDatabase(t)
	model := readmodeltest.Open(t, uri)
	require.NoError(t, model.CreateMarker(t.Context(), readmodel.NewMarker("test", 1)))
	return newFixtureWithModel(t, model, append(environ, "ORDER_MONGO_URI="+uri)...)
}

func newFixtureWithModel(t testing.TB, model *readmodel.Model, environ ...string) *fixture {
	t.Helper()
	environ = append(environ, "ORDER_RATE_LIMIT=0", "ORDER_JWT_SECRET="+strings.Repeat("test", 8))
	cfg, err := config.Load[config.InternalAPI](environ)
	require.NoError(t, err)
	server, err := newServer(t.Context(), cfg, readmodel.NewReader(model))
	require.NoError(t, err)
	httpServer := httptest.NewServer(server)
	t.Cleanup(httpServer.Close)
	return &fixture{t: t, url: httpServer.URL, cfg: cfg, model: model, server: server}
}

func (f *fixture) writeOrders(orders ...*order.Order) {
	f.t.Helper()
	readmodeltest.Write(f.t, f.model, orders...)
}

func (f *fixture) signToken(actor order.Actor) string {
	f.t.Helper()
	token, err := auth.SignToken(f.cfg.Tokens, actor, time.Hour)
	require.NoError(f.t, err)
	return token
}

var getSpecRouter = sync.OnceValues(func() (routers.Router, error) {
	spec, err := openapi.LoadSpec(context.Background(), specFile)
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(spec)
})

type apiResponse struct {
	status int
	header http.Header
	body   []byte
}

// sendRequest validates each response under /v1/ against the OpenAPI file. The zero actor sends no token.
func (f *fixture) sendRequest(actor order.Actor, method, path, body string, header http.Header) apiResponse {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(body))
	require.NoError(f.t, err)
	maps.Copy(request.Header, header)
	if actor != (order.Actor{}) {
		request.Header.Set("Authorization", "Bearer "+f.signToken(actor))
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)

	if strings.HasPrefix(path, "/v1/") {
		router, err := getSpecRouter()
		require.NoError(f.t, err)
		route, _, err := router.FindRoute(request)
		require.NoError(f.t, err, path)
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
			Status:                 response.StatusCode, Header: response.Header,
		}
		require.NoError(f.t, openapi3filter.ValidateResponse(f.t.Context(), input.SetBodyBytes(text)), path)
	}
	return apiResponse{response.StatusCode, response.Header, text}
}

func (f *fixture) sendGet(actor order.Actor, path string) apiResponse {
	f.t.Helper()
	return f.sendRequest(actor, http.MethodGet, path, "", nil)
}

func getJSON[T any](f *fixture, actor order.Actor, path string) (value T) {
	f.t.Helper()
	response := f.sendGet(actor, path)
	require.Equal(f.t, http.StatusOK, response.status, "%s: %s", path, response.body)
	require.NoError(f.t, json.Unmarshal(response.body, &value))
	return value
}

// getSequences returns the sequence of each order number in the page or batch at path.
func (f *fixture) getSequences(actor order.Actor, path string) []int {
	f.t.Helper()
	return f.extractSequences(getJSON[internalapi.OrderPage](f, actor, path))
}

func (f *fixture) extractSequences(page internalapi.OrderPage) []int {
	f.t.Helper()
	sequences := []int{}
	for _, entry := range page.Orders {
		number, err := httpserver.ParseNumber(entry.Number)
		require.NoError(f.t, err)
		sequences = append(sequences, int(number.Sequence()))
	}
	return sequences
}

func getOrderPath(sequence int) string {
	return "/v1/orders/" + readmodeltest.NewNumber(sequence).String()
}

func getListPath(owner order.Actor) string {
	return "/v1/" + string(owner.Role) + "s/" + url.PathEscape(owner.ID) + "/orders"
}
