package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/jumun/jumun/internal/config"
)

// addedSecrets holds the digests of the payments secret keys that were added to the configured one.
const addedSecrets table[bool] = "payments-secret"

type addSecretRequest struct {
	Secret string `json:"secret"`
}

// hashSecret returns the digest that identifies secret in the journal, which never holds a secret itself.
func hashSecret(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(digest[:16])
}

// addPaymentsSecret serves POST /payments/secrets.
func addPaymentsSecret(tx *transaction, r request) response {
	var body addSecretRequest
	if r.decodeStrict(&body) != nil || body.Secret == "" || strings.Contains(body.Secret, ":") {
		return respondInvalid(`Send {"secret":…} with a secret that is not empty and has no colon.`)
	}
	addedSecrets.put(tx, hashSecret(body.Secret), true)
	return respondOK(struct{}{})
}

// getSecret returns the secret key of a Toss request, or "" if its Authorization header is malformed.
func (r request) getSecret() string {
	user, password, _ := r.BasicAuth()
	if password != "" {
		return ""
	}
	return user
}

// newTossAuthenticator returns an authenticator that accepts only the secret key configuredKey.
func newTossAuthenticator(configuredKey config.Secret) authenticator {
	rejection := respondError(http.StatusUnauthorized, codeUnauthorizedKey,
		"Send the secret key as the user name, with an empty password.")
	return func(r request) (response, bool) {
		return rejection, configuredKey != "" && isEqualConstantTime(r.getSecret(), string(configuredKey))
	}
}

// newPaymentsAuthenticator returns an authenticator that accepts configuredKey and every added secret key.
func (s *Sandbox) newPaymentsAuthenticator(configuredKey config.Secret) authenticator {
	authenticate := newTossAuthenticator(configuredKey)
	return func(r request) (response, bool) {
		rejection, allowed := authenticate(r)
		if allowed {
			return rejection, true
		}
		return rejection, s.isAddedSecret(r.getSecret())
	}
}

func (s *Sandbox) isAddedSecret(secret string) bool {
	var added bool
	err := s.journal.runTransaction(func(tx *transaction) { added, _ = addedSecrets.get(tx, hashSecret(secret)) })
	return err == nil && added
}
