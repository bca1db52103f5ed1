package outbox

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// RetryPolicy is an exponential back-off with jitter.
type RetryPolicy struct {
	// InitialDelay follows the first failure, and must be positive. Each further failure doubles it, up to MaxDelay.
	InitialDelay, MaxDelay time.Duration
	// Jitter is the largest fraction, from 0 to 1, by which a delay is shortened at random.
	Jitter float64
}

// DefaultRetryPolicy is the policy of all handlers.
var DefaultRetryPolicy = RetryPolicy{InitialDelay: 500 * time.Millisecond, MaxDelay: 16 * time.Second, Jitter: 0.25}

// listDelays returns the delays before jitter, indexed by the number of earlier failures. The last one repeats.
func (p RetryPolicy) listDelays() []time.Duration {
	var delays []time.Duration
	for delay := p.InitialDelay; 0 < delay && delay < p.MaxDelay; delay *= 2 {
		delays = append(delays, delay)
	}
	return append(delays, p.MaxDelay)
}

// buildDelaySQL returns an expression for a row's delay in microseconds, which is at least minDelay.
// MySQL selects the delay, so that one UPDATE serves entries with different attempt counts.
func (p RetryPolicy) buildDelaySQL(minDelay time.Duration) string {
	var delays []string
	for _, delay := range p.listDelays() {
		delays = append(delays, strconv.FormatInt(delay.Microseconds(), 10))
	}
	return fmt.Sprintf("GREATEST(ELT(LEAST(attempts + 1, %d), %s) * (1 - RAND() * %g), %d)",
		len(delays), strings.Join(delays, ", "), p.Jitter, minDelay.Microseconds())
}
