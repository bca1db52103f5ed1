package stack_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

func TestStack_ValidatesGatewaySettings(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	s.HasGateway = true
	s.InheritedEnviron = []string{
		"ORDER_GATEWAY_ORIGINS=https://shop.example.com, http://[::1]:8000,capacitor://localhost",
		"ORDER_GATEWAY_RATE_LIMIT=0",
	}
	require.NoError(t, s.ValidateGatewaySettings())
	for _, setting := range []string{
		"ORDER_GATEWAY_ORIGINS=*", "ORDER_GATEWAY_ORIGINS=null", "ORDER_GATEWAY_ORIGINS=https://shop.example.com/",
		"ORDER_GATEWAY_ORIGINS=shop.example.com", "ORDER_GATEWAY_RATE_LIMIT=-1", "ORDER_GATEWAY_RATE_LIMIT=010",
		"ORDER_GATEWAY_RATE_LIMIT=fast",
	} {
		s.InheritedEnviron = []string{setting}
		name, _, _ := strings.Cut(setting, "=")
		require.ErrorContains(t, s.ValidateGatewaySettings(), name, setting)
	}
}

func TestStack_RestartsGatewayOnlyWhenItsSettingsChange(t *testing.T) {
	t.Parallel()
	s := stacktest.NewPrivateStack(t)
	require.NoError(t, s.StartGateway(t.Context()))
	requireLoopbackOnly(t, s, stack.Gateway)
	firstPID := s.GetPID(stack.Gateway)

	s.InheritedEnviron = []string{"ORDER_ACCEPT_WITHIN=30s"}
	require.NoError(t, s.StartGateway(t.Context()))
	require.Equal(t, firstPID, s.GetPID(stack.Gateway))

	s.InheritedEnviron = []string{"ORDER_GATEWAY_ORIGINS=https://shop.example.com"}
	require.NoError(t, s.StartGateway(t.Context()))
	require.NotContains(t, []int{0, firstPID}, s.GetPID(stack.Gateway))
}
