package harness

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/polltest"
)

// Process is one program of a deployment. It keeps its address and its log across restarts.
// One goroutine at a time may start and stop it.
type Process struct {
	Name string
	// Address is host:port, and URL is that after http://.
	Address, URL string

	deployment     *Deployment
	program        string
	args, settings []string
	cmd            *exec.Cmd // Nil before Start, and after Stop or Kill.
	exited         chan struct{}
}

func (d *Deployment) addProcess(name, program, listenSetting string, args ...string) *Process {
	address := d.AllocateAddress()
	p := &Process{
		Name: name, Address: address, URL: "http://" + address,
		deployment: d, program: program, args: args, settings: []string{listenSetting + "=" + address},
	}
	d.processes = append(d.processes, p)
	return p
}

// Set adds NAME=value pairs that override the deployment's. They apply from the process's next start.
func (p *Process) Set(pairs ...string) { p.settings = append(p.settings, pairs...) }

// Start starts the process and waits until it responds to HTTP. It does not wait for readiness.
func (p *Process) Start(t testing.TB) {
	t.Helper()
	StartEach(t, p)
}

// StartEach concurrently starts the processes that are not running, and waits until each responds to HTTP.
func StartEach(t testing.TB, processes ...*Process) {
	t.Helper()
	for _, p := range processes {
		if p.cmd == nil {
			p.spawn(t)
		}
	}
	for _, p := range processes {
		polltest.WaitUntil(t, p.Name+" to listen", func() bool {
			require.True(t, p.Running(), "%s exited during startup:\n%s", p.Name, getLogTail(p.ReadLog(t)))
			status, _ := p.Get(t, "/healthz")
			return status != 0
		})
	}
}

func (p *Process) spawn(t testing.TB) {
	t.Helper()
	log, err := os.OpenFile(p.getLogPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer log.Close()
	processName := p.program
	if p == p.deployment.Sandbox {
		processName = stack.Sandbox
	}
	environ := stack.FilterEnviron(processName, slices.Concat(p.deployment.settings, p.settings))
	cmd := newCommand(context.Background(), BuildBinary(t, p.program), p.args, environ)
	exited := make(chan struct{})
	// In the deployment's directory, `orderctl sandbox` finds no default stack whose settings it would add.
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.deployment.dir, log, log
	require.NoError(t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // The result is read from ProcessState.
		close(exited)
	}()
}

// newCommand returns a command that does not inherit the test's environment, so that the program cannot pick up real
// credentials or server addresses.
func newCommand(ctx context.Context, path string, args, environ []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.SysProcAttr = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, environ...), newChildProcAttr()
	return cmd
}

// Running reports whether the process is alive.
func (p *Process) Running() bool { return p.cmd != nil && !isClosed(p.exited) }

func isClosed(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// PID returns the ID of the running process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends signal to the process without waiting. SIGSTOP suspends the process, and SIGCONT resumes it.
func (p *Process) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	require.True(t, p.Running(), "%s is not running", p.Name)
	require.NoError(t, p.cmd.Process.Signal(signal))
}

// Kill sends SIGKILL and waits for the process to exit.
func (p *Process) Kill(t testing.TB) {
	t.Helper()
	p.signalAndWait(t, syscall.SIGKILL)
}

// Stop sends SIGTERM, and fails the test unless the process then exits with 0.
func (p *Process) Stop(t testing.TB) {
	t.Helper()
	require.Zero(t, p.signalAndWait(t, syscall.SIGTERM), "the exit code of %s", p.Name)
}

// Restart stops the process gracefully and starts it again.
func (p *Process) Restart(t testing.TB) {
	t.Helper()
	p.Stop(t)
	p.Start(t)
}

func (p *Process) signalAndWait(t testing.TB, signal syscall.Signal) (exitCode int) {
	t.Helper()
	p.Signal(t, signal)
	polltest.WaitUntil(t, p.Name+" to exit", func() bool { return !p.Running() })
	exitCode, p.cmd = p.cmd.ProcessState.ExitCode(), nil
	return exitCode
}

var probeClient = http.Client{Timeout: polltest.WaitTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

// Get sends a GET without a token to path, such as /readyz. The status is 0 if there was no response.
func (p *Process) Get(t testing.TB, path string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL+path, nil)
	require.NoError(t, err)
	response, err := probeClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, ""
	}
	return response.StatusCode, string(text)
}

// WaitUntilReady waits until /readyz returns 200, and fails the test on a timeout.
func (p *Process) WaitUntilReady(t testing.TB) {
	t.Helper()
	polltest.WaitUntil(t, p.Name+" to be ready", func() bool {
		status, _ := p.Get(t, "/readyz")
		return status == http.StatusOK
	})
}

func (p *Process) getLogPath() string { return filepath.Join(p.deployment.dir, p.Name+".log") }
