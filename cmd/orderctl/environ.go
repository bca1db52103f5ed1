package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/jumun/jumun/internal/dev/stack"
)

// Environ holds the NAME=value pairs for config.Load: the local stack's settings, overridden by the environment.
type Environ []string

// openStack opens the local stack in ORDER_STACK_DIR, or in .stack by default.
func openStack() (*stack.Stack, error) {
	s, err := stack.Open(cmp.Or(os.Getenv("ORDER_STACK_DIR"), ".stack"))
	if err != nil {
		return nil, err
	}
	s.InheritedEnviron, s.Progress = os.Environ(), os.Stderr
	return s, nil
}

// loadEnviron returns the Environ, and replaces the process's environment with it, because the AWS SDK reads that.
func loadEnviron(s *stack.Stack) (Environ, error) {
	environ := s.MergeEnviron(os.Environ())
	os.Clearenv()
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(name, value); err != nil {
			return nil, fmt.Errorf("set environment variable %q: %w", name, err)
		}
	}
	return environ, nil
}

// requireStack returns an error if s has never been started.
func requireStack(s *stack.Stack) error {
	if !s.Exists() {
		return fmt.Errorf("there is no stack in %s: run `orderctl up`, or set ORDER_STACK_DIR", s.Dir)
	}
	return nil
}
