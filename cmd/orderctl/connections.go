package main

import (
	"context"
	"errors"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/queue"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/sharding"
)

type deploymentSettings struct {
	config.Store
	config.ReadModel
}

// runWithDeployment connects to the shards and MongoDB, calls callback, and closes the connections.
func runWithDeployment(ctx context.Context, environ Environ, callback func(audit.Deployment) error) error {
	settings, err := config.Load[deploymentSettings](environ)
	if err != nil {
		return err
	}
	documents, err := readmodel.Open(settings.ReadModel)
	if err != nil {
		return err
	}
	defer documents.Close()
	stores, err := storage.Open(ctx, settings.Store)
	if err != nil {
		return err
	}
	defer stores.Close()
	return callback(audit.Deployment{Storage: stores, Documents: documents})
}

// openStorage connects to the shards in environ, and returns the stores on them. The caller must close the result.
func openStorage(ctx context.Context, environ Environ) (*storage.Storage, error) {
	settings, err := config.Load[config.Store](environ)
	if err != nil {
		return nil, err
	}
	return storage.Open(ctx, settings)
}

// openCluster connects to the shards in environ, without the stores. The caller must close the result.
func openCluster(ctx context.Context, environ Environ) (*sharding.Cluster, error) {
	settings, err := config.Load[config.Store](environ)
	if err != nil {
		return nil, err
	}
	return sharding.Open(ctx, sharding.Config{DSNs: settings.Shards, Zone: settings.Zone, Now: settings.Now})
}

// openPayments returns a client of the payment gateway in environ, or an error if none is configured.
func openPayments(environ Environ) (*toss.Payments, error) {
	settings, err := config.Load[config.Gateway](environ)
	if err != nil {
		return nil, err
	}
	if !settings.Payments.IsSet() {
		return nil, errors.New("ORDER_PAYMENTS_URL and ORDER_PAYMENTS_KEY must be set to look up payments")
	}
	return toss.NewPayments(settings.Payments, settings.PaymentsTimeout.Duration), nil
}

// openDeadLetters returns the dead-letter queue of the queue in environ.
func openDeadLetters(ctx context.Context, environ Environ) (*queue.DeadLetters, error) {
	settings, err := config.Load[config.Queue](environ)
	if err != nil {
		return nil, err
	}
	awsConfig, err := queue.LoadAWSConfig(ctx)
	if err != nil {
		return nil, err
	}
	return queue.New(awsConfig, settings, 1).OpenDeadLetters(ctx)
}
