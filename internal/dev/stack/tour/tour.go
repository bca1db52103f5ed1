// Package tour runs the example order through its lifecycle on a running stack, and reports each step.
package tour

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/examples"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

const (
	waitTimeout  = 30 * time.Second
	pollInterval = 100 * time.Millisecond
)

// StepReporter receives the actor and the description of each completed step.
type StepReporter func(actor, description string)

// Settings holds the stack's URLs and token settings.
type Settings struct {
	client.Config
	SandboxURL config.URL `env:"ORDER_SANDBOX_URL,notEmpty"`
}

// Run places an order, completes it, and waits until the read model and the providers have it.
// It calls reportStep after each step.
func Run(ctx context.Context, settings Settings, reportStep StepReporter) (api.Order, error) {
	services := client.New(settings.Config)
	defer services.Close()
	var request orderapi.CreateOrderRequest
	if err := json.Unmarshal(examples.OrderJSON, &request); err != nil {
		return api.Order{}, err
	}
	response, err := services.As(order.RoleCheckout, "tour").PlaceOrder(ctx, rand.Text(), request)
	if err != nil {
		return api.Order{}, fmt.Errorf("place the example order (is the stack running?): %w", err)
	}
	number := response.Number
	reportStep("checkout", fmt.Sprintf("places order %s: %d won, cash on delivery", number, response.Total))

	shop, rider := services.As(order.RoleShop, request.Shop.ID), services.As(order.RoleDelivery, "tour")
	accept := func(ctx context.Context, number string) (client.Response, error) {
		return shop.AcceptOrder(ctx, number, 0)
	}
	steps := []struct {
		actor          string
		sendTransition func(context.Context, string) (client.Response, error)
	}{
		{"shop", accept},
		{"shop", shop.MarkReady},
		{"delivery", rider.DispatchOrder},
		{"delivery", rider.CompleteOrder},
	}
	for _, step := range steps {
		response, err = step.sendTransition(ctx, number)
		if err != nil {
			return api.Order{}, err
		}
		reportStep(step.actor, fmt.Sprintf("changes its status to %s (version %d)", response.Status, response.Version))
	}

	customer := services.As(order.RoleCustomer, request.Customer.ID)
	document, err := retryUntilSuccess(ctx, func() (api.Order, error) {
		return customer.ReadDocument(ctx, number, response.Version)
	})
	if err != nil {
		return document, err
	}
	reportStep("customer", "reads it from MongoDB, with the status "+string(document.Status))
	return document, reportProviderActivity(ctx, sandbox.NewClient(string(settings.SandboxURL)), number, reportStep)
}

// reportProviderActivity waits until the sandbox has a notification and a cash receipt for the order, and reports them.
func reportProviderActivity(
	ctx context.Context, providers *sandbox.Client, number string, reportStep StepReporter,
) error {
	ledger, err := retryUntilSuccess(ctx, func() (sandbox.Ledger, error) {
		ledger, err := providers.GetLedger(ctx, number)
		if err == nil && (len(ledger.Receipts) == 0 || len(ledger.Notifications) == 0) {
			err = fmt.Errorf("the sandbox has no cash receipt or no notification for %s: see the processor's log",
				number)
		}
		return ledger, err
	})
	if err != nil {
		return err
	}
	var templates []string
	for _, notification := range ledger.Notifications {
		templates = append(templates, notification.Template)
	}
	reportStep("sandbox", "has the notifications "+strings.Join(templates, ", "))
	reportStep("sandbox", fmt.Sprintf("has a cash receipt for %d won", ledger.Receipts[0].Amount))
	return nil
}

// retryUntilSuccess calls operation every pollInterval until it succeeds. After waitTimeout it returns the last error.
func retryUntilSuccess[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	return backoff.Retry(ctx, operation,
		backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(waitTimeout))
}
