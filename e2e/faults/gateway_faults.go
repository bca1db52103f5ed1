package faults

import (
	"bytes"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

// failAfterExecution returns a fault that sets modes, in which the gateway executes a request and then responds with
// 500. It lasts until the sandbox has made a charge, a refund and, if modes covers receipts, a receipt.
func (c faultCatalog) failAfterExecution(modes sandbox.Faults) fault {
	var hasExecuted func() bool
	return fault{
		name:           fmt.Sprint("gateway ", modes.Payments),
		targets:        []string{c.Sandbox.Name},
		hasTakenEffect: func() bool { return hasExecuted() },
		inject: func(t testing.TB) func() error {
			c.SetFaults(t, modes)
			before := c.readStats(t)
			hasExecuted = func() bool {
				now := c.readStats(t)
				hasReceipt := modes.Receipts == "" || now.Receipts > before.Receipts
				return now.Charged > before.Charged && now.Refunded > before.Refunded && hasReceipt
			}
			return func() error { return c.Providers.SetFaults(t.Context(), sandbox.NewHealthyFaults()) }
		},
	}
}

// changeSecretKey drops every response about a partly refunded payment, and then restarts the processors with a new
// secret key. The gateway scopes idempotency keys by secret key, so it would pay those refunds again if they
// were only repeated.
func (c faultCatalog) changeSecretKey() fault {
	const minDroppedCount = 3
	var droppedCount atomic.Int64
	isPartlyRefunded := func(response []byte) bool {
		return bytes.Contains(response, []byte(`"PARTIAL_CANCELED"`)) && droppedCount.Add(1) > 0
	}
	targets := []string{c.Sandbox.Name}
	for _, processor := range c.Processors {
		targets = append(targets, processor.Name, formatLinkName(processor, "providers"))
	}
	return fault{
		name:    "change the secret key",
		targets: targets,
		// A request that a slow sandbox still holds must take effect before the key changes.
		minDuration:    sandbox.SlowDelay,
		hasTakenEffect: func() bool { return droppedCount.Load() >= minDroppedCount },
		inject: func(t testing.TB) func() error {
			secret := "test_sk_" + cryptorand.Text()
			require.NoError(t, c.Providers.AddPaymentsSecret(t.Context(), secret))
			var restoreLinks []func() error
			for _, processor := range c.Processors {
				restoreLinks = append(restoreLinks, c.toProviders[processor].downstream.dropMatching(isPartlyRefunded))
			}
			return func() (err error) {
				for i, processor := range c.Processors {
					processor.Kill(t)
					processor.Set("ORDER_PAYMENTS_KEY=" + secret)
					err = errors.Join(err, restoreLinks[i]())
				}
				harness.StartEach(t, c.Processors...)
				return err
			}
		},
	}
}

func (c faultCatalog) readStats(t testing.TB) sandbox.Stats {
	stats, err := c.Providers.GetStats(t.Context())
	require.NoError(t, err)
	return stats
}
