package main

import (
	"os"
	"strings"

	"github.com/jumun/jumun/internal/dev/stack"
)

type envCommand struct{}

func (envCommand) Help() string {
	return `The output contains the stack's secrets, and points the AWS tools in that shell at LocalStack.
Its provider addresses and keys are always the sandbox's.

Example:

	eval "$(orderctl env)"`
}

func (envCommand) Run(s *stack.Stack, out Printer) error {
	if err := requireStack(s); err != nil {
		return err
	}
	overriddenNames, err := s.ListOverriddenVariables()
	if err != nil {
		return err
	}
	if len(overriddenNames) > 0 {
		Printer{os.Stderr}.PrintLinef("The services run with overrides for %s. This output has the sandbox's values.",
			strings.Join(overriddenNames, ", "))
	}
	printExports(out, s.ListExports())
	return nil
}

// printExports prints each NAME=value pair as a quoted POSIX shell export statement.
func printExports(out Printer, environ []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		out.PrintLinef("export %s='%s'", name, strings.ReplaceAll(value, "'", `'\''`))
	}
}
