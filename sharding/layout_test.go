package sharding

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/sharding/ordernum"
)

const firstDate ordernum.Date = 20270101

func generateLayouts(t *rapid.T) layouts {
	all := layouts{{ShardCount: rapid.IntRange(1, 4).Draw(t, "first count"), Active: true}}
	from := firstDate
	for range rapid.IntRange(0, 4).Draw(t, "changes") {
		from = from.AddDays(rapid.IntRange(transitionDays+1, 20).Draw(t, "days"))
		shardCount := all.getLast().ShardCount + rapid.IntRange(1, 3).Draw(t, "added shards")
		all = append(all, Layout{From: from, ShardCount: shardCount, Active: true})
	}
	return all
}

func newTestCluster(all layouts) *Cluster {
	cluster := new(Cluster)
	cluster.layouts.Store(&all)
	for index := range all.getLast().ShardCount {
		cluster.shards = append(cluster.shards, &Shard{Index: index})
	}
	return cluster
}

// A retry comes at most two dates after its first attempt.
func TestRouteKey_RetryIncludesShardOfFirstAttempt(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		cluster := newTestCluster(generateLayouts(t))
		hash := rapid.Uint64().Draw(t, "hash")
		for date := firstDate; date < firstDate.AddDays(90); date = date.AddDays(1) {
			first, _, err := cluster.RouteKey(hash, date)
			require.NoError(t, err)
			for days := range 3 {
				targetShard, previousShard, err := cluster.RouteKey(hash, date.AddDays(days))
				require.NoError(t, err)
				require.NotSame(t, targetShard, previousShard)
				require.True(t, first == targetShard || first == previousShard,
					"first attempt on %s, retry %d days later", date, days)
			}
		}
	})
}

// The store reads a run of adjacent numbers as one range, which must hold no other order of that shard.
func TestAreAdjacent_MatchesNextNumberOfSameShard(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		cluster := newTestCluster(generateLayouts(t))
		date := firstDate.AddDays(rapid.IntRange(0, 90).Draw(t, "day"))
		first, err := ordernum.Parse(fmt.Sprintf("%d-%09d", date, rapid.IntRange(1, 1000).Draw(t, "sequence")))
		require.NoError(t, err)
		targetShard, err := cluster.LocateShard(first)
		require.NoError(t, err)

		hasPassedNext := false
		for next := first + 1; next < first+40; next++ {
			shard, err := cluster.LocateShard(next)
			require.NoError(t, err)
			require.Equal(t, shard == targetShard && !hasPassedNext, cluster.AreAdjacent(first, next),
				"%s and %s", first, next)
			require.False(t, cluster.AreAdjacent(next, first))
			hasPassedNext = hasPassedNext || shard == targetShard
		}
		require.False(t, cluster.AreAdjacent(first, first))
	})
}

func TestAreAdjacent_IsFalseAcrossDatesAndForProposedLayout(t *testing.T) {
	t.Parallel()
	last, err := ordernum.Parse("20270101-999999999")
	require.NoError(t, err)
	active := newTestCluster(layouts{{ShardCount: 2, Active: true}})
	require.True(t, active.AreAdjacent(last-2, last))
	require.False(t, active.AreAdjacent(last, last+2))
	require.False(t, newTestCluster(layouts{{ShardCount: 2}}).AreAdjacent(last-2, last))
}

func TestLayouts_MergeIsActiveIfAnyInputIs(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		activated := generateLayouts(t)
		outdated := activated[:len(activated)-1]
		proposed := slices.Clone(activated)
		proposed[len(activated)-1].Active = false

		mergeAll := func(views ...layouts) (merged layouts) {
			for _, view := range rapid.Permutation(views).Draw(t, "order") {
				merged = merged.merge(view)
			}
			return merged
		}
		require.Equal(t, proposed, mergeAll(outdated, proposed, nil))
		require.Equal(t, activated, mergeAll(outdated, proposed, activated))
	})
}
