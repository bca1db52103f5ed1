package stack

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

func (s *Stack) openLog(name string) (*os.File, error) {
	return os.OpenFile(s.GetLogPath(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// runWithLog runs cmd to completion and appends its output to the named log. Its error includes the log's tail.
// If cmd.Env is nil, cmd inherits this process's environment without the settings, which may hold secrets.
func (s *Stack) runWithLog(name string, cmd *exec.Cmd) error {
	logFile, err := s.openLog(name)
	if err != nil {
		return err
	}
	defer logFile.Close()
	if cmd.Env == nil {
		cmd.Env = FilterEnviron(name, os.Environ())
	}
	cmd.Stdout, cmd.Stderr = logFile, logFile
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w%s", name, err, s.formatLogTail(name))
	}
	return nil
}

// formatLogTail returns the path and last lines of the named log, as a suffix for an error message.
func (s *Stack) formatLogTail(name string) string {
	const maxBytes, maxLines = 4096, 8
	logFile, err := os.Open(s.GetLogPath(name))
	if err != nil {
		return ""
	}
	defer logFile.Close()
	_, _ = logFile.Seek(-maxBytes, io.SeekEnd) // A shorter log is read from its start.
	tail, _ := io.ReadAll(io.LimitReader(logFile, maxBytes))
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	return "\n" + logFile.Name() + " ends with:\n  " + strings.Join(lines[max(0, len(lines)-maxLines):], "\n  ")
}
