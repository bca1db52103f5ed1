package main

import (
	"context"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

type sandboxCommand struct{}

func (sandboxCommand) Help() string {
	return `A local stack starts this automatically. It listens on ORDER_SANDBOX_LISTEN, stores its ledger in
ORDER_SANDBOX_DIR, and accepts the providers' keys that the services send.

Examples, with a stack running:

	eval "$(orderctl env)"
	curl "$ORDER_SANDBOX_URL/ledger/20270104-000012345"
	curl -X PUT "$ORDER_SANDBOX_URL/faults" -d '{"payments":"down"}'`
}

func (sandboxCommand) Run(ctx context.Context, environ Environ) error {
	settings, err := config.Load[config.Sandbox](environ)
	if err != nil {
		return err
	}
	return sandbox.Run(ctx, settings)
}
