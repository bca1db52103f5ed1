package stack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	startTimeout = 3 * time.Minute
	// stopTimeout is how long a process has to finish its work before it is killed.
	stopTimeout = time.Minute
)

// process describes how to start one program and how to check its readiness.
type process struct {
	name string
	port int
	path string
	args []string
	env  []string
	// hashesExecutable includes the content of the file at path in the fingerprint, so a rebuild causes a restart.
	hashesExecutable bool
	// prepare, if set, runs before each start.
	prepare func(context.Context) error
	// checkReady returns nil once the process accepts requests.
	checkReady func(context.Context) error
}

// computeFingerprint returns a digest of the path, arguments and environment. A changed digest requires a restart.
func (p process) computeFingerprint() (string, error) {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q %q", p.path, p.args, p.env)
	if p.hashesExecutable {
		executable, err := os.Open(p.path)
		if err != nil {
			return "", fmt.Errorf("the services must be in orderctl's directory (run `make build`): %w", err)
		}
		defer executable.Close()
		if _, err := io.Copy(hash, executable); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// ensureRunning starts p unless it is running with the same fingerprint, and waits until it is ready.
func (s *Stack) ensureRunning(ctx context.Context, p process) error {
	expectedFingerprint, err := p.computeFingerprint()
	if err != nil {
		return err
	}
	if _, fingerprint := s.getPIDFile(p.name).readRecord(); fingerprint == expectedFingerprint {
		return s.waitUntilReady(ctx, p)
	}
	if err := s.Stop(ctx, p.name); err != nil {
		return err
	}
	if err := s.startProcess(ctx, p, expectedFingerprint); err != nil {
		return err
	}
	if err := s.waitUntilReady(ctx, p); err != nil {
		return err
	}
	s.printProgressf("Started %s on %s", p.name, formatAddress(p.port))
	return nil
}

func (s *Stack) startProcess(ctx context.Context, p process, fingerprint string) error {
	// A process that was just killed may hold its port for a moment longer.
	if err := retryUntilSuccess(ctx, time.Second, func() error { return checkPortFree(ctx, p.port) }); err != nil {
		return fmt.Errorf("%s needs port %d: free it, or move the stack with `orderctl up --port-base N`: %w",
			p.name, p.port, err)
	}
	if p.prepare != nil {
		if err := p.prepare(ctx); err != nil {
			return err
		}
	}
	logFile, err := s.openLog(p.name)
	if err != nil {
		return err
	}
	defer logFile.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), p.path, p.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, logFile, logFile
	cmd.Env = append([]string{"PATH=/usr/bin:/bin", "HOME=" + s.Dir}, p.env...)
	return s.getPIDFile(p.name).startCommand(cmd, fingerprint)
}

func (s *Stack) waitUntilReady(ctx context.Context, p process) error {
	err := retryUntilSuccess(ctx, startTimeout, func() error {
		if s.GetPID(p.name) == 0 {
			return backoff.Permanent(errors.New("the process exited"))
		}
		attemptCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		return p.checkReady(attemptCtx)
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s did not become ready: %w%s", p.name, err, s.formatLogTail(p.name))
	}
	return err
}

// GetPID returns the PID of the named process, or zero if it is not running.
func (s *Stack) GetPID(name string) int {
	pid, _ := s.getPIDFile(name).readRecord()
	return pid
}

// Signal sends signal to the named process if it is running. SIGSTOP simulates a hang, and SIGCONT ends it.
func (s *Stack) Signal(name string, signal syscall.Signal) error {
	if pid := s.GetPID(name); pid != 0 {
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("send signal to %s: %w", name, err)
		}
	}
	return nil
}

// Stop sends SIGTERM to the named process and waits until it exits. After stopTimeout it kills the process.
func (s *Stack) Stop(ctx context.Context, name string) error {
	if s.GetPID(name) == 0 {
		return nil
	}
	if err := errors.Join(s.Signal(name, syscall.SIGTERM), s.Signal(name, syscall.SIGCONT)); err != nil {
		return err
	}
	if err := s.waitUntilExited(ctx, name); err != nil {
		if ctx.Err() != nil {
			return err
		}
		s.printProgressf("Killing %s, which did not stop in time", name)
		return s.Kill(ctx, name)
	}
	s.printProgressf("Stopped %s", name)
	return nil
}

// Kill sends SIGKILL to the named process, to simulate a crash, and waits until it exits.
func (s *Stack) Kill(ctx context.Context, name string) error {
	if err := s.Signal(name, syscall.SIGKILL); err != nil {
		return err
	}
	return s.waitUntilExited(ctx, name)
}

func (s *Stack) waitUntilExited(ctx context.Context, name string) error {
	return retryUntilSuccess(ctx, stopTimeout, func() error {
		if s.GetPID(name) != 0 {
			return fmt.Errorf("%s is still running", name)
		}
		return nil
	})
}

// retryUntilSuccess calls check every pollInterval until it returns nil. After timeout it returns the last error.
func retryUntilSuccess(ctx context.Context, timeout time.Duration, check func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, check() },
		backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(timeout))
	return err
}
