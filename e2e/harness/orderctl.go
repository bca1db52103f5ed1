package harness

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/polltest"
)

// Result is the exit code and the output of a program.
type Result struct {
	ExitCode       int
	Stdout, Stderr string
}

// Run runs program with args and the environment environ, and waits for it to exit.
func Run(t testing.TB, program string, environ []string, args ...string) Result {
	t.Helper()
	path := BuildBinary(t, program)
	ctx, cancel := context.WithTimeout(t.Context(), 5*polltest.WaitTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := newCommand(ctx, path, args, environ)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // The result is read from ProcessState.
	reportCrash(t, program, stderr.String())
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// RunOrderctl runs orderctl with the deployment's settings.
func (d *Deployment) RunOrderctl(t testing.TB, args ...string) Result {
	t.Helper()
	return Run(t, orderctl, d.settings, args...)
}

// MustRunOrderctl runs orderctl and returns its stdout. It fails the test unless the exit code is 0.
func (d *Deployment) MustRunOrderctl(t testing.TB, args ...string) string {
	t.Helper()
	result := d.RunOrderctl(t, args...)
	require.Zero(t, result.ExitCode, "orderctl %v:\n%s%s", args, result.Stdout, result.Stderr)
	return result.Stdout
}

// OrderctlCommand returns an orderctl command with the deployment's settings. The caller starts it.
func (d *Deployment) OrderctlCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return newCommand(t.Context(), BuildBinary(t, orderctl), args, d.settings)
}
