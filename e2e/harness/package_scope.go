// Package harness runs the real programs on real servers for the end-to-end tests.
//
// ORDER_E2E_SHARDS sets the shard count of every deployment without Options.Shards, and ORDER_E2E_MONGOS=1
// puts every read model behind a mongos.
package harness

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

// parallelTests is above the number of cores, because these tests mostly wait.
const parallelTests = "8"

// packageState holds the cleanups and the failure flag of resources that all tests of a package share.
var packageState struct {
	sync.Mutex
	cleanups []func()
	failed   atomic.Bool
}

// Main runs the tests and the package's cleanups, and exits. Every package that uses the harness calls it from
// TestMain.
func Main(m *testing.M) {
	// A -parallel flag is parsed later, and overrides this.
	if err := flag.Set("test.parallel", parallelTests); err != nil {
		panic(err)
	}
	code := m.Run()
	for _, cleanup := range slices.Backward(packageState.cleanups) {
		cleanup()
	}
	if packageState.failed.Load() {
		code = 1
	}
	os.Exit(code)
}

// packageScope is a testing.TB whose cleanups run after the package's last test. It is for shared resources, which
// outlive the test that starts them.
type packageScope struct{ testing.TB }

func (packageScope) Cleanup(cleanup func()) {
	packageState.Lock()
	defer packageState.Unlock()
	packageState.cleanups = append(packageState.cleanups, cleanup)
}

func (packageScope) Context() context.Context { return context.Background() }

func (packageScope) Output() io.Writer { return io.Discard }

func (packageScope) Failed() bool { return packageState.failed.Load() }

func (packageScope) Logf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func (s packageScope) Errorf(format string, args ...any) {
	s.Logf(format, args...)
	packageState.failed.Store(true)
}

func (s packageScope) TempDir() string {
	dir, err := os.MkdirTemp("", "jumun-e2e-")
	require.NoError(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

var mongos struct {
	sync.Once
	uri string
}

// createMongoDatabase returns the URI of an empty database. With ORDER_E2E_MONGOS=1 it is on a sharded cluster that all
// tests share.
func createMongoDatabase(t testing.TB) string {
	t.Helper()
	if os.Getenv("ORDER_E2E_MONGOS") != "1" {
		return stacktest.CreateMongoDatabase(t)
	}
	mongos.Do(func() { mongos.uri = stacktest.StartMongos(packageScope{t}) })
	require.NotEmpty(t, mongos.uri, "the sharded cluster did not start")
	return mongos.uri + "_" + rand.Text()[:8]
}

var shared struct {
	sync.Once
	deployment *Deployment
}

// GetSharedDeployment returns a running deployment with two APIs, two processors, a topic and debug logs, which all
// tests of a package use concurrently. A test must not stop or reconfigure it or inject faults, and must wait only for
// its own orders.
func GetSharedDeployment(t testing.TB) *Deployment {
	t.Helper()
	shared.Do(func() {
		// A sandbox.PrefixLate payment is charged only after the client's timeout.
		settings := []string{"ORDER_LOG_LEVEL=debug", "ORDER_PAYMENTS_TIMEOUT=5s"}
		shared.deployment = Start(packageScope{t}, Options{APIs: 2, Processors: 2, Topic: true, Settings: settings})
	})
	require.NotNil(t, shared.deployment, "the shared deployment did not start")
	t.Cleanup(func() { shared.deployment.printLogsIfFailed(t) })
	return shared.deployment
}
