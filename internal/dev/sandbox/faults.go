package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// SlowDelay is the delay before a provider in Slow mode handles a request. It is below the default provider timeout and
// above the deadline for delivery tracking.
const SlowDelay = 2 * time.Second

// Mode selects the fault that a provider simulates.
type Mode string

// The modes of a provider.
const (
	// OK handles requests normally.
	OK Mode = "ok"
	// Slow handles each request after SlowDelay, even if the client has disconnected.
	Slow Mode = "slow"
	// Down returns 503 and applies nothing.
	Down Mode = "down"
	// ErrorReplayed applies each valid write and then returns 500, which the idempotency key replays.
	// Reads are not affected. Only payments and receipts have this mode.
	ErrorReplayed Mode = "error_replayed"
	// ErrorOnce applies each valid write and then returns 500, and stores nothing under the idempotency key,
	// so a retry is handled as a new request. Reads are not affected. Only payments have this mode.
	ErrorOnce Mode = "error_once"
)

// UnmarshalText parses the name of a mode, ignoring case and surrounding spaces.
func (m *Mode) UnmarshalText(text []byte) error {
	*m = Mode(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains([]Mode{OK, Slow, Down, ErrorReplayed, ErrorOnce}, *m) {
		return fmt.Errorf("unknown mode %q", text)
	}
	return nil
}

// injectError replaces a successful response with a 500 that has code, if mode is ErrorReplayed or ErrorOnce.
// The request's writes are kept. Any other response is returned unchanged.
func injectError(result response, mode Mode, code string) response {
	if result.status != http.StatusOK || (mode != ErrorReplayed && mode != ErrorOnce) {
		return result
	}
	failure := respondError(http.StatusInternalServerError, code, "A temporary error occurred.")
	failure.skipReplay = mode == ErrorOnce
	return failure
}

// Faults holds each provider's mode. In an update, an empty mode leaves that provider unchanged. A restart resets every
// mode to OK.
type Faults struct {
	Payments      Mode `json:"payments,omitzero"`
	Benefits      Mode `json:"benefits,omitzero"`
	Receipts      Mode `json:"receipts,omitzero"`
	Notifications Mode `json:"notifications,omitzero"`
	Delivery      Mode `json:"delivery,omitzero"`
}

// NewHealthyFaults returns Faults with every provider set to OK.
func NewHealthyFaults() Faults { return Faults{OK, OK, OK, OK, OK} }

// isSupported reports whether every provider supports the mode that f assigns to it.
func (f Faults) isSupported() bool {
	otherModes := []Mode{f.Benefits, f.Notifications, f.Delivery}
	return f.Receipts != ErrorOnce &&
		!slices.Contains(otherModes, ErrorOnce) && !slices.Contains(otherModes, ErrorReplayed)
}

func (s *Sandbox) getFaults(request) response {
	s.faultsMutex.Lock()
	defer s.faultsMutex.Unlock()
	return respondOK(s.faults)
}

func (s *Sandbox) setFaults(r request) response {
	var update Faults
	if r.decodeStrict(&update) != nil || !update.isSupported() {
		return respondInvalid(`Send a JSON object that sets any of payments, benefits, receipts, notifications and ` +
			`delivery to "ok", "slow" or "down". payments and receipts also take "error_replayed", ` +
			`and payments "error_once".`)
	}
	s.faultsMutex.Lock()
	defer s.faultsMutex.Unlock()
	s.faults = Faults{
		Payments:      cmp.Or(update.Payments, s.faults.Payments),
		Benefits:      cmp.Or(update.Benefits, s.faults.Benefits),
		Receipts:      cmp.Or(update.Receipts, s.faults.Receipts),
		Notifications: cmp.Or(update.Notifications, s.faults.Notifications),
		Delivery:      cmp.Or(update.Delivery, s.faults.Delivery),
	}
	return respondOK(s.faults)
}

// newProviderMiddleware returns middleware that applies a provider's mode and authenticates its requests. modeField
// points to that provider's field in s.faults.
func (s *Sandbox) newProviderMiddleware(modeField *Mode, authenticate authenticator) func(endpoint) endpoint {
	return func(next endpoint) endpoint {
		return func(r request) response {
			s.faultsMutex.Lock()
			mode := *modeField
			s.faultsMutex.Unlock()
			if mode == Down {
				return respondError(http.StatusServiceUnavailable, "unavailable",
					"PUT /faults has set this provider down.")
			}
			if rejection, allowed := authenticate(r); !allowed {
				return rejection
			}
			if mode == Slow {
				s.sleep(SlowDelay, nil)
			}
			r.mode = mode
			return next(r)
		}
	}
}
