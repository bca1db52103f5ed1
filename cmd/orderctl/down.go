package main

import (
	"context"

	"github.com/jumun/jumun/internal/dev/stack"
)

type downCommand struct{}

func (downCommand) Help() string {
	return `To delete the data as well, remove the stack's directory afterwards:

	orderctl down && rm -r .stack`
}

func (downCommand) Run(ctx context.Context, s *stack.Stack, out Printer) error {
	if err := s.Down(ctx); err != nil {
		return err
	}
	out.PrintLinef("Nothing is running in %s.", s.Dir)
	return nil
}
