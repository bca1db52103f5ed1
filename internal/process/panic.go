package process

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// ErrPanic is wrapped by the error that CatchPanic returns for a panic.
var ErrPanic = errors.New("panic")

var panicCount = promauto.NewCounter(prometheus.CounterOpts{
	Name: "jumun_panics_total", Help: "Panics that were recovered.",
})

// CatchPanic calls run and returns its error. If run panics, it logs the stack and returns an error that wraps
// ErrPanic. Panicking with such an error passes it to an outer CatchPanic, which does not log it again.
func CatchPanic(run func() error) (err error) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		if caught, isError := value.(error); isError && errors.Is(caught, ErrPanic) {
			err = caught
			return
		}
		ReportPanic(fmt.Sprint(value), debug.Stack())
		err = fmt.Errorf("%w: %v", ErrPanic, value)
	}()
	return run()
}

// ReportPanic counts a recovered panic, and logs its message and stack with attrs.
func ReportPanic(message string, stack []byte, attrs ...slog.Attr) {
	panicCount.Inc()
	attrs = append(attrs, slog.String("error", message), slog.String("stack", string(stack)))
	slog.LogAttrs(context.Background(), slog.LevelError, "panic", attrs...)
}
