// Package stacktest gives a test its own databases, queues and topics on servers that all tests share,
// or a whole stack of its own. Everything is removed when the test ends.
package stacktest

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
)

// openSharedStack opens the stack in ORDER_TEST_STACK_DIR. It fails the test unless serverName is running there.
func openSharedStack(t testing.TB, serverName string) *stack.Stack {
	t.Helper()
	directory := os.Getenv("ORDER_TEST_STACK_DIR")
	if directory == "" {
		directory = ".stack-test"
	}
	if !filepath.IsAbs(directory) {
		directory = filepath.Join(FindModuleRoot(t), directory)
	}
	s, err := stack.Open(directory)
	require.NoError(t, err)
	if s.GetPID(serverName) == 0 {
		t.Fatalf("%s is not running in %s: run `make test-servers` first", serverName, directory)
	}
	return s
}

// FindModuleRoot returns the directory that contains go.mod.
func FindModuleRoot(t testing.TB) string {
	t.Helper()
	directory, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			return directory
		}
		require.NotEqual(t, directory, filepath.Dir(directory), "the test runs outside the module")
		directory = filepath.Dir(directory)
	}
}

// generateResourceName returns a random name that is valid for a database, a queue and a topic.
func generateResourceName() string { return "test_" + strings.ToLower(rand.Text()[:16]) }

// registerCleanup runs cleanup when the test ends, with a new context, because t.Context is cancelled by then.
func registerCleanup(t testing.TB, cleanup func(context.Context) error) {
	t.Helper()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := cleanup(ctx); err != nil {
			t.Errorf("cleanup: %v", err)
		}
	})
}
