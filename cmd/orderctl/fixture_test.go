package main

import (
	"net"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
)

// fixture is a deployment whose settings are in the process's environment, where orderctl reads them.
type fixture struct {
	*audittest.Fixture
	t *testing.T
}

func newFixture(t *testing.T, environ ...string) fixture {
	deployment := audittest.New(t, environ...)
	t.Setenv("ORDER_STACK_DIR", t.TempDir())
	for _, pair := range deployment.Environ {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return fixture{deployment, t}
}

// runCommand runs orderctl with args, asserts its exit code, and returns its output followed by its error message.
func (f fixture) runCommand(expectedCode exitCode, args ...string) string {
	f.t.Helper()
	var output strings.Builder
	err := run(f.t.Context(), args, Printer{&output})
	if err != nil {
		output.WriteString(err.Error())
	}
	require.Equal(f.t, expectedCode, getExitCode(f.t.Context(), err), output.String())
	return output.String()
}

// startClosingServer starts a TCP server that immediately closes every connection, and returns its address.
func (f fixture) startClosingServer() string {
	listener, err := new(net.ListenConfig).Listen(f.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, listener.Close()) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// disconnectLastShard points the second of the two DSNs in ORDER_SHARDS at a server that closes every connection.
func (f fixture) disconnectLastShard() {
	firstDSN, lastDSN, _ := strings.Cut(os.Getenv("ORDER_SHARDS"), ",")
	lastDSN = regexp.MustCompile(`tcp\(.*\)`).ReplaceAllString(lastDSN, "tcp("+f.startClosingServer()+")")
	f.t.Setenv("ORDER_SHARDS", firstDSN+","+lastDSN)
}
