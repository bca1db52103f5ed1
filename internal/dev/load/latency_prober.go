package load

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/client"
)

// The sample rate is low enough not to affect the load, and covers every order of a slow run.
const (
	probesPerSecond = 20
	minPollInterval = 2 * time.Millisecond
	maxPollInterval = 25 * time.Millisecond
)

// latencyProber measures how long a sample of orders takes to become readable. It polls all pending samples with one
// batch read, which is cheaper and more precise than a long poll for each order.
type latencyProber struct {
	reader   client.Session
	recorder *latencyRecorder
	limiter  *rate.Limiter
	samples  chan probe
	cancel   context.CancelFunc
	done     chan struct{}
	// minInterval is the minimum time between polls. It is longer at full speed, where polls take CPU from the load.
	minInterval time.Duration
}

type probe struct {
	number    string
	startedAt time.Time
}

func (r *runner) startProber(ctx context.Context) *latencyProber {
	ctx, cancel := context.WithCancel(ctx)
	p := &latencyProber{
		reader: r.reader, recorder: r.recorder, limiter: rate.NewLimiter(probesPerSecond, 2),
		samples: make(chan probe, client.MaxBatch), cancel: cancel, done: make(chan struct{}),
		minInterval: minPollInterval,
	}
	if r.Rate == 0 {
		p.minInterval = maxPollInterval
	}
	go p.pollUntilStopped(ctx)
	return p
}

// sampleOrder adds an order to the sample, unless the rate limit is exceeded or the queue is full. It never blocks.
func (p *latencyProber) sampleOrder(number string, startedAt time.Time) {
	if p.limiter.Allow() {
		select {
		case p.samples <- probe{number, startedAt}:
		default:
		}
	}
}

func (p *latencyProber) stop() {
	p.cancel()
	<-p.done
}

// pollUntilStopped tracks up to client.MaxBatch samples and polls them until ctx ends. The poll interval is an eighth
// of the oldest sample's age, clamped to the range from p.minInterval to maxPollInterval.
func (p *latencyProber) pollUntilStopped(ctx context.Context) {
	defer close(p.done)
	pending := map[string]time.Time{}
	var pollTimer <-chan time.Time
	for ctx.Err() == nil {
		samples := p.samples
		if len(pending) == client.MaxBatch {
			samples = nil
		}
		select {
		case sample := <-samples:
			pending[sample.number] = sample.startedAt
		case <-pollTimer:
			pollTimer = nil
			p.pollOrders(ctx, pending)
		case <-ctx.Done():
		}
		if pollTimer == nil && len(pending) > 0 {
			oldest := slices.MinFunc(slices.Collect(maps.Values(pending)), time.Time.Compare)
			pollTimer = time.After(min(max(time.Since(oldest)/8, p.minInterval), maxPollInterval))
		}
	}
	// Record the unfinished samples with their elapsed time, so that the slowest orders are not omitted.
	for _, startedAt := range pending {
		p.recorder.recordReadable(time.Since(startedAt))
	}
}

// pollOrders records the latency of each pending order that is now readable, and deletes it from pending.
func (p *latencyProber) pollOrders(ctx context.Context, pending map[string]time.Time) {
	// After an error the orders stay pending, and the next poll retries them.
	found, _ := p.reader.ReadBatch(ctx, slices.Collect(maps.Keys(pending)))
	for _, o := range found {
		if startedAt, ok := pending[o.Number]; ok {
			p.recorder.recordReadable(time.Since(startedAt))
			delete(pending, o.Number)
		}
	}
}
