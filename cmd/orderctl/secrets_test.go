package main

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

func TestSecrets_SplitsExistingSecretsByService(t *testing.T) {
	outputDirectory := t.TempDir()
	for name := range env.ToMap(stack.GenerateSecrets()) {
		t.Setenv(name, "existing")
	}
	require.NoError(t, run(t.Context(), []string{"secrets", "--split-into", outputDirectory}, Printer{io.Discard}))

	path := filepath.Join(outputDirectory, stack.InternalAPI, "env")
	exports, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "export ORDER_DELIVERY_KEY='existing'\nexport ORDER_JWT_SECRET='existing'\n"+
		"export ORDER_PAYMENTS_KEY='existing'\n", string(exports))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestUp_GivesEachProcessOnlyItsSecrets(t *testing.T) {
	t.Parallel()
	s := stacktest.NewPrivateStack(t)
	s.BinDir = buildPrograms(t)
	// The shell of `orderctl up` holds the exports of another stack, and a secret that no program reads.
	otherStack, err := stack.Open(t.TempDir())
	require.NoError(t, err)
	shellEnviron := append(otherStack.ListExports(), "ORDER_PREVIOUS_KEY=canary", "MYSQL_PASSWORD=canary")
	runOrderctl(t, s, shellEnviron, "up", "--shards=1", "--port-base="+strconv.Itoa(s.PortBase))
	startedStack, err := stack.Open(s.Dir)
	require.NoError(t, err)

	for _, processName := range startedStack.ListProcessNames() {
		environ := stacktest.ReadProcessEnviron(t, s.GetPID(processName))
		require.Contains(t, environ, "HOME="+s.Dir, processName)
		require.NotContains(t, environ, "ORDER_STACK_DIR="+s.Dir, "%s could load stack.json", processName)
		stacktest.RequireOnlyOwnSecrets(t, processName, environ)
	}
	require.Contains(t, runOrderctl(t, s, nil, "tour"), "has a cash receipt")
}
