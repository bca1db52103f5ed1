package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestProcessor_RejectsAnotherDeploymentsMongoDB(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	f.startProcesses(f.API, f.Sandbox)
	f.placeOrder(newCashCart())

	servers := stacktest.NewPrivateStack(t)
	port := servers.GetSparePort(0)
	uri := fmt.Sprintf("mongodb://127.0.0.1:%d/other", port)
	require.NoError(t, servers.StartMongod(t.Context(), "other", port))
	require.NoError(t, readmodeltest.Open(t, uri).Claim(t.Context(), "another deployment"))
	require.NoError(t, servers.Stop(t.Context(), "other"))

	// runProcessor calls afterStart, and then expects the processor to fail without writing a document.
	runProcessor := func(afterStart func()) {
		binary := harness.BuildBinary(t, stack.Processor)
		ctx, cancel := context.WithTimeout(t.Context(), polltest.WaitTimeout)
		defer cancel()
		var log strings.Builder
		cmd := exec.CommandContext(ctx, binary)
		cmd.Env = append(f.Environ(), "AWS_EC2_METADATA_DISABLED=true",
			"ORDER_MONGO_URI="+uri, "ORDER_PROCESSOR_LISTEN="+f.Processor.Address)
		cmd.Stderr = &log
		require.NoError(t, cmd.Start())
		afterStart()
		require.Error(t, cmd.Wait())
		documentCount, err := readmodeltest.Open(t, uri).Count(t.Context())
		require.NoError(t, err)
		require.Zero(t, documentCount)
		require.Equal(t, 1, cmd.ProcessState.ExitCode())
		require.Contains(t, log.String(), "ORDER_MONGO_URI belongs to other shards")
	}

	t.Log("MongoDB is down at start")
	runProcessor(func() {
		polltest.WaitUntil(t, "the processor to listen", func() bool {
			status, _ := f.Processor.Get(t, "/healthz")
			return status != 0
		})
		require.NoError(t, servers.StartMongod(t.Context(), "other", port))
	})
	t.Log("MongoDB is up at start")
	runProcessor(func() {})
	require.Equal(t, 1, f.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE handler = 'readmodel'"))
}
