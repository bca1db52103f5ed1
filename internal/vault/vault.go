// Package vault encrypts the identity numbers of cash receipts, so that the database alone does not reveal them.
// It also defines which keys a process needs before, during and after a key rotation.
package vault

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/jumun/jumun/internal/config"
)

// SettingName is the variable that holds the keys, and the name under which the shards store the KeyRecord.
const SettingName = "ORDER_IDENTITY_KEY"

var (
	// ErrMissingKey means that a ciphertext names a key that this process does not have. Another process may have it.
	ErrMissingKey = errors.New(SettingName + " lacks the key that encrypted the identity number")
	// ErrWrongKey means that a ciphertext is corrupt, or names no key and was encrypted with an unknown one.
	ErrWrongKey = errors.New(SettingName + " cannot decrypt the identity number")
	// ErrNoFingerprintKey means that LoadRecord has not succeeded yet.
	ErrNoFingerprintKey = errors.New("no shard has supplied the fingerprint key yet")
)

// Vault encrypts with its first key, decrypts with any of its keys, and computes request fingerprints.
// It is safe for concurrent use.
type Vault struct {
	keys []identityKey
	// fingerprintKey is the deployment's HMAC key, which a rotation does not change. LoadRecord sets it.
	fingerprintKey atomic.Pointer[[]byte]
}

// New returns a Vault for secrets, which are ordered from newest to oldest. It returns an error if there are none.
func New(secrets config.Keys) (*Vault, error) {
	if len(secrets) == 0 {
		return nil, errors.New(SettingName + " must be set")
	}
	v := &Vault{}
	for _, secret := range secrets {
		key, err := deriveIdentityKey(secret)
		if err != nil {
			return nil, fmt.Errorf("derive the identity keys: %w", err)
		}
		v.keys = append(v.keys, key)
	}
	return v, nil
}

// SelectOldestKey returns a Vault that has only the last key of v.
func (v *Vault) SelectOldestKey() *Vault { return &Vault{keys: v.keys[len(v.keys)-1:]} }

// Seal encrypts number with the first key and a random nonce, so equal numbers have different ciphertexts.
func (v *Vault) Seal(number string) []byte { return v.keys[0].encrypt([]byte(number)) }

// Open decrypts a result of Seal. It returns ErrMissingKey or ErrWrongKey if no key decrypts ciphertext.
func (v *Vault) Open(ciphertext []byte) (string, error) {
	for _, key := range v.keys {
		if plaintext, err := key.decrypt(ciphertext); err == nil {
			return string(plaintext), nil
		}
	}
	hasNamedKey := slices.ContainsFunc(v.keys, func(key identityKey) bool { return key.matchesHeader(ciphertext) })
	if bytes.HasPrefix(ciphertext, []byte(headerPrefix)) && !hasNamedKey {
		return "", ErrMissingKey
	}
	return "", ErrWrongKey
}

// Reencrypt returns the number in ciphertext encrypted with the first key, or nil if ciphertext already names
// that key. Its errors are those of Open.
func (v *Vault) Reencrypt(ciphertext []byte) ([]byte, error) {
	number, err := v.Open(ciphertext)
	if err != nil || v.keys[0].matchesHeader(ciphertext) {
		return nil, err
	}
	return v.Seal(number), nil
}

// ComputeFingerprint returns the first 16 bytes of the HMAC-SHA-256 of request, or ErrNoFingerprintKey.
// An unkeyed hash would allow a brute-force search for the identity number in the request.
func (v *Vault) ComputeFingerprint(request []byte) ([16]byte, error) {
	key := v.fingerprintKey.Load()
	if key == nil {
		return [16]byte{}, ErrNoFingerprintKey
	}
	mac := hmac.New(sha256.New, *key)
	mac.Write(request)
	return [16]byte(mac.Sum(nil)), nil
}
