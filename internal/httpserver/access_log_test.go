package httpserver

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseForwardedAddresses_KeepsOnlyTheLastAddresses(t *testing.T) {
	t.Parallel()
	require.Empty(t, parseForwardedAddresses(nil))
	require.Equal(t, []string{"192.0.2.1", "2001:db8::1", "fe80::1"},
		parseForwardedAddresses([]string{"010-2345-6789, 192.0.2.1:5000", "[2001:db8::1]:443,fe80::1%free text"}))
	require.Equal(t, []string{"192.0.2.2", "192.0.2.3", "192.0.2.4", "192.0.2.5"},
		parseForwardedAddresses([]string{"192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4, 192.0.2.5"}))
}
