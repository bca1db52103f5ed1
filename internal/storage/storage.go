// Package storage maps the settings of a program to a cluster, an order store and an outbox. It also defines
// the settings that are recorded on the shards.
package storage

import (
	"context"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/sharding"
)

// Storage holds the components that are built from config.Store.
type Storage struct {
	Cluster *sharding.Cluster
	Orders  *orderstore.Store
	Outbox  *outbox.Outbox
	Policy  order.Policy
	Clock   config.Clock
}

// Open is for commands: its probes only read, it checks only the topic among the recorded settings, and it leaves
// new events to the re-publisher. It succeeds while shards are down.
func Open(ctx context.Context, settings config.Store) (*Storage, error) {
	return openWithCluster(ctx, settings, newClusterConfig(settings), nil)
}

// OpenForService is like Open, but also loads each shard's key record into identities, and marks a shard down while
// that record rejects the keys or the shard cannot commit. publishEvent is orderstore.Config.PublishEvent.
func OpenForService(
	ctx context.Context, settings config.Store, identities *vault.Vault, publishEvent func(order.EventRef),
) (*Storage, error) {
	clusterConfig := newClusterConfig(settings)
	clusterConfig.ProbeWrites = true
	clusterConfig.Settings = append(clusterConfig.Settings,
		sharding.Setting{Name: vault.SettingName, Check: identities.LoadRecord})
	return openWithCluster(ctx, settings, clusterConfig, publishEvent)
}

// Close finishes the queued writes and closes the connections.
func (s *Storage) Close() {
	s.Orders.Close()
	s.Outbox.Close()
	s.Cluster.Close()
}

func openWithCluster(
	ctx context.Context, settings config.Store, clusterConfig sharding.Config, publishEvent func(order.EventRef),
) (*Storage, error) {
	cluster, err := sharding.Open(ctx, clusterConfig)
	if err != nil {
		return nil, err
	}
	s := &Storage{Cluster: cluster, Policy: newPolicy(settings.Policy), Clock: settings.Clock}
	s.Orders = orderstore.New(ctx, cluster, orderstore.Config{
		Policy:         s.Policy,
		Now:            func() time.Time { return s.Clock.Now() },
		Zone:           settings.Zone,
		HasTopic:       settings.TopicARN != "",
		RepublishDelay: settings.RepublishDelay.Duration,
		BatchLimit:     int(settings.BatchLimit),
		PublishEvent:   publishEvent,
	})
	s.Outbox = outbox.New(ctx, cluster, outbox.Config{
		RepublishDelay: settings.RepublishDelay.Duration,
		RetryPolicy:    outbox.DefaultRetryPolicy,
		BatchLimit:     int(settings.BatchLimit),
	})
	return s, nil
}

func newClusterConfig(settings config.Store) sharding.Config {
	return sharding.Config{
		DSNs: settings.Shards, Zone: settings.Zone, Now: settings.Now,
		Settings: []sharding.Setting{{Name: topicSetting, Value: string(settings.TopicARN)}},
	}
}

func newPolicy(settings config.Policy) order.Policy {
	policy := order.Policy{
		PaymentTimeout:     settings.PaymentTimeout.Duration,
		AcceptanceTimeout:  settings.AcceptanceTimeout.Duration,
		CompletionTimeout:  settings.CompletionTimeout.Duration,
		CancellationPeriod: settings.CancellationPeriod.Duration,
	}
	if settings.ReceiptsURL != "" {
		policy.SelfIssueThreshold = order.Won(settings.SelfIssueThreshold)
	}
	return policy
}
