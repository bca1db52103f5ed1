package main

import (
	"context"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/sharding"
)

type migrateCommand struct {
	RemoveTopic        bool `help:"Stop publishing external events. ORDER_TOPIC_ARN must be empty."`
	CorrectIdentityKey bool `help:"Record ORDER_IDENTITY_KEY to replace an incorrect key. This is not key rotation."`
}

type migrateSettings struct {
	config.Store
	config.ReadModel
	// IdentityKeys is empty if it is not set. It is optional once a key id is recorded.
	IdentityKeys config.Keys `env:"ORDER_IDENTITY_KEY"`
}

func (migrateCommand) Help() string {
	return `Run it before the services of a new release start. It is idempotent, and safe to run concurrently.

It records ORDER_TOPIC_ARN and an id of ORDER_IDENTITY_KEY on the shards. A service with other values does not start.
To change the key, see "orderctl keys rotate --help".

Examples:

	orderctl migrate
	ORDER_TOPIC_ARN= orderctl migrate --remove-topic`
}

func (c migrateCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	settings, err := config.Load[migrateSettings](environ)
	if err != nil {
		return err
	}
	if c.RemoveTopic && settings.TopicARN != "" {
		return usageErrorf("--remove-topic is given, but ORDER_TOPIC_ARN is set")
	}
	var identityVault *vault.Vault
	if len(settings.IdentityKeys) > 0 {
		identityVault, err = vault.New(settings.IdentityKeys)
		if err != nil {
			return err
		}
	}
	topicRule := storage.NewTopicRule(string(settings.TopicARN), c.RemoveTopic)
	keyRule := storage.NewIdentityKeyRule(identityVault, c.CorrectIdentityKey)
	if err := sharding.Migrate(ctx, settings.Shards, settings.Zone, topicRule, keyRule); err != nil {
		return err
	}
	return runWithDeployment(ctx, environ, func(deployment audit.Deployment) error {
		if err := deployment.Migrate(ctx); err != nil {
			return err
		}
		out.PrintLinef("MongoDB and every shard are up to date.")
		return nil
	})
}
