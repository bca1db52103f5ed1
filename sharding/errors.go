package sharding

import (
	"errors"
	"fmt"
)

var (
	// ErrUnavailable marks a transient failure: a shard is down, or a date's layout is not active.
	ErrUnavailable = errors.New("shard unavailable")
	// ErrExhausted means that a shard has allocated all of its numbers for a date.
	ErrExhausted = errors.New("the date's order numbers are exhausted")
)

// configError is a mismatch between the configuration and the shards, which no retry resolves. Open fails on it.
type configError struct{ error }

func configErrorf(format string, args ...any) error { return configError{fmt.Errorf(format, args...)} }

func unavailableErrorf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, fmt.Errorf(format, args...))
}

func isConfigError(err error) bool { return errors.As(err, new(configError)) }
