//go:build !linux

package harness

import "syscall"

func diesWithTest() *syscall.SysProcAttr { return nil }
