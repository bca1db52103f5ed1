package provider

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ErrCircuitOpen means that the request was not sent, because of the circuit breaker or a Retry-After delay.
var ErrCircuitOpen = errors.New("circuit breaker is open")

// ResponseError is an error response that leaves the request's outcome unknown.
type ResponseError struct {
	StatusCode int
	// Code is the provider's error code. It is empty if the body has none, as in a proxy's response.
	Code string
	// Class is Outage or OutcomeUnknown.
	Class ErrorClass
	// RetryAfter is the delay that a 429 or 503 response asked for, or 0.
	RetryAfter time.Duration
}

// GetRetryDelay returns the minimum delay before the request is retried. The outbox reads it.
func (e *ResponseError) GetRetryDelay() time.Duration { return e.RetryAfter }

func (e *ResponseError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.StatusCode, e.Code))
}

// RejectionError is a provider's final rejection of one request. Any other error leaves the outcome unknown.
type RejectionError struct {
	Code string `json:"code"`
	// Message is the provider's text. It may quote the request, so Error omits it.
	Message string `json:"message"`
}

func (r *RejectionError) Error() string { return "rejected with " + r.Code }

// IsRejection reports whether err is a *RejectionError and, if codes are given, has one of them.
func IsRejection(err error, codes ...string) bool {
	rejection, ok := errors.AsType[*RejectionError](err)
	return ok && (len(codes) == 0 || slices.Contains(codes, rejection.Code))
}

// ErrorClass classifies a non-2xx response.
type ErrorClass int

const (
	// Outage is a failure of the provider or of its settings. It counts towards opening the circuit breaker.
	Outage ErrorClass = iota
	// OutcomeUnknown means that the provider works, but that this request's outcome is unknown.
	OutcomeUnknown
	// Rejected means that the provider has rejected the request, and that it had no effect.
	Rejected
)

// ClassifyByStatus is the default Protocol.ClassifyResponse. It returns Rejected for 400, 404, 409 and 422 with an
// error code, and otherwise Outage: a response without a code may come from a proxy or a wrong URL.
func ClassifyByStatus(status int, code string) ErrorClass {
	requestErrorStatuses := []int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity,
	}
	if code != "" && slices.Contains(requestErrorStatuses, status) {
		return Rejected
	}
	return Outage
}

// Failure is a failed request to a provider that stores responses by idempotency key, as its client classifies it.
type Failure struct {
	Err error
	// IsInProgress is true if an earlier attempt is still running, and may still take effect.
	IsInProgress bool
	// ReplayableCode is the code of a non-final error response that the idempotency key may replay, or "".
	ReplayableCode string
}
