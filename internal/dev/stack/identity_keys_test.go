package stack

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAdoptIdentityKeys_KeepsEncryptionKey(t *testing.T) {
	t.Parallel()
	s := &Stack{secrets: secrets{"ORDER_IDENTITY_KEY": "old"}}
	for _, step := range []struct{ inherited, expected string }{
		{"", "old"}, {"foreign", "old"}, {"new , old", "new , old"}, {"old", "new , old"}, {"new", "new"},
	} {
		s.InheritedEnviron = []string{"ORDER_IDENTITY_KEY=" + step.inherited}
		s.adoptIdentityKeys()
		require.Equal(t, step.expected, s.GetSetting("ORDER_IDENTITY_KEY"))
	}
}
