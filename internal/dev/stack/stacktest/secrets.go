package stacktest

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
)

// secretNamePattern matches the name of every variable that can hold a credential.
var secretNamePattern = regexp.MustCompile(`(_KEY|_SECRET|_PASSWORD|^ORDER_SHARDS|^ORDER_MONGO_URI)$`)

// expectedSecretsByProcess is the table in docs/deploying.md. A process that is not listed has no secret.
var expectedSecretsByProcess = map[string][]string{
	stack.API:         {"ORDER_SHARDS", "ORDER_IDENTITY_KEY", "ORDER_JWT_SECRET", "AWS_SECRET_ACCESS_KEY"},
	stack.InternalAPI: {"ORDER_MONGO_URI", "ORDER_JWT_SECRET", "ORDER_PAYMENTS_KEY", "ORDER_DELIVERY_KEY"},
	stack.Processor: {
		"ORDER_SHARDS", "ORDER_MONGO_URI", "ORDER_IDENTITY_KEY", "ORDER_JWT_SECRET", "AWS_SECRET_ACCESS_KEY",
		"ORDER_PAYMENTS_KEY", "ORDER_BENEFITS_KEY", "ORDER_RECEIPTS_KEY", "ORDER_NOTIFICATIONS_KEY",
	},
	stack.Sandbox: {
		"ORDER_PAYMENTS_KEY", "ORDER_BENEFITS_KEY", "ORDER_RECEIPTS_KEY", "ORDER_NOTIFICATIONS_KEY",
		"ORDER_DELIVERY_KEY",
	},
	"migrate": {"ORDER_SHARDS", "ORDER_MONGO_URI", "ORDER_IDENTITY_KEY"},
}

// ReadProcessEnviron returns the NAME=value pairs that the process pid was started with. It skips the test on a system
// other than Linux.
func ReadProcessEnviron(t testing.TB, pid int) []string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("/proc/PID/environ requires Linux")
	}
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	require.NoError(t, err)
	return strings.Split(string(content), "\x00")
}

// RequireOnlyOwnSecrets fails the test unless environ holds exactly the secrets that the named process uses.
func RequireOnlyOwnSecrets(t testing.TB, processName string, environ []string) {
	t.Helper()
	var secretNames []string
	for name := range env.ToMap(environ) {
		if secretNamePattern.MatchString(name) {
			secretNames = append(secretNames, name)
		}
	}
	require.ElementsMatch(t, expectedSecretsByProcess[processName], secretNames, processName)
}
