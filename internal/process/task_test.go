package process

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRunPeriodically_ContinuesAfterPanic(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	runCount := 0
	RunPeriodically(ctx, t.Name(), 0, func(context.Context) (bool, error) {
		runCount++
		if runCount == 1 {
			panic("first run")
		}
		cancel()
		return false, nil
	})
	require.Equal(t, 2, runCount)
}
