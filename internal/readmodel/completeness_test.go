package readmodel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCompleteness_IgnoresWithdrawnShard(t *testing.T) {
	t.Parallel()
	completeness := NewCompleteness(nil)
	olderCopy := NewMarker("deployment", 2)
	olderCopy.Shards[0] = ShardState{Checkpoint: 1}
	require.True(t, completeness.evaluateMarker(NewMarker("deployment", 3)))
	require.True(t, completeness.evaluateMarker(NewMarker("deployment", 2)))
	require.False(t, completeness.evaluateMarker(olderCopy))
}
