package stack_test

import (
	"slices"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"
)

func TestStack_FindProviderOverrides(t *testing.T) {
	t.Parallel()
	s, otherStack := newStack(t), newStack(t)
	exportsBeforeMove, settingsBeforeMove := s.ListExports(), s.ListSettings()
	s.PortBase, otherStack.PortBase = 9000, 9100
	userValues := []string{"ORDER_PAYMENTS_KEY=user-key", "ORDER_PAYMENTS_URL=http://127.0.0.1:1"}

	for name, testCase := range map[string]struct{ environ, expected []string }{
		"UserValues":             {append([]string{"ORDER_SHARDS=x", "ORDER_JWT_SECRET=x"}, userValues...), userValues},
		"EmptyAddress":           {[]string{"ORDER_RECEIPTS_URL="}, []string{"ORDER_RECEIPTS_URL="}},
		"OwnExports":             {s.ListExports(), nil},
		"ExportsBeforeMove":      {exportsBeforeMove, nil},
		"ExportsWithoutDigests":  {settingsBeforeMove, nil},
		"ExportsOfAnotherStack":  {otherStack.ListExports(), nil},
		"UserValuesAfterExports": {slices.Concat(otherStack.ListExports(), userValues), userValues},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.Equal(t, testCase.expected, s.FindProviderOverrides(testCase.environ))
		})
	}
}

func TestStack_GivesSandboxOnlyKeysThatItReceives(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	expectedSandboxValues := env.ToMap(s.BuildSandboxEnviron())
	expectedSandboxValues["ORDER_BENEFITS_KEY"] = "key-for-sandbox"
	s.InheritedEnviron = []string{
		"ORDER_PAYMENTS_URL=http://127.0.0.1:1", "ORDER_PAYMENTS_KEY=key-for-gateway",
		"ORDER_BENEFITS_KEY=key-for-sandbox",
	}
	s.ProviderOverrides = s.FindProviderOverrides(s.InheritedEnviron)

	require.Subset(t, s.NewOrderctlCommand(t.Context()).Env, s.InheritedEnviron)
	require.Equal(t, expectedSandboxValues, env.ToMap(s.BuildSandboxEnviron()))
	require.NotContains(t, s.ListExports(), "ORDER_PAYMENTS_KEY=key-for-gateway")
}
