package httpserver_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

func TestReadBody_AcceptsEquivalentEncodings(t *testing.T) {
	t.Parallel()
	post, token := newPostFunc(t, config.Access{Tokens: secretConfig}), signToken(t, order.RoleSupport, "web")
	expected := post(token, validBody)
	require.Equal(t, http.StatusOK, expected.Code)
	for _, body := range []string{
		"\uFEFF" + validBody + "\r\n",
		strings.Replace(validBody, "4500", "4500.0", 1),
		strings.Replace(validBody, `"pickup"`, `"pickup","fee":null,"note":null`, 1),
	} {
		require.Equal(t, expected.Body.String(), post(token, body).Body.String())
	}
}

func TestReadBody_ReportsCauseOfInvalidBody(t *testing.T) {
	t.Parallel()
	post, token := newPostFunc(t, config.Access{Tokens: secretConfig}), signToken(t, order.RoleSupport, "web")
	for _, testCase := range []struct {
		original, replacement string
		status                int
		detail                string
	}{
		{validBody, "", 400, "empty"},
		{validBody, validBody + "{}", 400, "after top-level value"},
		{validBody, `{"tip":1,`, 400, "unexpected EOF"},
		{"망원", "\xb8\xc1", 400, "invalid UTF-8"},
		{`"quantity":2`, `"quantity":2,"quantity":3`, 400, "duplicate"},
		{"망원", strings.Repeat("a", 256<<10), 413, "256 KiB"},
		{validBody, "[]", 422, "must be an object"},
		{`"quantity"`, `"Quantity"`, 422, "/lines/0/Quantity is not a known field"},
		{"4500", `"4,500"`, 422, "/lines/0/unit_price must be a whole number"},
		{"4500", "4500.5", 422, "/lines/0/unit_price must be a whole number"},
		{"4500", "1e30", 422, "/lines/0/unit_price must be a whole number from 0 to"},
		{`,"price":0`, "", 422, "/lines/0/options/0/price must be a whole number"},
		{`"price":0`, `"price":null`, 422, "/lines/0/options/0/price must be a whole number"},
		{`"c-1"`, "1", 422, "/customer/id must be text"},
	} {
		response := post(token, strings.Replace(validBody, testCase.original, testCase.replacement, 1))
		var problem api.Problem
		require.NoError(t, json.Unmarshal(response.Body.Bytes(), &problem))
		require.Equal(t, testCase.status, response.Code, testCase.detail)
		require.Contains(t, problem.Detail, testCase.detail)
		require.Equal(t, "application/problem+json", response.Header().Get("Content-Type"))
	}
}

func FuzzReadBody(f *testing.F) {
	post, token := newPostFunc(f, config.Access{Tokens: secretConfig}), signToken(f, order.RoleSupport, "web")
	f.Add(validBody)
	f.Add(strings.Replace(validBody, `"business","number":"124-81-00998"`,
		`"mobile","number":"+82 10 2345 6789"`, 1))
	f.Fuzz(func(t *testing.T, body string) {
		response := post(token, body)
		require.Less(t, response.Code, 500)
		if response.Code == http.StatusOK {
			require.Equal(t, response.Body.String(), post(token, response.Body.String()).Body.String())
		}
	})
}
