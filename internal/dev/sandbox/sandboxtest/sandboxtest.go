// Package sandboxtest runs a sandbox inside a test's own process.
package sandboxtest

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

// Server is a running sandbox: its client, and the address and key of each provider.
type Server struct {
	*sandbox.Client
	config.Sandbox
	URL string
}

// Settings returns a configuration with test keys and an empty directory, for a sandbox that listens on address.
func Settings(t testing.TB, address string) config.Sandbox {
	t.Helper()
	url := config.URL("http://" + address)
	return config.Sandbox{
		ListenAddress: address,
		Dir:           t.TempDir(),
		Payments:      config.Provider{URL: url, Key: "test_sk_payments"},
		Receipts:      config.Provider{URL: url, Key: "test_sk_receipts"},
		Benefits:      config.Provider{URL: url, Key: "test-benefits"},
		Delivery:      config.Provider{URL: url, Key: "test-delivery"},
		Notifications: config.Provider{
			URL: url + sandbox.NotificationsPath, Key: "whsec_onlyfortestsonlyfortestsonlyfortests",
		},
	}
}

// Start runs an empty sandbox on loopback until the test ends.
func Start(t testing.TB) Server {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(server.Close)
	cfg := Settings(t, server.Listener.Addr().String())
	providers, err := sandbox.Open(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, providers.Close()) })
	server.Config.Handler = providers
	server.Start()
	return Server{sandbox.NewClient(server.URL), cfg, server.URL}
}
