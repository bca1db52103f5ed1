package provider

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// maxRetryAfter bounds a Retry-After delay, so that one wrong header cannot outlast an order's timers.
const maxRetryAfter = time.Minute

// parseRetryAfter returns the delay in the Retry-After header of a 429 or 503 response, at most maxRetryAfter.
// It returns 0 for any other status, and for a header that is neither a count of seconds nor a future date.
func parseRetryAfter(response *http.Response) time.Duration {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	value := response.Header.Get("Retry-After")
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	return max(0, min(time.Until(date), maxRetryAfter))
}
