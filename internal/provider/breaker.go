package provider

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/sony/gobreaker/v2"
)

const (
	breakerThreshold = 5
	probeDelay       = time.Second
)

// The values of the outcome label.
const (
	outcomeOK        = "ok"
	outcomeRejected  = "refused"
	outcomeUnknown   = "unsettled"
	outcomeOutage    = "outage"
	outcomeSkipped   = "skipped"
	outcomeCancelled = "cancelled"
)

var requestCounter = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "jumun_provider_calls_total",
	Help: "Provider requests by outcome: ok, refused (rejected), unsettled (outcome unknown), outage, " +
		"skipped (circuit breaker open) or cancelled.",
}, []string{"provider", "outcome"})

// getOutcome returns the outcome label of a request that ended with err.
func getOutcome(err error) string {
	response, isResponse := errors.AsType[*ResponseError](err)
	switch {
	case err == nil:
		return outcomeOK
	case IsRejection(err):
		return outcomeRejected
	case isResponse && response.Class == OutcomeUnknown:
		return outcomeUnknown
	case errors.Is(err, ErrCircuitOpen):
		return outcomeSkipped
	case errors.Is(err, context.Canceled):
		return outcomeCancelled
	}
	return outcomeOutage
}

// newBreaker returns a circuit breaker that opens after breakerThreshold consecutive outages, and allows one probe
// after each probeDelay. A rejection counts as a success, so declined cards cannot open it.
func newBreaker(protocol Protocol) *gobreaker.CircuitBreaker[struct{}] {
	return gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Name:         protocol.Name,
		Timeout:      probeDelay,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= breakerThreshold },
		IsSuccessful: func(err error) bool { return getOutcome(err) != outcomeOutage },
		IsExcluded: func(err error) bool {
			isIgnoredTimeout := protocol.BreakerIgnoresTimeouts && errors.Is(err, context.DeadlineExceeded)
			return isIgnoredTimeout || getOutcome(err) == outcomeCancelled
		},
		OnStateChange: func(name string, from, to gobreaker.State) {
			if from == gobreaker.StateClosed {
				slog.Warn("provider is down", "provider", name)
			} else if to == gobreaker.StateClosed {
				slog.Info("provider has recovered", "provider", name)
			}
		},
	})
}
