package load

import (
	"context"
	"errors"
)

// workersPerConnection is the number of concurrent lifecycles for each connection. It is above 1 because many orders
// are idle while they wait for their payment.
const workersPerConnection = 8

// runLifecycleScenario drives each order through a plan from generatePlan, and reports events per second.
func (r *runner) runLifecycleScenario(ctx context.Context, generatePlan func(*Generator) lifecyclePlan) error {
	connections := make(chan struct{}, r.ConnectionCount)
	planCheck := Check{Name: "followed", Description: "Every order completed its planned steps"}
	runLifecycle := func(generator *Generator, t task, prober *latencyProber) {
		plan := generatePlan(generator)
		planCtx, cancel := context.WithTimeout(ctx, paymentTimeout+plan.ReleaseDelay+r.WaitTimeout)
		defer cancel()
		driver := lifecycleDriver{
			client: r.client, recorder: r.recorder, prober: prober, connections: connections,
			isFixedRate: r.Rate != 0, dueAt: t.dueAt, clock: r.target.Clock, plan: plan,
		}
		err := driver.executePlan(planCtx)
		if driver.number != "" {
			err = errors.Join(err, r.recordAcknowledgement(driver.number, driver.version))
		}
		if err != nil && ctx.Err() == nil {
			r.mutex.Lock()
			planCheck.addFailure(formatExample(driver.number, err))
			r.mutex.Unlock()
		}
		r.backOffAfterError(ctx, err)
	}

	err := r.placeAndVerifyOrders(ctx, r.ConnectionCount*workersPerConnection, handlersExceptTopic, runLifecycle)
	if ctx.Err() == nil {
		r.report.Checks = append(r.report.Checks, planCheck)
	}
	r.report.Unit = "events a second, until the backlog is drained"
	r.report.PerSecond = float64(r.report.EventCount) / r.report.Seconds
	return err
}
