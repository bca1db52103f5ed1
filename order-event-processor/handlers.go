package main

import (
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/batch"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider/benefits"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/provider/webhook"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/order-event-processor/internal/cashreceipt"
	"github.com/jumun/jumun/order-event-processor/internal/dispatcher"
	"github.com/jumun/jumun/order-event-processor/internal/notification"
	"github.com/jumun/jumun/order-event-processor/internal/payment"
	"github.com/jumun/jumun/order-event-processor/internal/projection"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
	"github.com/jumun/jumun/order-event-processor/internal/topic"
)

// maxLeaseDuration bounds the delay of a provider request whose worker has crashed.
const maxLeaseDuration = 15 * time.Second

// providerClients holds the clients of the external systems.
type providerClients struct {
	webhook  *webhook.Sender
	topic    topic.Publisher
	payments *toss.Payments
	benefits payment.Benefits
	receipts cashreceipt.Issuer
}

// newProviderClients sends no request, so it succeeds while the providers are down.
func newProviderClients(cfg config.Processor, awsConfig aws.Config, identities *vault.Vault) (providerClients, error) {
	if !cfg.Notifications.IsSet() {
		return providerClients{}, errors.New("ORDER_NOTIFICATIONS_URL must be set: shops are notified through it")
	}
	sender, err := webhook.NewSender(cfg.Notifications, cfg.ProviderTimeout.Duration)
	if err != nil {
		return providerClients{}, err
	}
	return providerClients{
		webhook:  sender,
		topic:    topic.Publisher{Client: sns.NewFromConfig(awsConfig), ARN: string(cfg.TopicARN)},
		payments: toss.NewPayments(cfg.Payments, cfg.PaymentsTimeout.Duration),
		benefits: payment.Benefits{Client: benefits.New(cfg.Benefits, cfg.ProviderTimeout.Duration)},
		receipts: cashreceipt.Issuer{
			Receipts: toss.NewReceipts(cfg.Receipts, cfg.PaymentsTimeout.Duration), Vault: identities,
		},
	}, nil
}

// newHandlers returns one handler for each name in outbox.Handlers.
func newHandlers(cfg config.Processor, deployment audit.Deployment, clients providerClients) []dispatcher.Handler {
	stores := deployment.Storage
	gateway := payment.Gateway{Payments: clients.payments, ListOrdersByPaymentKey: stores.Orders.ListOrdersByPaymentKey}
	return []dispatcher.Handler{
		{
			Name:   outbox.ReadModel,
			Pool:   batch.Config{Capacity: 8192, MaxBatchSize: 1000, WorkerCount: 1},
			Handle: projection.Projector{Deployment: deployment}.Handle,
		},
		{
			Name: outbox.Notifications,
			Pool: batch.Config{
				Capacity: 8192, MaxBatchSize: 500, WorkerCount: 2, DetachAfter: 250 * time.Millisecond, MaxDetached: 64,
			},
			Handle: notification.NewNotifier(clients.webhook, stores.Orders, stores.Clock, stores.Policy).Handle,
		},
		{
			Name:   outbox.Topic,
			Pool:   batch.Config{Capacity: 2048, MaxBatchSize: topic.MaxBatch, WorkerCount: 4},
			Handle: clients.topic.Handle,
		},
		newSagaHandler(stores, outbox.Payments, gateway, cfg.Payments, cfg.PaymentsTimeout.Duration),
		newSagaHandler(stores, outbox.Benefits, clients.benefits, cfg.Benefits, cfg.ProviderTimeout.Duration),
		newSagaHandler(stores, outbox.Receipts, clients.receipts, cfg.Receipts, cfg.PaymentsTimeout.Duration),
	}
}

// newSagaHandler returns the handler that sends requests to provider, each of which ends within timeout.
func newSagaHandler(
	stores *storage.Storage, name outbox.Handler, provider saga.Provider,
	settings config.Provider, timeout time.Duration,
) dispatcher.Handler {
	driver := saga.NewDriver(saga.Config{
		Store:         stores.Orders,
		Cluster:       stores.Cluster,
		Policy:        stores.Policy,
		Provider:      provider,
		IsConfigured:  settings.IsSet(),
		LeaseDuration: min(maxLeaseDuration, 3*timeout),
	})
	// A slow request is detached, so that orders whose requests hang do not occupy every worker.
	pool := batch.Config{Capacity: 2048, MaxBatchSize: 1, WorkerCount: 64, DetachAfter: time.Second, MaxDetached: 448}
	return dispatcher.Handler{Name: name, Pool: pool, Handle: driver.Handle}
}
