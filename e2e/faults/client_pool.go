package faults

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/process"
)

// retryTimeout is how long a client retries a request before the run fails.
const retryTimeout = 3 * time.Minute

// clientPool simulates the checkout, the customers, the shops, the couriers and support.
type clientPool struct {
	apis      []*client.Client
	providers *sandbox.Client
	records   *recordFile
	findings  *findingSet
	startTime time.Time
	// semaphore bounds the number of active lifecycles.
	semaphore chan struct{}
	// backlogLimiter is the rate limit that throttleOnBacklog sets.
	backlogLimiter *rate.Limiter
	// isStopping stops new orders and the polling for payments. Requests in flight are still retried.
	isStopping atomic.Bool

	acknowledgedCount, fullLifecycleCount, attemptCount, retryableErrorCount atomic.Int64
}

// placeOrders places orders until isStopping is set, and returns when every lifecycle has been recorded.
func (c *clientPool) placeOrders(ctx context.Context, cfg runConfig) error {
	all, ctx := errgroup.WithContext(ctx)
	limiter := rate.NewLimiter(cfg.rate, 1)
	for worker := range cfg.checkoutCount {
		generator := load.NewGenerator(cfg.seed*cfg.checkoutCount+worker, load.Shape{})
		random := rand.New(rand.NewPCG(cfg.seed, worker))
		all.Go(func() error {
			for limiter.Wait(ctx) == nil && c.waitForBacklogLimiter(ctx) {
				for _, l := range c.startLifecycles(ctx, generator, random, cfg.fullLifecyclePercent) {
					if l.record.Number == "" {
						return l.err
					}
					c.acknowledgedCount.Add(1)
					if !l.isFull {
						if err := c.records.addRecord(l.record); err != nil {
							return err
						}
						continue
					}
					c.fullLifecycleCount.Add(1)
					c.semaphore <- struct{}{}
					all.Go(func() error {
						defer func() { <-c.semaphore }()
						l.runToEnd(ctx)
						c.findings.addFinding("a client received an unexpected response or no response", l.err)
						return c.records.addRecord(l.record)
					})
				}
			}
			return nil
		})
	}
	return all.Wait()
}

// waitForBacklogLimiter waits until backlogLimiter allows an order, and returns false if the run stops first. It polls,
// because a reservation would keep its delay after the limit is lifted.
func (c *clientPool) waitForBacklogLimiter(ctx context.Context) bool {
	for !c.isStopping.Load() {
		if c.backlogLimiter.Allow() {
			return true
		}
		if !process.Sleep(ctx, 100*time.Millisecond) {
			break
		}
	}
	return false
}

// startLifecycles generates an order and places it. It returns that order, and for sharedPayment also a second order
// that was placed concurrently with the same payment.
func (c *clientPool) startLifecycles(
	ctx context.Context, generator *load.Generator, random *rand.Rand, fullLifecyclePercent int,
) []*lifecycle {
	first := &lifecycle{
		clientPool: c, random: rand.New(rand.NewPCG(random.Uint64(), 0)),
		isFull: random.IntN(100) < fullLifecyclePercent,
	}
	if first.isFull {
		generateOrder := generator.GenerateMixedOrder
		if first.rollPercent(50) {
			generateOrder = generator.GenerateRealisticOrder
		}
		first.details = generateOrder()
		if first.rollPercent(20) {
			scheduleOrder(first.random, &first.details)
		}
		first.scenario = assignPaymentScenario(first.random, &first.details)
	} else {
		first.details = generator.GenerateOnDeliveryOrder()
	}
	lifecycles := []*lifecycle{first}
	if first.scenario == sharedPayment {
		lifecycles = append(lifecycles, &lifecycle{
			clientPool: c, random: rand.New(rand.NewPCG(random.Uint64(), 0)),
			isFull: true, details: first.details, scenario: sharedPayment,
		})
	}
	var requests sync.WaitGroup
	for _, l := range lifecycles {
		requests.Go(func() { l.placeOrder(ctx) })
	}
	requests.Wait()
	return lifecycles
}

func (c *clientPool) getElapsedNanos() int64 { return int64(time.Since(c.startTime)) }
