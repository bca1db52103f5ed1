package main

import (
	"context"
	"errors"
	"fmt"
)

// exitCode is the exit status of the process.
type exitCode int

const (
	exitSuccess      exitCode = 0
	exitFailure      exitCode = 1
	exitUsage        exitCode = 2
	exitCheckFailure exitCode = 3
	exitInterrupted  exitCode = 130
)

// exitError is an error with a specific exit code.
type exitError struct {
	error
	code exitCode
}

// usageErrorf returns an error with exitUsage, for an invalid argument or flag.
func usageErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

// checkErrorf returns an error with exitCheckFailure, for a command that ran to completion and found a problem.
func checkErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitCheckFailure}
}

// getExitCode returns the exit code of a command that ran with ctx and returned err.
func getExitCode(ctx context.Context, err error) exitCode {
	exitErr, hasCode := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return exitSuccess
	case hasCode:
		return exitErr.code
	case ctx.Err() != nil:
		return exitInterrupted
	default:
		return exitFailure
	}
}
