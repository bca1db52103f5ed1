// Package toss is the client of Toss Payments' API for payments and cash receipts.
package toss

import (
	"net/http"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
)

const (
	// KeyLifetime is how long Toss replays the first response for a repeated idempotency key. A later retry would take
	// effect again, so look the outcome up instead.
	KeyLifetime = 15 * 24 * time.Hour
	// ConfirmWindow is how long a payment can be confirmed after the customer has authorised it.
	// Until it has passed, CodeNotFoundPayment does not prove that nothing will be charged.
	ConfirmWindow = 10 * time.Minute
	// TestRequestsPerMinute is the rate limit of each route in Toss's test environment.
	TestRequestsPerMinute = 100

	apiHost = "api.tosspayments.com"
)

// Seoul is the time zone of Toss's dates.
var Seoul = time.FixedZone("KST", 9*60*60)

// Failure is the cause of a failed payment or receipt.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func newClient(name string, cfg config.Provider, timeout time.Duration) *provider.Client {
	authorize := func(request *http.Request, _ []byte) error {
		request.SetBasicAuth(string(cfg.Key), "")
		return nil
	}
	protocol := provider.Protocol{Name: name, Authorize: authorize, ClassifyResponse: classifyResponse}
	return provider.NewClient(protocol, cfg.URL, timeout)
}

// classifyResponse classifies by the code first: Toss sends errors in the merchant's configuration as 400 or
// 404, transient errors as 400, and declines as 403.
func classifyResponse(status int, code string) provider.ErrorClass {
	switch {
	case slices.Contains(configurationCodes, code):
		return provider.Outage
	case slices.Contains(inProgressCodes, code), slices.Contains(unknownOutcomeCodes, code):
		return provider.OutcomeUnknown
	case status == http.StatusForbidden && code != "":
		return provider.Rejected
	default:
		return provider.ClassifyByStatus(status, code)
	}
}

func newIdempotencyHeader(key string) http.Header { return http.Header{"Idempotency-Key": {key}} }

// truncateText returns the first limit characters of text.
func truncateText(text string, limit int) string {
	characters := []rune(text)
	return string(characters[:min(limit, len(characters))])
}
