package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

const orderctl = "orderctl"

var binaryCache = struct {
	sync.Mutex
	paths map[string]string
}{paths: map[string]string{}}

// BuildBinary returns the path of the binary of program, which is orderctl or a service. It compiles each program once
// per test process, with the race detector if the test binary has it.
func BuildBinary(t testing.TB, program string) string {
	t.Helper()
	binaryCache.Lock()
	defer binaryCache.Unlock()
	if binaryCache.paths[program] == "" {
		binaryCache.paths[program] = compileProgram(t, program)
	}
	return binaryCache.paths[program]
}

// compileProgram builds program and returns a hard link to the binary that is private to this test process, so that a
// concurrent build cannot replace it. The output stays in bin/, which lets the next run skip linking.
func compileProgram(t testing.TB, program string) string {
	t.Helper()
	root := stacktest.FindModuleRoot(t)
	dir, source, args := filepath.Join(root, "bin", "e2e"), "./"+program, []string{"build", "-buildvcs=false"}
	if program == orderctl {
		source = "./cmd/orderctl"
	}
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir, args = dir+"-race", append(args, "-race")
	}
	require.NoError(t, os.MkdirAll(dir, 0o750))
	latest := filepath.Join(dir, program)
	lock := flock.New(latest + ".lock")
	require.NoError(t, lock.Lock())
	defer lock.Close()

	cmd := exec.CommandContext(t.Context(), "go", append(args, "-o", latest, source)...)
	cmd.Dir = root
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "building %s:\n%s", program, output)

	runDirectory, err := os.MkdirTemp(dir, "run-")
	require.NoError(t, err)
	packageScope{t}.Cleanup(func() { _ = os.RemoveAll(runDirectory) })
	path := filepath.Join(runDirectory, program)
	require.NoError(t, os.Link(latest, path))
	return path
}
