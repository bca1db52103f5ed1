// Package sharding allocates order numbers and maps each to a MySQL shard: its sequence modulo the shard count on its
// date. It does not depend on the contents of an order.
package sharding

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// Config holds the parameters of Open.
type Config struct {
	// DSNs lists the shards by index.
	DSNs []string
	// Zone and Now are the business clock, from which the counters' floor is derived.
	Zone *time.Location
	Now  func() time.Time
	// Settings are compared at every probe with those that Migrate has recorded under the same names.
	// A shard that records another value is down.
	Settings []Setting
	// ProbeWrites makes every probe commit a write, so that a shard that cannot commit is down.
	// Without it, probes only read.
	ProbeWrites bool
}

// Cluster is one process's view of the shards. It is safe for concurrent use.
type Cluster struct {
	shards []*Shard
	config Config
	// reference is the metadata of the first shard that responded. All shards must have its deployment id.
	reference atomic.Pointer[shardMetadata]

	layouts    atomic.Pointer[layouts]
	mergeMutex sync.Mutex

	stopMonitors context.CancelFunc
	monitors     sync.WaitGroup
}

// Open probes every shard once, and monitors them until Close. It returns an error if config does not match the shards.
// A shard that is unreachable or not yet migrated is marked down, and is validated on first contact.
func Open(ctx context.Context, config Config) (*Cluster, error) {
	shardConfigs, err := parseDSNs(config.DSNs)
	if err != nil {
		return nil, err
	}
	monitorCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &Cluster{config: config, stopMonitors: stop}
	c.layouts.Store(new(layouts))
	for index, shardConfig := range shardConfigs {
		shard, err := newShard(c, index, shardConfig)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.shards = append(c.shards, shard)
	}

	probeShards(ctx, c.shards)
	errs := []error{ctx.Err(), c.layouts.Load().checkDSNCount(len(c.shards))}
	for _, shard := range c.shards {
		if configErr, ok := errors.AsType[configError](shard.Err()); ok {
			errs = append(errs, configErr)
		}
	}
	if err := errors.Join(errs...); err != nil {
		c.Close()
		return nil, err
	}
	for _, shard := range c.shards {
		c.monitors.Go(func() { shard.monitorHealth(monitorCtx) })
	}
	return c, nil
}

// Close stops the probes and closes every pool.
func (c *Cluster) Close() {
	c.stopMonitors()
	c.monitors.Wait()
	for _, shard := range c.shards {
		shard.close()
	}
}

// ListShards returns every configured shard by index, including spare ones. The caller must not change the slice.
func (c *Cluster) ListShards() []*Shard { return c.shards }

// ListLayouts returns the layouts by date. The result is empty until a shard has responded.
func (c *Cluster) ListLayouts() []Layout { return slices.Clone(*c.layouts.Load()) }

// GetDeploymentID returns the random id that all shards of this deployment store, or the error of CheckReady.
func (c *Cluster) GetDeploymentID() (string, error) {
	if err := c.CheckReady(); err != nil {
		return "", err
	}
	return c.reference.Load().deploymentID, nil
}

// ListShardsForDate returns the shards that store the orders of date, healthy or not. The caller must not change the
// slice.
func (c *Cluster) ListShardsForDate(date ordernum.Date) []*Shard {
	layout, _ := c.layouts.Load().findForDate(date)
	return c.shards[:min(layout.ShardCount, len(c.shards))]
}

// CheckReady returns nil if any shard in use is up, and otherwise an error that wraps ErrUnavailable.
func (c *Cluster) CheckReady() error {
	var errs []error
	for _, shard := range c.shards {
		if !shard.IsInUse() {
			continue
		}
		err := shard.Err()
		if err == nil {
			_, _, err = c.getActiveLayout(0) // The first layout is active once `migrate` has finished.
			return err
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// LocateShard returns the shard of n, healthy or not. It returns ErrUnavailable if the layout of n's date is not
// active, or the shard is not configured.
func (c *Cluster) LocateShard(n ordernum.Number) (*Shard, error) {
	layout, _, err := c.getActiveLayout(n.Date())
	if err != nil {
		return nil, err
	}
	return c.selectShard(uint64(n.Sequence()), layout)
}

// AreAdjacent reports whether next is the first number after n that the same shard can hold.
func (c *Cluster) AreAdjacent(n, next ordernum.Number) bool {
	layout, _, err := c.getActiveLayout(n.Date())
	return err == nil && next.Date() == n.Date() && next-n == ordernum.Number(layout.ShardCount)
}

// RouteKey returns the shard of a key's hash on date, healthy or not. On the first transitionDays dates of a layout,
// previousShard is the key's shard under the previous layout, if that differs. Its errors are those of LocateShard.
func (c *Cluster) RouteKey(hash uint64, date ordernum.Date) (targetShard, previousShard *Shard, err error) {
	_, targetShard, previousShard, err = c.resolveRoute(hash, date)
	return targetShard, previousShard, err
}

func (c *Cluster) resolveRoute(
	hash uint64, date ordernum.Date,
) (layout Layout, targetShard, previousShard *Shard, err error) {
	layout, previous, err := c.getActiveLayout(date)
	if err != nil {
		return layout, nil, nil, err
	}
	targetShard, err = c.selectShard(hash, layout)
	if err != nil || !layout.isInTransition(date) {
		return layout, targetShard, nil, err
	}
	previousShard, err = c.selectShard(hash, previous)
	if previousShard == targetShard {
		previousShard = nil
	}
	return layout, targetShard, previousShard, err
}

// getActiveLayout returns the layout of date and its predecessor, or ErrUnavailable if that layout is not active.
func (c *Cluster) getActiveLayout(date ordernum.Date) (current, previous Layout, err error) {
	current, previous = c.layouts.Load().findForDate(date)
	switch {
	case current.ShardCount == 0:
		err = unavailableErrorf("no migrated shard has responded yet")
	case !current.Active && current.From == 0:
		err = unavailableErrorf("`orderctl migrate` has not finished")
	case !current.Active:
		err = unavailableErrorf("%s is only proposed: finish `orderctl shards grow`, or withdraw it", current)
	}
	return current, previous, err
}

func (c *Cluster) selectShard(value uint64, layout Layout) (*Shard, error) {
	index := int(value % uint64(layout.ShardCount))
	if index >= len(c.shards) {
		return nil, unavailableErrorf("shard %d of %s is not in ORDER_SHARDS", index, layout)
	}
	return c.shards[index], nil
}

// mergeLayouts recomputes c.layouts from the shards that are up, since a shard that is down may have reported a layout
// that was later withdrawn. If all are down, c.layouts is unchanged.
func (c *Cluster) mergeLayouts() {
	c.mergeMutex.Lock()
	defer c.mergeMutex.Unlock()
	var merged layouts
	for _, shard := range c.shards {
		merged = merged.merge(shard.health.Load().layouts)
	}
	if len(merged) == 0 || slices.Equal(merged, *c.layouts.Load()) {
		return
	}
	previous := *c.layouts.Swap(&merged)
	if err := merged.checkDSNCount(len(c.shards)); err != nil && len(previous) > 0 {
		slog.Error("orders for the missing shards will be rejected: add their DSNs and restart", "error", err)
	}
}
