package stacktest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// StartGateway starts a private gateway, installing Traefik if necessary, and returns its URL. settings are NAME=value
// pairs, and must include ORDER_API_URL and ORDER_INTERNAL_API_URL.
func StartGateway(t testing.TB, settings ...string) string {
	t.Helper()
	s := NewPrivateStack(t)
	s.HasGateway, s.Overrides = true, settings
	require.NoError(t, s.StartGateway(t.Context()))
	return s.GetSetting("ORDER_GATEWAY_URL")
}
