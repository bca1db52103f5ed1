package outbox

import "errors"

type permanentError struct{ error }

// Permanent marks cause as non-retryable: the entry is parked until an operator retries or resolves it.
func Permanent(cause error) error { return permanentError{cause} }

// IsPermanent reports whether err comes from Permanent.
func IsPermanent(err error) bool {
	_, isMarked := errors.AsType[permanentError](err)
	return isMarked
}

type entryError struct{ error }

func (e entryError) Unwrap() error { return e.error }

// MarkEntryError marks cause as a retryable error that concerns one entry, and so indicates no outage.
func MarkEntryError(cause error) error { return entryError{cause} }

// IsEntryError reports whether err comes from MarkEntryError.
func IsEntryError(err error) bool {
	_, isMarked := errors.AsType[entryError](err)
	return isMarked
}
