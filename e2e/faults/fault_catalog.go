package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/stack"
)

// fault is a temporary failure. inject starts it, and returns the function that ends it.
type fault struct {
	name string
	// targets are the affected processes, servers and links. Faults that share a target never overlap.
	targets     []string
	minDuration time.Duration
	inject      func(testing.TB) (restore func() error)
	// hasTakenEffect, unless nil, extends the fault until it has affected enough requests.
	hasTakenEffect func() bool
}

// faultCatalog creates the faults for one deployment.
type faultCatalog struct {
	*harness.Deployment
	*network
	servers *stack.Stack
	random  *rand.Rand
	// sqsOutageDuration is the minimum duration of the long SQS outage.
	sqsOutageDuration time.Duration
}

// buildRound returns one fault of every kind, with random targets and durations, in random order.
func (c faultCatalog) buildRound() []fault {
	faults := []fault{
		c.killProcess(pickRandom(c.random, c.APIs)), c.killProcess(pickRandom(c.random, c.Processors)),
		c.killProcess(c.InternalAPI), c.killProcess(c.Sandbox),
		c.killServer(stack.GetMySQLName(c.random.IntN(len(c.Shards)))), c.killServer(stack.MongoDB),
		c.killServer(stack.LocalStack),
		c.suspendProcess(pickRandom(c.random, c.APIs)), c.suspendProcess(pickRandom(c.random, c.Processors)),
		c.dropCommits(pickRandom(c.random, c.APIs)), c.dropCommitResponses(pickRandom(c.random, c.APIs)),
		c.dropCommitResponses(pickRandom(c.random, c.Processors)), c.dropProviderResponses(),
		c.injectSQSFault("duplicate", sqsDuplicate), c.injectSQSFault("reorder", sqsReorder),
		c.injectSQSFault("drop", sqsDrop), c.injectSQSFault("partly reject", sqsPartialFailure),
		c.setProviderMode(sandbox.Slow), c.setProviderMode(sandbox.Down),
		c.failAfterExecution(sandbox.Faults{Payments: sandbox.ErrorReplayed, Receipts: sandbox.ErrorReplayed}),
		c.failAfterExecution(sandbox.Faults{Payments: sandbox.ErrorOnce}),
		c.changeSecretKey(),
		c.dropMongoDatabase(), c.restoreMongoBackup(), c.rejectSQSRequests(c.sqsOutageDuration),
	}
	for _, impairment := range []struct {
		name  string
		apply func(*link) func() error
	}{{"disconnect", (*link).disconnect}, {"stall", (*link).stallTraffic}, {"delay", (*link).addLatency}} {
		api, processor := pickRandom(c.random, c.APIs), pickRandom(c.random, c.Processors)
		shard := c.random.IntN(len(c.Shards))
		sender := pickRandom(c.random, []*harness.Process{api, processor})
		for _, route := range []struct {
			from *harness.Process
			to   string
			link *link
		}{
			{api, stack.GetMySQLName(shard), c.toShards[api][shard]},
			{processor, stack.GetMySQLName(shard), c.toShards[processor][shard]},
			{processor, stack.MongoDB, c.toMongo[processor]}, {processor, "providers", c.toProviders[processor]},
			{sender, "SQS", c.toSQS[sender]},
		} {
			target := formatLinkName(route.from, route.to)
			faults = append(faults, fault{
				name: impairment.name + " " + target, targets: []string{target},
				inject: func(testing.TB) func() error { return impairment.apply(route.link) },
			})
			if impairment.name == "stall" && route.to != "providers" && route.to != "SQS" {
				faults[len(faults)-1].minDuration = longStallDuration
			}
		}
	}
	for i := range faults {
		faults[i].minDuration = max(faults[i].minDuration,
			500*time.Millisecond+time.Duration(c.random.Int64N(int64(2*time.Second))))
	}
	c.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

// longStallDuration exceeds the timeout of a shard connection, so that transactions arrive after their client has timed
// out.
const longStallDuration = 5500 * time.Millisecond

func formatLinkName(from *harness.Process, to string) string { return from.Name + " to " + to }

func (c faultCatalog) killProcess(p *harness.Process) fault {
	return fault{name: "kill " + p.Name, targets: []string{p.Name}, inject: func(t testing.TB) func() error {
		p.Kill(t)
		return func() error { p.Start(t); return nil }
	}}
}

// killServer returns a fault that sends SIGKILL to the server name and restarts it. LocalStack loses its messages.
func (c faultCatalog) killServer(name string) fault {
	return fault{name: "kill " + name, targets: []string{name}, inject: func(t testing.TB) func() error {
		err := c.servers.Kill(t.Context(), name)
		return func() error { return errors.Join(err, c.servers.Start(t.Context(), name)) }
	}}
}

// suspendProcess returns a fault that sends SIGSTOP to p, which keeps its locks, leases and loaded orders.
func (c faultCatalog) suspendProcess(p *harness.Process) fault {
	return fault{name: "suspend " + p.Name, targets: []string{p.Name}, inject: func(t testing.TB) func() error {
		p.Signal(t, syscall.SIGSTOP)
		return func() error { p.Signal(t, syscall.SIGCONT); return nil }
	}}
}

func (c faultCatalog) dropCommits(p *harness.Process) fault {
	shard := c.random.IntN(len(c.Shards))
	target := formatLinkName(p, stack.GetMySQLName(shard))
	return newDropFault("drop COMMITs from "+target, target, c.toShards[p][shard].upstream, 10, isCommitRequest)
}

func (c faultCatalog) dropCommitResponses(p *harness.Process) fault {
	shard := c.random.IntN(len(c.Shards))
	target := formatLinkName(p, stack.GetMySQLName(shard))
	return newDropFault("drop COMMIT responses for "+target, target, c.toShards[p][shard].downstream, 10,
		isCommitResponse)
}

// dropProviderResponses returns a fault that drops the responses to requests that a provider would execute twice if
// their idempotency key changed: partial refunds, and the issue and cancellation of receipts. It drops many, because
// net/http itself retries a request with an Idempotency-Key on each idle connection.
func (c faultCatalog) dropProviderResponses() fault {
	p := pickRandom(c.random, c.Processors)
	target := formatLinkName(p, "providers")
	return newDropFault("drop responses for "+target, target, c.toProviders[p].downstream, 40,
		func(response []byte) bool {
			return bytes.Contains(response, []byte(`"PARTIAL_CANCELED"`)) ||
				bytes.Contains(response, []byte(`"receiptKey"`))
		})
}

// newDropFault returns a fault that makes filter drop the first count chunks for which matches returns true.
func newDropFault(name, target string, filter *filterToxic, count int64, matches func([]byte) bool) fault {
	var matchCount atomic.Int64
	return fault{
		name: name, targets: []string{target}, hasTakenEffect: func() bool { return matchCount.Load() >= count },
		inject: func(testing.TB) func() error {
			return filter.dropMatching(func(data []byte) bool { return matches(data) && matchCount.Add(1) <= count })
		},
	}
}

func (c faultCatalog) injectSQSFault(verb string, mode sqsFaultMode) fault {
	return fault{
		name: verb + " SQS batches", targets: []string{"SQS proxy"},
		hasTakenEffect: func() bool { return c.sqsProxy.getStats().batchCount >= 5 },
		inject:         func(testing.TB) func() error { return c.sqsProxy.setMode(mode) },
	}
}

func (c faultCatalog) setProviderMode(mode sandbox.Mode) fault {
	providerFaults := sandbox.Faults{Payments: mode, Benefits: mode, Receipts: mode, Notifications: mode}
	name := fmt.Sprint("providers ", mode)
	return fault{name: name, targets: []string{c.Sandbox.Name}, inject: func(t testing.TB) func() error {
		c.SetFaults(t, providerFaults)
		return func() error { return c.Providers.SetFaults(t.Context(), sandbox.NewHealthyFaults()) }
	}}
}

func pickRandom[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }
