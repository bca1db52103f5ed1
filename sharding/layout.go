package sharding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jumun/jumun/sharding/ordernum"
)

// transitionDays covers the lifetime of an idempotency key. For this many dates of a new layout, a key may be stored on
// its shard under the previous layout.
const transitionDays = 2

// Layout is the shard count from a date on.
type Layout struct {
	// From is zero for the first layout, which covers all earlier dates.
	From       ordernum.Date `json:"from,omitzero"`
	ShardCount int           `json:"shards"`
	// Active is false while the layout is only proposed. No numbers are then allocated for its dates.
	Active bool `json:"active"`
}

func (l Layout) String() string {
	if l.From == 0 {
		return fmt.Sprintf("the first layout of %d shards", l.ShardCount)
	}
	return fmt.Sprintf("the layout of %d shards from %s", l.ShardCount, l.From)
}

func (l Layout) isInTransition(date ordernum.Date) bool {
	return l.From != 0 && date < l.From.AddDays(transitionDays)
}

// layouts is sorted by date, with increasing shard counts.
type layouts []Layout

// findForDate returns the layout that applies to date, and its predecessor. Either is zero if there is none.
func (all layouts) findForDate(date ordernum.Date) (current, previous Layout) {
	for _, layout := range all {
		if layout.From <= date {
			current, previous = layout, current
		}
	}
	return current, previous
}

func (all layouts) getLast() Layout {
	if len(all) == 0 {
		return Layout{}
	}
	return all[len(all)-1]
}

func (all layouts) findByFirstDate(from ordernum.Date) (Layout, bool) {
	layout, _ := all.findForDate(from)
	return layout, layout.ShardCount > 0 && layout.From == from
}

// countShardsInUse returns the shard count of the last active layout, or 0.
func (all layouts) countShardsInUse() (count int) {
	for _, layout := range all {
		if layout.Active {
			count = layout.ShardCount
		}
	}
	return count
}

// merge returns the union of two shards' layouts. A layout is active if it is active in either, since activation starts
// only after every shard stores the proposal.
func (all layouts) merge(other layouts) layouts {
	merged := slices.Clone(all)
	for _, layout := range other {
		index, found := slices.BinarySearchFunc(merged, layout, func(a, b Layout) int {
			return cmp.Compare(a.From, b.From)
		})
		if !found {
			merged = slices.Insert(merged, index, layout)
		} else if layout.Active {
			merged[index] = layout
		}
	}
	return merged
}

// checkDSNCount returns a configError if the last layout has more than count shards.
func (all layouts) checkDSNCount(count int) error {
	if last := all.getLast(); last.ShardCount > count {
		return configErrorf("ORDER_SHARDS has too few DSNs: it has %d, and %s needs them all", count, last)
	}
	return nil
}
