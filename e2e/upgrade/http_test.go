package upgrade

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/polltest"
)

type httpRequest struct {
	method, url, authorization, idempotencyKey, body string
}

type httpResponse struct {
	status   int
	replayed bool
	body     jsontext.Value
}

// orderFields are the fields of an order response that the assertions read by name.
type orderFields struct {
	Number  string `json:"number"`
	Status  string `json:"status"`
	Version int    `json:"version"`
	Refunds []struct {
		Status string `json:"status"`
	} `json:"refunds"`
}

// sendRequest repeats the request while the status is 503, as a client must.
func sendRequest(t *testing.T, request httpRequest) (response httpResponse) {
	t.Helper()
	polltest.WaitUntil(t, "a status other than 503 from "+request.url, func() bool {
		response = sendRequestOnce(t, request)
		return response.status != http.StatusServiceUnavailable
	})
	return response
}

func sendRequestOnce(t *testing.T, request httpRequest) httpResponse {
	t.Helper()
	requestBody := strings.NewReader(request.body)
	outgoing, err := http.NewRequestWithContext(t.Context(), request.method, request.url, requestBody)
	require.NoError(t, err)
	outgoing.Header.Set("Authorization", request.authorization)
	if request.idempotencyKey != "" {
		outgoing.Header.Set("Idempotency-Key", request.idempotencyKey)
	}
	response, err := http.DefaultClient.Do(outgoing)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return httpResponse{response.StatusCode, response.Header.Get("Idempotent-Replayed") == "true", body}
}

// getJSON returns the body of a GET, and fails the test unless the status is 200.
func getJSON(t *testing.T, url, authorization string) jsontext.Value {
	t.Helper()
	response := sendRequest(t, httpRequest{method: http.MethodGet, url: url, authorization: authorization})
	require.Equal(t, http.StatusOK, response.status, "GET %s: %s", url, response.body)
	return response.body
}

func decodeJSON[Target any, Text ~string | ~[]byte](t *testing.T, text Text) (target Target) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &target), "%s", text)
	return target
}
