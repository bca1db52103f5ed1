// Command orderctl runs a local stack and operates a deployment.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/jumun/jumun/internal/version"
)

// commands lists every command. Each has its own file. A command's Run method may declare parameters of the types
// context.Context (cancelled by Ctrl-C), Environ, Printer and *stack.Stack (the local stack).
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Up      upCommand      `cmd:"" group:"stack" help:"Start the stopped processes, and wait until all are ready."`
	Down    downCommand    `cmd:"" group:"stack" help:"Stop the stack's processes and keep its data."`
	Status  statusCommand  `cmd:"" group:"stack" help:"Show the processes, and the counts of owed and parked events."`
	Env     envCommand     `cmd:"" group:"stack" help:"Print the stack's settings as shell exports."`
	Tour    tourCommand    `cmd:"" group:"stack" help:"Run one order through its lifecycle, and print next steps."`
	Secrets secretsCommand `cmd:"" hidden:"" help:"Print new secrets for the Docker Compose stack."`
	Sandbox sandboxCommand `cmd:"" group:"stack" help:"Run the simulated providers."`

	Token   tokenCommand   `cmd:"" group:"operate" help:"Print a token for a role."`
	Migrate migrateCommand `cmd:"" group:"operate" help:"Migrate every shard's schema and MongoDB's indexes."`
	Keys    keysCommand    `cmd:"" group:"operate" help:"Rotate ORDER_IDENTITY_KEY."`
	Shards  shardsCommand  `cmd:"" group:"operate" help:"List the shards, locate an order, or add shards."`
	Erase   eraseCommand   `cmd:"" group:"operate" help:"Erase personal data, by customer, by age or by order."`
	Export  exportCommand  `cmd:"" group:"operate" help:"Write a period's orders as CSV or JSON Lines."`
	Load    loadCommand    `cmd:"" group:"operate" help:"Run a load test, and verify that no order was lost."`

	Audit     auditCommand     `cmd:"" group:"repair" help:"Check shards, history, outbox and read model for errors."`
	Reconcile reconcileCommand `cmd:"" group:"repair" help:"Compare charges and refunds with the payment gateway."`
	Rebuild   rebuildCommand   `cmd:"" group:"repair" help:"Rebuild the read model while it serves requests."`
	Republish republishCommand `cmd:"" group:"repair" help:"Republish events, by order number or by period."`
	Parked    parkedCommand    `cmd:"" group:"repair" help:"List, retry or resolve parked events and dead letters."`
}

var commandGroups = []kong.Group{
	{Key: "stack", Title: "Local stack"},
	{Key: "operate", Title: "Operate"},
	{Key: "repair", Title: "Check and repair"},
}

const description = `Runs a local Jumun stack and operates a deployment.

Settings come from the environment, and otherwise from the local stack in ORDER_STACK_DIR (.stack by default).

Exit codes: 0 success, 1 failure, 2 usage error, 3 a check failed, 130 interrupted.`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C terminates the program immediately.
	err := run(ctx, os.Args[1:], Printer{os.Stdout})
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "orderctl:", err)
	os.Exit(int(getExitCode(ctx, err)))
}

// run parses args and runs the selected command. Without args it prints the help.
func run(ctx context.Context, args []string, out Printer) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&commands{},
		kong.Name("orderctl"), kong.Description(description),
		kong.Vars{"version": version.Version, "handlers": formatHandlerNames(), "roles": formatRoleNames()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.ExplicitGroups(commandGroups),
		kong.Writers(out, os.Stderr), kong.BindFor(ctx), kong.Bind(out),
		kong.BindSingletonProvider(openStack), kong.BindSingletonProvider(loadEnviron),
	)
	command, err := parser.Parse(args)
	if err != nil {
		return usageErrorf("%w (see --help)", err)
	}
	return command.Run()
}
