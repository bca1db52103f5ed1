package readmodel_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestModel_AcknowledgesOnlyJournaledWrites(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("needs root: it makes the journal of a private mongod unwritable with chattr +i")
	}
	servers := stacktest.NewPrivateStack(t)
	port := servers.GetSparePort(0)
	require.NoError(t, servers.StartMongod(t.Context(), "standalone", port))
	uri := fmt.Sprintf("mongodb://127.0.0.1:%d/jumun", port)
	model := fixture.Open(t, uri)
	acknowledged := []*order.Order{fixture.NewOrder(0)}
	fixture.Write(t, model, acknowledged...)

	journalFiles, err := filepath.Glob(filepath.Join(servers.Dir, "data", "standalone", "journal", "WiredTigerLog.*"))
	require.NoError(t, err)
	require.NotEmpty(t, journalFiles)
	setAttribute := func(attribute string) error {
		args := append([]string{attribute}, journalFiles...)
		return exec.CommandContext(context.Background(), "chattr", args...).Run()
	}
	if err := setAttribute("+i"); err != nil {
		t.Skipf("needs root with CAP_LINUX_IMMUTABLE, and a file system that supports chattr +i: %v", err)
	}
	for sequence := 1; sequence <= 60; sequence++ {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		next := fixture.NewOrder(sequence)
		errs := model.Write(ctx, []*order.Order{next})
		cancel()
		if errs != nil {
			break
		}
		acknowledged = append(acknowledged, next)
	}
	assert.NoError(t, servers.Kill(t.Context(), "standalone"))
	require.NoError(t, setAttribute("-i"))

	require.NoError(t, servers.StartMongod(t.Context(), "standalone", port))
	differences, err := fixture.Open(t, uri).Compare(t.Context(), acknowledged)
	require.NoError(t, err)
	require.Empty(t, differences, "of %d acknowledged documents", len(acknowledged))
}
