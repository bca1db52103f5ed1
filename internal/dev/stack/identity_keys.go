package stack

import (
	"strings"

	"github.com/caarlos0/env/v11"
)

// adoptIdentityKeys replaces the stack's ORDER_IDENTITY_KEY with the inherited value if that contains the key that
// the stack encrypts with, as each step of a rotation does. Any other value is a stale export or another stack's, and
// storing it would lose that key. Up stores the value only after `orderctl migrate` has accepted it.
func (s *Stack) adoptIdentityKeys() {
	const name = "ORDER_IDENTITY_KEY"
	inheritedKeys := env.ToMap(s.InheritedEnviron)[name]
	encryptionKey, _, _ := strings.Cut(s.secrets[name], ",")
	if strings.Contains(inheritedKeys, strings.TrimSpace(encryptionKey)) {
		s.secrets[name] = inheritedKeys
	}
}
