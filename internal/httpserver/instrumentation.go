package httpserver

import (
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "jumun_http_request_seconds",
		Help:    "Time to respond to a request.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
	}, []string{"method", "route", "status"})

	requestIDPattern = regexp.MustCompile(`^[\w.:=-]{1,128}$`)
)

// instrumentRequest assigns a request id, records the duration, and logs the request at level debug.
func instrumentRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		startedAt, request := time.Now(), c.Request()
		id := request.Header.Get(echo.HeaderXRequestID)
		if !requestIDPattern.MatchString(id) {
			id = strconv.FormatUint(rand.Uint64(), 36) // The id only correlates log lines.
		}
		c.Response().Header().Set(echo.HeaderXRequestID, id)
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")

		if err := next(c); err != nil {
			c.Error(err)
		}

		method, status, duration := request.Method, c.Response().Status, time.Since(startedAt)
		if method != http.MethodGet && method != http.MethodPost {
			method = "other"
		}
		requestSeconds.WithLabelValues(method, c.Path(), strconv.Itoa(status)).Observe(duration.Seconds())
		if slog.Default().Enabled(request.Context(), slog.LevelDebug) {
			attrs := append(getRequestAttrs(c), slog.Int("status", status), slog.Float64("seconds", duration.Seconds()))
			slog.LogAttrs(request.Context(), slog.LevelDebug, "request", attrs...)
		}
		return nil
	}
}
