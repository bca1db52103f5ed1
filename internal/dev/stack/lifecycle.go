package stack

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Up starts the processes that are not running, restarts those whose configuration or executable changed, and returns
// when all are ready. It keeps the data. After an error, the started processes keep running and Up can be called again.
func (s *Stack) Up(ctx context.Context) error {
	if err := s.Validate(); err != nil {
		return err
	}
	unlock, err := acquireFileLock(ctx, s.joinPath("lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.createStack(); err != nil {
		return err
	}
	previousState, err := s.readState()
	if err != nil {
		return err
	}
	serverBinDir, err := s.installServers(ctx)
	if err != nil {
		return err
	}
	if previousState.Options.PortBase != s.PortBase {
		if err := s.changePortBase(ctx, previousState.Options); err != nil {
			return err
		}
	}
	if err := runConcurrently(ctx, s.describeServers(serverBinDir), s.ensureRunning); err != nil {
		return err
	}
	if !s.ServersOnly {
		s.adoptIdentityKeys()
		if err := s.runMigrate(ctx); err != nil {
			return err
		}
	}
	// Save the options only after the migration, which rejects a shard count that omits an active shard.
	if err := s.saveState(); err != nil {
		return err
	}
	return s.startServices(ctx, serverBinDir, previousState.Options)
}

// runMigrate runs `orderctl migrate`. The stack always sets ORDER_TOPIC_ARN explicitly, so an empty value means
// --remove-topic.
func (s *Stack) runMigrate(ctx context.Context) error {
	args := []string{"migrate"}
	if s.GetSetting("ORDER_TOPIC_ARN") == "" {
		args = append(args, "--remove-topic")
	}
	cmd := s.NewOrderctlCommand(ctx, args...)
	// In s.Dir, orderctl finds no default stack whose settings it would add.
	cmd.Dir, cmd.Env = s.Dir, FilterEnviron(migrateProcess, cmd.Env)
	return s.runWithLog(migrateProcess, cmd)
}

// startServices starts the sandbox, the services and the gateway, and stops the processes that only previousOptions
// has.
func (s *Stack) startServices(ctx context.Context, serverBinDir string, previousOptions Options) error {
	// If this function fails, some services may still run with the previous overrides: keep those recorded.
	previousNames, err := s.ListOverriddenVariables()
	if err != nil {
		return err
	}
	if err := s.recordOverriddenVariables(previousNames); err != nil {
		return err
	}
	// The processor calls the providers as soon as it starts.
	for _, stage := range [][]process{s.describeProviders(), s.describeServices(), s.describeGateways(serverBinDir)} {
		if err := runConcurrently(ctx, stage, s.ensureRunning); err != nil {
			return err
		}
	}
	obsoleteNames := slices.DeleteFunc((&Stack{Options: previousOptions}).ListProcessNames(), func(name string) bool {
		return slices.Contains(s.ListProcessNames(), name)
	})
	if err := runConcurrently(ctx, obsoleteNames, s.Stop); err != nil {
		return err
	}
	return s.recordOverriddenVariables(nil)
}

// changePortBase stops every process, because the old and new port ranges may overlap, and saves previousOptions with
// the new PortBase.
func (s *Stack) changePortBase(ctx context.Context, previousOptions Options) error {
	if err := s.stopAll(ctx); err != nil {
		return err
	}
	updated := *s
	updated.Options = previousOptions
	updated.PortBase = s.PortBase
	return updated.saveState()
}

// Down stops every process that the stack started, and keeps the data.
func (s *Stack) Down(ctx context.Context) error {
	if !s.Exists() {
		return nil
	}
	unlock, err := acquireFileLock(ctx, s.joinPath("lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return s.stopAll(ctx)
}

// stopAll stops the services before their dependencies, so that they can complete the requests in progress.
func (s *Stack) stopAll(ctx context.Context) error {
	if err := runConcurrently(ctx, []string{API, InternalAPI, Processor}, s.Stop); err != nil {
		return err
	}
	return runConcurrently(ctx, s.listRecordedProcesses(), s.Stop)
}

// KillAll kills every process that the stack started. Use it only if the stack's data is about to be deleted.
func (s *Stack) KillAll(ctx context.Context) error {
	return runConcurrently(ctx, s.listRecordedProcesses(), s.Kill)
}

// Start starts one of the stack's own processes after Stop or Kill, and returns when it is ready.
func (s *Stack) Start(ctx context.Context, name string) error {
	serverBinDir, err := s.installServers(ctx)
	if err != nil {
		return err
	}
	for _, p := range s.describeProcesses(serverBinDir) {
		if p.name == name {
			return s.ensureRunning(ctx, p)
		}
	}
	return fmt.Errorf("the stack has no process named %q", name)
}

// ListProcessNames lists the processes that Up starts.
func (s *Stack) ListProcessNames() []string {
	var names []string
	for _, p := range s.describeProcesses("") {
		names = append(names, p.name)
	}
	return names
}

// IsRunning reports whether any of the stack's processes is up.
func (s *Stack) IsRunning() bool {
	return slices.ContainsFunc(s.listRecordedProcesses(), func(name string) bool { return s.GetPID(name) != 0 })
}

// describeProcesses returns every process that Up starts. serverBinDir holds the servers' executables.
func (s *Stack) describeProcesses(serverBinDir string) []process {
	return slices.Concat(
		s.describeGateways(serverBinDir), s.describeServices(), s.describeProviders(), s.describeServers(serverBinDir))
}

func (s *Stack) describeServers(serverBinDir string) []process {
	var servers []process
	for shardIndex := range s.ShardCount {
		port := s.PortBase + mysqlPortOffset + shardIndex
		servers = append(servers, s.describeMySQL(serverBinDir, GetMySQLName(shardIndex), port))
	}
	return append(servers, s.describeMongoReplicaSet(serverBinDir), s.describeLocalStack(serverBinDir))
}

// startExtraProcess starts the process that describe returns. It creates the stack if Up was never called.
func (s *Stack) startExtraProcess(ctx context.Context, describe func(serverBinDir string) process) error {
	if err := s.ensureCreated(ctx); err != nil {
		return err
	}
	serverBinDir, err := s.installServers(ctx)
	if err != nil {
		return err
	}
	return s.ensureRunning(ctx, describe(serverBinDir))
}

// runConcurrently calls action for all items concurrently, and returns the first error, which cancels the other calls.
func runConcurrently[T any](ctx context.Context, items []T, action func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return action(ctx, item) })
	}
	return group.Wait()
}

// creationMutex serializes ensureCreated within this process. The lock file serializes it across processes.
var creationMutex sync.Mutex

// ensureCreated calls createStack unless the stack's state is already saved.
func (s *Stack) ensureCreated(ctx context.Context) error {
	creationMutex.Lock()
	defer creationMutex.Unlock()
	if s.isSaved {
		return nil
	}
	unlock, err := acquireFileLock(ctx, s.joinPath("lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return s.createStack()
}
