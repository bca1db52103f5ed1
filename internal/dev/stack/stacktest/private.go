package stacktest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
)

// NewPrivateStack returns a stack for one test, in a temporary directory and on free ports. No process runs until the
// test sets BinDir or ServersOnly and calls Up, or starts a single server.
func NewPrivateStack(t testing.TB) *stack.Stack {
	t.Helper()
	s, err := stack.Open(t.TempDir())
	require.NoError(t, err)
	base, release, err := stack.ReservePorts(t.Context())
	require.NoError(t, err)
	t.Cleanup(release)
	registerCleanup(t, s.KillAll)
	s.PortBase, s.Progress = base, t.Output()
	return s
}
