// Package httpserver provides the HTTP server of every service: access control, limits, problem responses, health
// checks and metrics.
package httpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/process"
)

const (
	maxConnections = 10_000
	// MaxInFlight exceeds the requests that one unresponsive shard can queue, so other shards are still served.
	MaxInFlight = 4096
	// RequestTimeout bounds the wait for a database.
	RequestTimeout = 8 * time.Second
)

// New returns a router with /healthz, /readyz and /metrics. A route that is added under /v1/ requires a token with
// a role that auth allows for that route of service. The beforeAuth middlewares run before the token is read.
// JWKS keys are refreshed until ctx ends.
func New(
	ctx context.Context, service auth.Service, access config.Access, checkReady func(context.Context) error,
	beforeAuth ...echo.MiddlewareFunc,
) (*echo.Echo, error) {
	verifier, err := auth.NewVerifier(ctx, access.Tokens)
	if err != nil {
		return nil, err
	}
	e := echo.New()
	e.JSONSerializer = jsonSerializer{}
	e.HTTPErrorHandler = writeProblem
	e.OnAddRouteHandler = func(_ string, route echo.Route, handler echo.HandlerFunc, chain []echo.MiddlewareFunc) {
		if route.Method == http.MethodGet {
			e.HEAD(route.Path, handler, chain...)
		}
	}
	e.Pre(trimTrailingSlash)
	e.Use(instrumentRequest, middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableErrorHandler: true, DisableStackAll: true, LogErrorFunc: logPanic,
	}))
	e.Use(beforeAuth...)
	e.Use(newAccessController(service, verifier, access.RateLimit).admitRequest)

	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", func(c echo.Context) error {
		ctx, cancel := context.WithTimeout(c.Request().Context(), 2*time.Second)
		defer cancel()
		if err := cmp.Or(verifier.CheckReady(ctx), checkReady(ctx)); err != nil {
			return err
		}
		return c.String(http.StatusOK, "ok\n")
	})
	e.GET("/metrics", echo.WrapHandler(promhttp.Handler()))
	return e, nil
}

// Serve listens on address until ctx ends, and then waits for the requests in progress. setting names the
// environment variable of address in an error.
func Serve(ctx context.Context, setting, address string, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	server := http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
	}
	serveErrors := make(chan error, 1)
	go func() { serveErrors <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	slog.Info("listening", "address", listener.Addr().String())

	select {
	case err := <-serveErrors:
		return err
	case <-ctx.Done():
	}
	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), RequestTimeout+2*time.Second)
	defer cancel()
	if err := server.Shutdown(shutdownCtx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// trimTrailingSlash routes a path with a trailing slash as the path without it. echo's own middleware
// ignores RawPath, by which a path with an escaped id is routed.
func trimTrailingSlash(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if path := echo.GetPath(c.Request()); len(path) > 1 && strings.HasSuffix(path, "/") {
			url := c.Request().URL
			url.Path, url.RawPath = strings.TrimSuffix(url.Path, "/"), strings.TrimSuffix(url.RawPath, "/")
		}
		return next(c)
	}
}

func logPanic(c echo.Context, err error, stack []byte) error {
	process.ReportPanic(err.Error(), stack, slog.String("route", c.Path()))
	return errInternal
}
