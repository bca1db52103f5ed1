package order

import (
	"crypto/sha256"
	"encoding/hex"
)

// RequestDigests detect a repeated request and a reused idempotency key. They are stored in event payloads.
type RequestDigests struct {
	KeyDigest     string `json:"key_digest,omitzero"`
	RequestDigest string `json:"request_digest,omitzero"`
}

func newRequestDigests(key, canonicalRequest string) RequestDigests {
	return RequestDigests{computeDigest(key), computeDigest(canonicalRequest)}
}

// checkRepeat returns ErrKeyReused unless d is of the same request as stored, which has the same key.
func (d RequestDigests) checkRepeat(stored RequestDigests) error {
	if d != stored {
		return ErrKeyReused
	}
	return nil
}

func computeDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
