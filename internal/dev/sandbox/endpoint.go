package sandbox

import (
	"crypto/subtle"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/config"
)

const maxRequestBytes = 8 << 20

// request is an HTTP request whose body is already read, so that it is handled even if the client disconnects.
type request struct {
	*http.Request
	body []byte
	// mode is the provider's mode when the request arrived.
	mode Mode
}

// decodeStrict decodes the JSON body into target, and rejects unknown fields. Jumun's own protocols use it.
func (r request) decodeStrict(target any) error {
	return json.Unmarshal(r.body, target, json.RejectUnknownMembers(true))
}

// response is a status and a body that is encoded as JSON.
type response struct {
	status int
	body   any
	// dropped closes the connection instead of sending the response.
	dropped bool
	// skipReplay keeps the response from being stored under the request's idempotency key.
	skipReplay bool
}

func respondOK(body any) response { return response{status: http.StatusOK, body: body} }

// respondError returns a response with the error body that all the protocols share.
func respondError(status int, code, message string) response {
	return response{status: status, body: providerapi.Error{Code: code, Message: message}}
}

func respondInvalid(message string) response {
	return respondError(http.StatusBadRequest, "invalid_request", message)
}

// endpoint is an http.Handler in the form of a function from request to response.
type endpoint func(request) response

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var result response
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		result = respondError(http.StatusRequestEntityTooLarge, "too_large", "The body exceeds 8 MiB.")
	} else if err == nil {
		result = e(request{Request: r, body: body})
	}
	if result.status == 0 || result.dropped {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(result.status)
	_ = json.MarshalWrite(w, result.body) // Fails if the client has disconnected.
}

// transactionHandler handles a request inside a journal transaction.
type transactionHandler func(*transaction, request) response

// withTransaction returns an endpoint that runs handle in a transaction and responds after the commit. It responds with
// 500 if the transaction fails.
func (s *Sandbox) withTransaction(handle transactionHandler) endpoint {
	return func(r request) (result response) {
		err := s.journal.runTransaction(func(tx *transaction) { result = handle(tx, r) })
		if err != nil {
			slog.ErrorContext(r.Context(), "journal transaction failed", "error", err)
			return respondError(http.StatusInternalServerError, "journal_failed", "See the sandbox's log.")
		}
		return result
	}
}

// authenticator reports whether a request's credentials are valid, and returns the response to send if they are not.
type authenticator func(request) (rejection response, allowed bool)

func newBearerAuthenticator(key config.Secret) authenticator {
	rejection := respondError(http.StatusUnauthorized, "unauthorized", "Send the key as a bearer token.")
	return func(r request) (response, bool) {
		return rejection, key != "" && isEqualConstantTime(r.Header.Get("Authorization"), "Bearer "+string(key))
	}
}

func (s *Sandbox) verifySignature(r request) (response, bool) {
	rejection := respondError(http.StatusUnauthorized, "unauthorized", "The signature is missing, invalid or expired.")
	return rejection, s.verifier != nil && s.verifier.Verify(r.body, r.Header) == nil
}

func isEqualConstantTime(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1
}
