package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/outbox"
)

type statusCommand struct{ jsonFlag }

type stackStatus struct {
	Processes    []processStatus `json:"processes"`
	PendingCount int             `json:"owed_events"`
	ParkedCount  int             `json:"parked_events"`
	// UncountedShards lists the shards that did not respond. The counts exclude their events.
	UncountedShards []string `json:"uncounted,omitempty"`
}

type processStatus struct {
	Name      string `json:"name"`
	PID       int    `json:"pid"`
	IsRunning bool   `json:"up"`
}

func (statusCommand) Help() string {
	return `An event is owed until a handler has processed it, and parked after a non-retryable failure.
It counts once for each handler.

Examples:

	orderctl status
	orderctl status --json | jq .owed_events`
}

func (c statusCommand) Run(ctx context.Context, s *stack.Stack, out Printer) error {
	if err := requireStack(s); err != nil {
		return err
	}
	var status stackStatus
	for _, name := range s.ListProcessNames() {
		pid := s.GetPID(name)
		status.Processes = append(status.Processes, processStatus{Name: name, PID: pid, IsRunning: pid != 0})
	}
	for shardIndex := range s.ShardCount {
		if !s.ServersOnly && status.addShardCounts(ctx, s, shardIndex) != nil {
			status.UncountedShards = append(status.UncountedShards, stack.GetMySQLName(shardIndex))
		}
	}
	if c.JSON {
		return out.PrintJSON(status)
	}
	return status.printTable(out)
}

// addShardCounts adds one shard's counts of pending and parked outbox entries to s.
func (s *stackStatus) addShardCounts(ctx context.Context, localStack *stack.Stack, shardIndex int) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	db, err := localStack.OpenShard(shardIndex)
	if err != nil {
		return err
	}
	pendingCount, parkedCount, err := outbox.CountEntries(ctx, db)
	s.PendingCount += pendingCount
	s.ParkedCount += parkedCount
	return errors.Join(err, db.Close())
}

func (s *stackStatus) printTable(out Printer) error {
	var rows [][]string
	for _, process := range s.Processes {
		row := []string{process.Name, "down", "-"}
		if process.IsRunning {
			row = []string{process.Name, "up", strconv.Itoa(process.PID)}
		}
		rows = append(rows, row)
	}
	if err := out.PrintTable([]string{"PROCESS", "STATE", "PID"}, rows); err != nil {
		return err
	}
	summary := fmt.Sprintf("Events: %d owed, %d parked", s.PendingCount, s.ParkedCount)
	if len(s.UncountedShards) > 0 {
		summary += ", not counting " + strings.Join(s.UncountedShards, ", ")
	}
	out.PrintLinef("\n%s", summary)
	return nil
}
