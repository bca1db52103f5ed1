package main

import (
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
)

func TestUp_KeepsOptionsOfOmittedFlags(t *testing.T) {
	t.Parallel()
	options := stack.Options{ShardCount: 3, PortBase: 9000, ClockOffsetMillis: 5, NoTopic: true}
	require.NoError(t, upCommand{Topic: new(true)}.applyFlags(&options))
	require.Equal(t, stack.Options{ShardCount: 3, PortBase: 9000, ClockOffsetMillis: 5}, options)

	require.NoError(t, upCommand{Clock: new(" 2030-01-31 23:59:00z ")}.applyFlags(&options))
	businessTime := time.Now().Add(time.Duration(options.ClockOffsetMillis) * time.Millisecond)
	require.WithinDuration(t, time.Date(2030, 1, 31, 23, 59, 0, 0, time.UTC), businessTime, time.Minute)
	require.NoError(t, upCommand{Clock: new("now")}.applyFlags(&options))
	require.Zero(t, options.ClockOffsetMillis)
}

func TestUp_RejectsInvalidFlagsWithoutCreatingStack(t *testing.T) {
	stackDirectory := t.TempDir() + "/stack"
	t.Setenv("ORDER_STACK_DIR", stackDirectory)
	for _, flag := range []string{
		"--shards=0", "--shards=17", "--shards=two", "--port-base=80", "--port-base=65500",
		"--clock=tomorrow", "--clock=9999-01-01T00:00:00Z",
	} {
		var exitErr exitError
		require.ErrorAs(t, run(t.Context(), []string{"up", flag}, Printer{io.Discard}), &exitErr, flag)
		require.Equal(t, exitUsage, exitErr.code, flag)
	}
	require.ErrorContains(t, run(t.Context(), []string{"status"}, Printer{io.Discard}), "run `orderctl up`")
	require.NoError(t, run(t.Context(), []string{"down"}, Printer{io.Discard}))
	require.NoDirExists(t, stackDirectory)
}

func TestPrintExports_QuotesValuesForShell(t *testing.T) {
	t.Parallel()
	const value = `it's "$HOME" \ = $(echo no)`
	var script strings.Builder
	printExports(Printer{&script}, []string{"VALUE=" + value})
	shellOutput, err := exec.CommandContext(t.Context(), "sh", "-c", script.String()+`printf %s "$VALUE"`).Output()
	require.NoError(t, err)
	require.Equal(t, value, string(shellOutput))
}

func TestPrinter_AlignsTableAndReplacesControlCharacters(t *testing.T) {
	t.Parallel()
	var table strings.Builder
	require.NoError(t, Printer{&table}.PrintTable([]string{"A", "B"}, [][]string{{"one\ttwo", "x\x1b[2J\ny"}}))
	require.Equal(t, "A        B\none two  x [2J y\n", table.String())
}
