package dispatcher

import (
	"slices"

	"github.com/jumun/jumun/internal/process"
)

// isolatePanics calls handle on items and returns one error for each item. handle returns one error for each item,
// or nil if all succeeded. A batch that panics is bisected, so only the items that panic alone get
// process.ErrPanic. handle must therefore be safe to repeat.
func isolatePanics[T any](items []T, handle func([]T) []error) []error {
	errs := make([]error, len(items))
	panicErr := process.CatchPanic(func() error {
		copy(errs, handle(items))
		return nil
	})
	switch {
	case panicErr == nil:
		return errs
	case len(items) == 1:
		return []error{panicErr}
	default:
		middle := len(items) / 2
		return slices.Concat(isolatePanics(items[:middle], handle), isolatePanics(items[middle:], handle))
	}
}
