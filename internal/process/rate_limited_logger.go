package process

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

const minLogInterval = 5 * time.Second

// RateLimitedLogger logs a frequently recurring error at most once per minLogInterval.
type RateLimitedLogger struct {
	message string
	limiter rate.Sometimes
}

// NewRateLimitedLogger returns a logger whose records all have the given message.
func NewRateLimitedLogger(message string) *RateLimitedLogger {
	return &RateLimitedLogger{message: message, limiter: rate.Sometimes{Interval: minLogInterval}}
}

// LogError logs err and attrs as a warning, unless err is nil or the rate limit is exceeded.
func (l *RateLimitedLogger) LogError(err error, attrs ...slog.Attr) {
	if err == nil {
		return
	}
	l.limiter.Do(func() {
		errorAttr := slog.String("error", err.Error())
		slog.LogAttrs(context.Background(), slog.LevelWarn, l.message, append(attrs, errorAttr)...)
	})
}
