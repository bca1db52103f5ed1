package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/jumun/jumun/internal/config"
)

// headerPrefix starts the header of a ciphertext. The 8 bytes of the key id follow it.
const headerPrefix = "key:"

// identityKey holds the values that are derived from one key of ORDER_IDENTITY_KEY. The shards store results of
// each, so the derivations must never change.
type identityKey struct {
	// id is public. It is derived under its own HKDF label, so it reveals nothing of the other values.
	id             string
	header         []byte
	aead           cipher.AEAD
	fingerprintKey []byte
}

// deriveIdentityKey expands secret with HKDF-SHA-256.
func deriveIdentityKey(secret config.Key) (identityKey, error) {
	derivedKeys, err := hkdf.Key(sha256.New, secret[:], nil, "jumun identity", 64)
	if err != nil {
		return identityKey{}, err
	}
	id, err := hkdf.Key(sha256.New, secret[:], nil, "jumun identity key id", 8)
	if err != nil {
		return identityKey{}, err
	}
	block, err := aes.NewCipher(derivedKeys[:32])
	if err != nil {
		return identityKey{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return identityKey{
		id: "key-id:" + hex.EncodeToString(id), header: append([]byte(headerPrefix), id...),
		aead: aead, fingerprintKey: derivedKeys[32:],
	}, err
}

// encrypt returns the key's header, a random nonce and the AES-256-GCM encryption of plaintext.
func (k identityKey) encrypt(plaintext []byte) []byte {
	return k.aead.Seal(slices.Clone(k.header), nil, plaintext, nil)
}

// decrypt reverses encrypt. It also accepts a ciphertext without a header, which is the format of release 2d678cb.
func (k identityKey) decrypt(ciphertext []byte) ([]byte, error) {
	return k.aead.Open(nil, nil, bytes.TrimPrefix(ciphertext, k.header), nil)
}

// matchesHeader reports whether the header of ciphertext names k.
func (k identityKey) matchesHeader(ciphertext []byte) bool {
	return bytes.HasPrefix(ciphertext, k.header)
}
