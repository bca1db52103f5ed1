// Command order-api executes every command on orders, and reads single orders from their shards.
package main

import (
	"context"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/queue"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/order-api/internal/handler"
)

func main() { process.Main("order-api", run) }

// run serves until ctx ends. It then waits for running requests, for their commits, and for their events to be sent.
func run(ctx context.Context, cfg config.API) error {
	identityVault, err := vault.New(cfg.IdentityKeys)
	if err != nil {
		return err
	}
	awsConfig, err := queue.LoadAWSConfig(ctx)
	if err != nil {
		return err
	}
	publisher := queue.New(awsConfig, cfg.Queue, cfg.BatchLimit).StartPublisher(ctx)
	defer publisher.Close()

	stores, err := storage.OpenForService(ctx, cfg.Store, identityVault, publisher.Publish)
	if err != nil {
		return err
	}
	defer stores.Close()

	checkReady := func(context.Context) error { return stores.Cluster.CheckReady() }
	routes, err := httpserver.New(
		ctx,
		auth.OrderAPI,
		cfg.Access,
		checkReady,
		handler.NewLoadShedder(stores.Orders.IsOverloaded),
	)
	if err != nil {
		return err
	}
	if err := httpserver.RegisterDocs(ctx, routes, "order-api.yaml"); err != nil {
		return err
	}
	orderapi.RegisterHandlers(routes, handler.New(cfg, stores.Orders, stores.Policy, identityVault))
	return httpserver.Serve(ctx, "ORDER_API_LISTEN", cfg.ListenAddress, routes)
}
