package stack

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// pidFile is the path of a file with a process's PID and fingerprint. The process holds a lock on the file, which the
// kernel releases when it exits, so a reused PID is never mistaken for the process.
type pidFile string

func (s *Stack) getPIDFile(name string) pidFile { return pidFile(s.joinPath("run", name+".pid")) }

// listRecordedProcesses returns the name of every process that has a PID file, whether or not it is running.
func (s *Stack) listRecordedProcesses() []string {
	files, _ := os.ReadDir(s.joinPath("run")) // A missing directory means that no process was started.
	var names []string
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".pid"); ok {
			names = append(names, name)
		}
	}
	return names
}

// readRecord returns the stored PID and fingerprint, or zero values if the process is not running.
func (f pidFile) readRecord() (pid int, fingerprint string) {
	file, err := os.Open(string(f))
	if err != nil {
		return 0, ""
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return 0, ""
	}
	if _, err := fmt.Fscanln(file, &pid, &fingerprint); err != nil || pid <= 1 {
		return 0, ""
	}
	return pid, fingerprint
}

// startCommand starts cmd and writes the PID file. cmd inherits the file's lock, and runs in a new session so that the
// terminal's Ctrl-C does not reach it.
func (f pidFile) startCommand(cmd *exec.Cmd, fingerprint string) error {
	file, err := os.CreateTemp(filepath.Dir(string(f)), "starting-")
	if err != nil {
		return err
	}
	defer file.Close()
	defer os.Remove(file.Name())
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	cmd.ExtraFiles = []*os.File{file}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // Wait only reaps the process. Its log has the cause of the exit.
	if _, err := fmt.Fprintln(file, cmd.Process.Pid, fingerprint); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return os.Rename(file.Name(), string(f))
}
