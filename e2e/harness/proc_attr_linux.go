package harness

import "syscall"

// newChildProcAttr returns attributes that kill the child process when the test process exits, even on a timeout.
func newChildProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
