package sandbox_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
)

// startValidatingFixture is like startFixture, but validates every authenticated request and its response against
// api/providers.yaml.
func startValidatingFixture(t *testing.T) fixture {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile("../../../api/providers.yaml")
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	router, err := gorillamux.NewRouter(spec)
	require.NoError(t, err)

	server := httptest.NewUnstartedServer(nil)
	cfg := sandboxtest.Settings(t, server.Listener.Addr().String())
	providers, err := sandbox.Open(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { server.Close(); require.NoError(t, providers.Close()) })
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		recorded := httptest.NewRecorder()
		providers.ServeHTTP(recorded, r)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Header.Get("Authorization") != "" || r.Header.Get("Webhook-Id") != "" {
			if err := validateExchange(router, r, recorded); err != nil {
				t.Errorf("%s %s: %v", r.Method, r.URL, err)
			}
		}
		maps.Copy(w.Header(), recorded.Header())
		w.WriteHeader(recorded.Code)
		_, _ = recorded.Body.WriteTo(w)
	})
	server.Start()
	return newFixture(t, sandboxtest.Server{Client: sandbox.NewClient(server.URL), Sandbox: cfg, URL: server.URL})
}

// validateExchange returns an error if the response does not match the OpenAPI document, or if the request does not
// match it and the status is not 400.
func validateExchange(router routers.Router, r *http.Request, recorded *httptest.ResponseRecorder) error {
	route, parameters, err := router.FindRoute(r)
	if err != nil {
		return err
	}
	if route.Operation.Responses.Status(recorded.Code) == nil {
		return fmt.Errorf("status %d is not listed", recorded.Code)
	}
	request := &openapi3filter.RequestValidationInput{
		Request: r, Route: route, PathParams: parameters,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if recorded.Code != http.StatusBadRequest {
		err = openapi3filter.ValidateRequest(r.Context(), request)
	}
	response := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: recorded.Code, Header: recorded.Header(),
	}
	return errors.Join(err, openapi3filter.ValidateResponse(r.Context(), response.SetBodyBytes(recorded.Body.Bytes())))
}
