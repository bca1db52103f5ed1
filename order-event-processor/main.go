// Command order-event-processor runs the outbox handlers and the maintenance services.
// Any number of instances can run at once: they share all work and have no leader.
package main

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/queue"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/order-event-processor/internal/dispatcher"
	"github.com/jumun/jumun/order-event-processor/internal/maintenance"
	"github.com/jumun/jumun/order-event-processor/internal/overview"
)

func main() { process.Main("order-event-processor", run) }

// run starts the components, and blocks until ctx ends or one fails. It closes them in reverse order,
// so that the results of the work in progress are recorded.
func run(ctx context.Context, cfg config.Processor) error {
	awsConfig, err := queue.LoadAWSConfig(ctx)
	if err != nil {
		return err
	}
	eventQueue := queue.New(awsConfig, cfg.Queue, cfg.BatchLimit)
	publisher := eventQueue.StartPublisher(ctx)
	defer publisher.Close()

	documents, err := readmodel.Open(cfg.ReadModel)
	if err != nil {
		return err
	}
	defer documents.Close()

	identities, err := vault.New(cfg.IdentityKeys)
	if err != nil {
		return err
	}
	var eventDispatcher *dispatcher.Dispatcher // It is set before the first commit.
	stores, err := storage.OpenForService(ctx, cfg.Store, identities, func(event order.EventRef) {
		// If the dispatcher is full or closed, the event goes through SQS to any processor.
		if !eventDispatcher.OfferEvent(event) {
			publisher.Publish(event)
		}
	})
	if err != nil {
		return err
	}
	defer stores.Close()

	deployment := audit.Deployment{Storage: stores, Documents: documents}
	monitor, err := maintenance.NewReadModelMonitor(ctx, maintenance.ReadModelMonitorConfig{
		Deployment: deployment, Interval: 500 * time.Millisecond,
	})
	if err != nil {
		return err
	}
	stores.Outbox.RequireCheckpoints(ctx, deployment.AdvanceCheckpoint)

	clients, err := newProviderClients(cfg, awsConfig, identities)
	if err != nil {
		return err
	}
	eventDispatcher = dispatcher.Start(ctx, dispatcher.Config{
		Store:      stores.Orders,
		Outbox:     stores.Outbox,
		Cluster:    stores.Cluster,
		Clock:      stores.Clock,
		Handlers:   newHandlers(cfg, deployment, clients),
		BatchLimit: int(cfg.BatchLimit),
	})
	defer eventDispatcher.Close()
	consumer := dispatcher.NewConsumer(eventQueue, eventDispatcher)
	backlogs := maintenance.NewBacklogCollector(maintenance.BacklogCollectorConfig{
		Store: stores.Orders, Outbox: stores.Outbox, Cluster: stores.Cluster, Timeout: 3 * time.Second,
	})
	prometheus.MustRegister(readmodel.NewCompleteness(documents), consumer, backlogs)

	checkReady := func(context.Context) error { return stores.Cluster.CheckReady() }
	routes, err := httpserver.New(ctx, auth.Processor, config.Access{Tokens: cfg.Tokens}, checkReady)
	if err != nil {
		return err
	}
	overviewHandler := overview.Handler{
		Cluster: stores.Cluster, Dispatcher: eventDispatcher, Consumer: consumer, Backlogs: backlogs,
	}
	routes.GET("/v1/overview", overviewHandler.GetOverview)

	var loops sync.WaitGroup
	defer loops.Wait()
	services, ctx := errgroup.WithContext(ctx) // Wait cancels ctx, which ends the loops.
	loops.Go(func() { consumer.Run(ctx) })
	for _, service := range newMaintenanceServices(cfg, stores, clients, eventDispatcher) {
		loops.Go(func() { service.Run(ctx) })
	}
	services.Go(func() error { return monitor.Run(ctx) })
	services.Go(func() error { return httpserver.Serve(ctx, "ORDER_PROCESSOR_LISTEN", cfg.ListenAddress, routes) })
	return services.Wait()
}

// service is a background task that runs until ctx ends.
type service interface{ Run(ctx context.Context) }

func newMaintenanceServices(
	cfg config.Processor, stores *storage.Storage, clients providerClients, eventDispatcher *dispatcher.Dispatcher,
) []service {
	services := []service{
		maintenance.NewRepublisher(maintenance.RepublisherConfig{
			Outbox: stores.Outbox, Dispatcher: eventDispatcher, Cluster: stores.Cluster, Interval: time.Second,
		}),
		maintenance.NewDeadlineScanner(maintenance.DeadlineScannerConfig{
			Store: stores.Orders, Cluster: stores.Cluster, Policy: stores.Policy, Interval: time.Second,
		}),
		maintenance.NewKeyCleaner(maintenance.KeyCleanerConfig{
			Store: stores.Orders, Cluster: stores.Cluster, Clock: stores.Clock, Interval: 10 * time.Second,
		}),
	}
	if cfg.Receipts.IsSet() {
		services = append(services, maintenance.NewReceiptReconciler(maintenance.ReceiptReconcilerConfig{
			Store: stores.Orders, Provider: clients.receipts, Interval: cfg.ReceiptCheckInterval.Duration,
		}))
	}
	return services
}
