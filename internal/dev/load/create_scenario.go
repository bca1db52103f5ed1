package load

import (
	"context"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

// runCreateScenario places orders that are paid on delivery, and reports orders per second. It sends each order once,
// because retries would change the offered rate.
func (r *runner) runCreateScenario(ctx context.Context) error {
	checkout := r.client.As(order.RoleCheckout, actorName).HeadersOnly()
	handlers := []outbox.Handler{outbox.ReadModel, outbox.Notifications}
	placeOrder := func(generator *Generator, t task, prober *latencyProber) {
		response, err := checkout.PlaceOrder(ctx, generator.GenerateKey(), generator.GenerateOnDeliveryOrder())
		if err == nil {
			err = r.recordAcknowledgement(response.Number, response.Version)
		}
		r.recorder.recordRequest(Place, t.dueAt, err)
		if err == nil {
			prober.sampleOrder(response.Number, t.dueAt)
		}
		r.backOffAfterError(ctx, err)
	}
	err := r.placeAndVerifyOrders(ctx, r.ConnectionCount, handlers, placeOrder)
	r.report.Unit = "orders a second, until readable and notified"
	r.report.PerSecond = float64(r.report.OrderCount) / r.report.Seconds
	return err
}
