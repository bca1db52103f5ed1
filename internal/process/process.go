// Package process provides the startup, logging, periodic tasks and panic recovery that all services share.
package process

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	_ "net/http/pprof" // Served only on ORDER_PROFILE_LISTEN.
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/version"
)

// A service's live heap is a few megabytes, so the default GOGC would collect many times per second.
// There is no memory limit: queues and connections are bounded, and near a limit the collector takes all the CPU.
const gcPercent = 200

var buildInfo = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "jumun_build_info", Help: "Always 1. It is absent for a program of which no process is scraped.",
}, []string{"program", "version"})

type serviceSettings interface{ GetProcessSettings() config.Process }

// Main loads the settings T and calls run with a context that SIGINT or SIGTERM cancels. On an error it exits with
// status 1. If there are command-line arguments, it only prints the version and the variable names.
func Main[T serviceSettings](name string, run func(context.Context, T) error) {
	if len(os.Args) > 1 {
		fmt.Printf("%s %s\nIt takes no arguments. It reads these variables: %v\n",
			name, version.Version, config.ListVariables[T]())
		return
	}
	if err := runService(name, run); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

func runService[T serviceSettings](name string, run func(context.Context, T) error) error {
	settings, err := config.Load[T](os.Environ())
	if err != nil {
		return err
	}
	processSettings := settings.GetProcessSettings()
	logHandler := slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: processSettings.LogLevel})
	slog.SetDefault(slog.New(logHandler).With("service", name))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if processSettings.ProfilerAddress != "" {
		profiler := http.Server{Addr: processSettings.ProfilerAddress, ReadHeaderTimeout: time.Second}
		go func() { slog.Error("the profiler stopped", "error", profiler.ListenAndServe()) }()
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	buildInfo.WithLabelValues(name, version.Version).Set(1)
	slog.Info("starting", "version", version.Version)
	return run(ctx, settings)
}
