package process

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestComputeGCPercent_BoundsGrowthOfLargeHeaps(t *testing.T) {
	t.Parallel()
	for liveBytes, expected := range map[uint64]int{0: 200, 8 << 20: 200, 48 << 20: 50, 1 << 30: 20} {
		require.Equal(t, expected, computeGCPercent(liveBytes), liveBytes)
	}
}
