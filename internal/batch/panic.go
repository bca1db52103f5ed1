package batch

import "github.com/jumun/jumun/internal/process"

// catchPanics wraps processBatch so that a panic is logged and aborts only its batch. A caller that must fail
// individual items, or respond to a waiting request, recovers from the panic itself.
func catchPanics[T any](processBatch func([]T)) func([]T) {
	return func(items []T) {
		_ = process.CatchPanic(func() error {
			processBatch(items)
			return nil
		})
	}
}
