package provider_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/provider"
)

func TestClient_HonoursRetryAfter(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		status   int
		header   string
		expected time.Duration
	}{
		"Seconds":     {429, "45", 45 * time.Second},
		"Overflow":    {503, "99999999999999999999999", time.Minute},
		"FutureDate":  {503, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), time.Minute},
		"PastDate":    {503, "Sun, 06 Nov 1994 08:49:37 GMT", 0},
		"Negative":    {429, "-5", 0},
		"Missing":     {429, "", 0},
		"OtherStatus": {500, "45", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requestCount atomic.Int64
			client := newTestClient(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
				requestCount.Add(1)
				w.Header().Set("Retry-After", testCase.header)
				w.WriteHeader(testCase.status)
			})
			var response *provider.ResponseError
			require.ErrorAs(t, sendRequest(t.Context(), client), &response)
			require.Equal(t, testCase.expected, response.RetryAfter)

			isPaused := testCase.expected > 0
			require.Equal(t, isPaused, client.IsUnavailable())
			require.Error(t, sendRequest(t.Context(), client))
			require.Equal(t, isPaused, requestCount.Load() == 1)
		})
	}
}
