package order

import (
	"errors"
	"fmt"
)

// Code classifies an Error. Codes are stable: clients act on them.
type Code string

// The codes.
const (
	CodeInvalid                  Code = "invalid_field"
	CodeForbidden                Code = "forbidden"
	CodeNotFound                 Code = "not_found"
	CodeWrongStatus              Code = "wrong_status"
	CodeAlreadyApplied           Code = "already_applied"
	CodeCancelPeriodOver         Code = "cancel_period_over"
	CodeRefundExceedsBalance     Code = "refund_exceeds_balance"
	CodePartialRefundUnsupported Code = "partial_refund_unsupported"
	CodeStaleVersion             Code = "stale_version"
	CodeKeyReused                Code = "idempotency_key_reused"
	CodeOverloaded               Code = "overloaded"

	CodeReadModelIncomplete Code = "read_model_incomplete"
)

// Error is a rejection of a request. Its text may be shown to the client.
type Error struct {
	Code   Code
	Detail string
	Fields []FieldError
}

// FieldError describes the invalid input field at a JSON pointer.
type FieldError struct {
	Pointer string
	Detail  string
}

// Errors with a fixed detail text.
var (
	// ErrNotFound is also returned for an order that the actor may not view.
	ErrNotFound  = Errorf(CodeNotFound, "there is no such order")
	ErrKeyReused = Errorf(CodeKeyReused, "this idempotency key was used before with another request")
	// ErrOverloaded means that a request was rejected before it had any effect.
	ErrOverloaded = Errorf(CodeOverloaded, "the service is overloaded: send the same request again")
)

// ErrUnavailable marks an outage of a server that stores orders. The same request may succeed later.
var ErrUnavailable = errors.New("unavailable")

// Errors of a stored order that cannot be loaded. An error matches at most one of them.
var (
	// ErrCorrupt means that its rows cannot be decoded, or contradict each other. A retry does not help.
	ErrCorrupt = errors.New("the stored order is damaged")
	// ErrUnsupportedSchema means that it has an event type or a schema version of a later release. It is retryable,
	// because a process of that release can load the order.
	ErrUnsupportedSchema = errors.New("unsupported schema")
)

// Errorf returns an Error with code and a formatted detail text.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// NewValidationError returns a CodeInvalid error for fields, which must not be empty.
func NewValidationError(fields ...FieldError) *Error {
	return &Error{Code: CodeInvalid, Detail: fields[0].Pointer + " " + fields[0].Detail, Fields: fields}
}

func (e *Error) Error() string { return e.Detail }

// GetErrorCode returns the code of the Error in err's chain, or "" if there is none.
func GetErrorCode(err error) Code {
	if orderError, found := errors.AsType[*Error](err); found {
		return orderError.Code
	}
	return ""
}
