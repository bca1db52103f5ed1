package outbox

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRetryPolicy_DoublesDelayUpToMaximum(t *testing.T) {
	t.Parallel()
	const second = time.Second
	expected := []time.Duration{second / 2, second, 2 * second, 4 * second, 8 * second, 16 * second}
	require.Equal(t, expected, DefaultRetryPolicy.listDelays())

	policy := RetryPolicy{InitialDelay: second, MaxDelay: 3 * second}
	require.Equal(t, []time.Duration{second, 2 * second, 3 * second}, policy.listDelays())
}
