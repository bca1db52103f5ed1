package sandbox

import (
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const idempotencyHeader = "Idempotency-Key"

// storedResponse is the first response to an idempotency key. It is replayed regardless of later bodies.
type storedResponse struct {
	At     time.Time      `json:"at"`
	Status int            `json:"status"`
	Body   jsontext.Value `json:"body"`
}

const (
	// storedResponses is indexed by getScopedKey.
	storedResponses table[storedResponse] = "response"
	// legacyResponses holds the responses in journals of earlier releases. Its key is the path and idempotency key.
	legacyResponses table[storedResponse] = "answer"
)

// getScopedKey returns the request's idempotency key qualified by its secret key, method and path,
// or "" if it has no idempotency key.
func (r request) getScopedKey() string {
	key := r.Header.Get(idempotencyHeader)
	if key == "" {
		return ""
	}
	return hashSecret(r.getSecret()) + " " + r.Method + " " + r.URL.EscapedPath() + " " + key
}

// findStoredResponse returns the unexpired response that is stored for the idempotency key of r.
// A legacy response belongs to the configured secret key: it predates every added one.
func findStoredResponse(tx *transaction, r request) (storedResponse, bool) {
	result, found := storedResponses.get(tx, r.getScopedKey())
	if !found {
		result, found = legacyResponses.get(tx, r.URL.EscapedPath()+" "+r.Header.Get(idempotencyHeader))
		if found {
			isAdded, _ := addedSecrets.get(tx, hashSecret(r.getSecret()))
			found = !isAdded
		}
	}
	return result, found && time.Since(result.At) < idempotencyKeyLifetime
}

// withKeyLock returns 409 while another request with the same scoped key is in progress, and 400 for an
// idempotency key that is too long. Otherwise it calls next.
func (s *Sandbox) withKeyLock(next endpoint) endpoint {
	return func(r request) response {
		if utf8.RuneCountInString(r.Header.Get(idempotencyHeader)) > maxIdempotencyKeyLength {
			return respondError(http.StatusBadRequest, codeInvalidIdempotencyKey,
				"Idempotency-Key exceeds 300 characters.")
		}
		key := r.getScopedKey()
		if key == "" {
			return next(r)
		}
		if _, locked := s.lockedKeys.LoadOrStore(key, true); locked {
			return respondError(http.StatusConflict, codeRequestProcessing,
				"The first request with this Idempotency-Key is in progress.")
		}
		defer s.lockedKeys.Delete(key)
		return next(r)
	}
}

// withIdempotency replays the stored response of the request's idempotency key. If there is none, it runs handle
// and stores the response, errors included, in the same transaction as the effects.
func (s *Sandbox) withIdempotency(handle transactionHandler) endpoint {
	return s.withTransaction(func(tx *transaction, r request) response {
		key := r.getScopedKey()
		if key == "" {
			return handle(tx, r)
		}
		if stored, found := findStoredResponse(tx, r); found {
			return response{status: stored.Status, body: stored.Body}
		}
		result := handle(tx, r)
		if result.skipReplay {
			return result
		}
		body, err := json.Marshal(result.body)
		tx.recordError(err)
		storedResponses.put(tx, key, storedResponse{At: time.Now(), Status: result.status, Body: body})
		result.body = jsontext.Value(body)
		return result
	})
}
