package e2e

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/openapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/streamtest"
)

// fixture is one test's handle on a deployment. It validates every response against the OpenAPI files.
type fixture struct {
	*harness.Deployment
	t   *testing.T
	api *harness.Process
}

// newSharedFixture marks t as parallel and returns a fixture on the shared, running deployment.
func newSharedFixture(t *testing.T) fixture {
	t.Parallel()
	d := harness.GetSharedDeployment(t)
	return fixture{d, t, d.API}
}

// newFixture marks t as parallel and returns a fixture on a new deployment, without starting a process.
func newFixture(t *testing.T, options harness.Options) fixture {
	t.Parallel()
	d := harness.New(t, options)
	return fixture{d, t, d.API}
}

// fastRepublishSetting redelivers a lost event quickly. It is for tests that kill a processor or purge the queue.
const fastRepublishSetting = "ORDER_REPUBLISH_AFTER=2s"

func (f fixture) startProcesses(processes ...*harness.Process) {
	f.t.Helper()
	harness.StartEach(f.t, processes...)
}

// startAllExceptInternalAPI starts every process except order-internal-api.
func (f fixture) startAllExceptInternalAPI() {
	f.t.Helper()
	f.startProcesses(slices.Concat(f.APIs, f.Processors, []*harness.Process{f.Sandbox})...)
}

// withAPI returns a copy of f that sends its requests to api.
func (f fixture) withAPI(api *harness.Process) fixture {
	f.api = api
	return f
}

// runSubtest runs test as a parallel subtest on the same deployment.
func (f fixture) runSubtest(name string, test func(f fixture)) {
	f.t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(fixture{f.Deployment, t, f.api})
	})
}

var (
	checkoutActor   = order.Actor{Role: order.RoleCheckout, ID: "cart"}
	supportActor    = order.Actor{Role: order.RoleSupport, ID: "desk"}
	readerActor     = order.Actor{Role: order.RoleReader, ID: "settlement"}
	deliveryActor   = order.Actor{Role: order.RoleDelivery, ID: "riders"}
	dispatcherActor = order.Actor{Role: order.RoleDispatcher, ID: "routing"}
)

func getCustomerActor(o api.Order) order.Actor {
	return order.Actor{Role: order.RoleCustomer, ID: o.Customer.ID}
}

func getShopActor(o api.Order) order.Actor { return order.Actor{Role: order.RoleShop, ID: o.Shop.ID} }

// apiRequest is a request to order-api. If actor is set, a token for it replaces authorization.
type apiRequest struct {
	actor                   order.Actor
	method, path, body      string
	idempotencyKey, ifMatch string
	authorization           string
}

// apiResponse is a response whose body is decoded into problem for an error status, and otherwise into order.
type apiResponse struct {
	status  int
	header  http.Header
	body    string
	order   api.Order
	problem api.Problem
}

func (a apiResponse) isReplayed() bool { return a.header.Get("Idempotent-Replayed") == "true" }

// loadSpecRouter returns a function that loads the OpenAPI file of service once.
func loadSpecRouter(service auth.Service) func() (routers.Router, error) {
	return sync.OnceValues(func() (routers.Router, error) {
		spec, err := openapi.LoadSpec(context.Background(), string(service)+".yaml")
		if err != nil {
			return nil, err
		}
		return legacy.NewRouter(spec)
	})
}

var loadOrderAPIRouter, loadInternalAPIRouter = loadSpecRouter(auth.OrderAPI), loadSpecRouter(auth.InternalAPI)

var orderAPIClient = http.Client{Timeout: polltest.WaitTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

// sendRequest sends request, and retries on 503 for up to polltest.WaitTimeout. It is safe for concurrent use.
func (f fixture) sendRequest(request apiRequest) (response apiResponse) {
	f.t.Helper()
	polltest.PollUntil(func() bool {
		response = f.sendRequestOnce(request)
		return response.status != http.StatusServiceUnavailable
	})
	return response
}

func (f fixture) sendRequestOnce(request apiRequest) apiResponse {
	f.t.Helper()
	response, err := f.roundTrip(request)
	assert.NoError(f.t, err, "%s %s", request.method, request.path)
	return response
}

// roundTrip sends request once. It returns an error if that fails, or if the response violates the OpenAPI file.
func (f fixture) roundTrip(request apiRequest) (apiResponse, error) {
	httpRequest, err := http.NewRequestWithContext(f.t.Context(), request.method, f.api.URL+request.path,
		strings.NewReader(request.body))
	if err != nil {
		return apiResponse{}, err
	}
	if request.actor.Role != "" {
		request.authorization = f.newBearerToken(request.actor, time.Hour)
	}
	for name, value := range map[string]string{
		"Authorization": request.authorization, "Idempotency-Key": request.idempotencyKey, "If-Match": request.ifMatch,
	} {
		if value != "" {
			httpRequest.Header.Set(name, value)
		}
	}
	httpResponse, err := orderAPIClient.Do(httpRequest) //nolint:bodyclose // It is closed below.
	if err != nil {
		return apiResponse{}, err
	}
	defer httpResponse.Body.Close()
	isStream := httpResponse.Header.Get("Content-Type") == "text/event-stream"
	readBody := func() ([]byte, error) { return io.ReadAll(httpResponse.Body) }
	if isStream {
		readBody = streamtest.NewStream(httpResponse).ReadData
	}
	body, err := readBody()
	if err != nil {
		return apiResponse{}, err
	}
	response := apiResponse{status: httpResponse.StatusCode, header: httpResponse.Header, body: string(body)}
	if response.status >= http.StatusBadRequest {
		err = json.Unmarshal(body, &response.problem)
	} else if len(body) > 0 {
		err = json.Unmarshal(body, &response.order)
	}
	if err != nil || isStream {
		return response, err
	}
	return response, f.validateResponse(httpRequest, httpResponse, body)
}

func (f fixture) validateResponse(request *http.Request, response *http.Response, body []byte) error {
	loadRouter := loadOrderAPIRouter
	if f.api == f.InternalAPI {
		loadRouter = loadInternalAPIRouter
	}
	routes, err := loadRouter()
	if err != nil {
		return err
	}
	route, _, err := routes.FindRoute(request)
	if err != nil {
		if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
			return nil
		}
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
}

func (f fixture) newBearerToken(actor order.Actor, lifetime time.Duration) string {
	token, err := auth.SignToken(config.Tokens{JWTSecret: config.Secret(f.GetSetting("ORDER_JWT_SECRET"))},
		actor, lifetime)
	assert.NoError(f.t, err)
	return "Bearer " + token
}

// requireStatus sends request and returns the response. It fails the test unless the response has status.
func (f fixture) requireStatus(status int, request apiRequest) apiResponse {
	f.t.Helper()
	response := f.sendRequest(request)
	require.Equal(f.t, status, response.status, "%s %s as %s: %s", request.method, request.path, request.actor.Role,
		response.body)
	return response
}

// requireProblem sends request, and fails the test unless the response has status and the problem code.
func (f fixture) requireProblem(status int, code string, request apiRequest) {
	f.t.Helper()
	require.Equal(f.t, code, f.requireStatus(status, request).problem.Code)
}

// sendConcurrently calls send concurrently for all requests, and returns the responses in the same order.
func sendConcurrently(send func(apiRequest) apiResponse, requests []apiRequest) []apiResponse {
	responses := make([]apiResponse, len(requests))
	var senders sync.WaitGroup
	for i, request := range requests {
		senders.Go(func() { responses[i] = send(request) })
	}
	senders.Wait()
	return responses
}
