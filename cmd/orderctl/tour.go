package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/tour"
	"github.com/jumun/jumun/internal/order"
)

type tourCommand struct {
	InCompose bool `hidden:"" env:"ORDER_IN_COMPOSE" help:"Run inside a container of the Docker Compose stack."`
}

func (tourCommand) Help() string {
	return `It uses only the local stack, regardless of the environment, so it never places an order on a real
deployment. It is skipped if the receipt or notification provider is not the sandbox.`
}

// tourProviderVariables are the addresses of the providers that the example order, paid in cash, calls.
var tourProviderVariables = []string{"ORDER_NOTIFICATIONS_URL", "ORDER_RECEIPTS_URL"}

const nextStepsTemplate = `
Open the console, signed in as support for 12 hours:

  {internal}/console#token={token}

Place your own order, and read the customer's history:

  curl -s {api}/v1/orders -H "Authorization: Bearer $({orderctl} token checkout)" \
    -H "Idempotency-Key: try-$(date +%s)" -H 'Content-Type: application/json' -d @examples/order.json
  curl -s {internal}/v1/customers/{customer}/orders -H "Authorization: Bearer $({orderctl} token customer {customer})"

List the events of the order above, and load-test the stack:

  curl -s {api}/v1/orders/{number}/events -H "Authorization: Bearer $({orderctl} token support)"
  {orderctl} load --duration 10s

Stop the stack, keeping its data:

  {down}`

func (c tourCommand) Run(ctx context.Context, s *stack.Stack, out Printer) error {
	environ := os.Environ()
	if !c.InCompose {
		if err := requireStack(s); err != nil {
			return err
		}
		overriddenNames, err := s.ListOverriddenVariables()
		if err != nil {
			return err
		}
		for _, name := range tourProviderVariables {
			if slices.Contains(overriddenNames, name) {
				out.PrintLinef("\nThe tour is skipped: %s is not the sandbox's, and the example order must reach "+
					"no real provider.", name)
				return nil
			}
		}
		environ = append(environ, s.ListSettings()...)
	}
	settings, err := config.Load[tour.Settings](environ)
	if err != nil {
		return err
	}
	out.PrintLinef("\nOne order's lifecycle:\n")
	tourOrder, err := tour.Run(ctx, settings, func(actor, description string) {
		out.PrintLinef("  %-9s %s", actor, description)
	})
	if err != nil {
		return err
	}
	token, err := auth.SignToken(settings.Tokens, order.Actor{Role: order.RoleSupport, ID: "console"}, 12*time.Hour)
	if err != nil {
		return err
	}
	orderctlInvocation, downInvocation := os.Args[0], os.Args[0]+" down"
	if c.InCompose {
		// These are the ports that docker-compose.yml publishes.
		settings.APIURL, settings.InternalAPIURL = "http://127.0.0.1:8080", "http://127.0.0.1:8081"
		orderctlInvocation, downInvocation = "docker compose run --rm -T orderctl", "docker compose down"
	}
	out.PrintLinef("%s", strings.NewReplacer(
		"{api}", string(settings.APIURL), "{internal}", string(settings.InternalAPIURL), "{token}", token,
		"{orderctl}", orderctlInvocation, "{down}", downInvocation,
		"{customer}", tourOrder.Customer.ID, "{number}", tourOrder.Number,
	).Replace(nextStepsTemplate))
	return nil
}
