package upgrade

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// downtime is the simulated interval between the release's shutdown and the upgrade. It exceeds the leases
// in the fixture (45 s), and is far below the payment and acceptance periods (10 min).
const downtime = time.Minute

// fixture is the stored state of a release and the responses that it gave. See CONTRIBUTING.md for its files.
type fixture struct {
	// WallClockTime and BusinessTime are the readings of the two clocks when the release stopped.
	WallClockTime time.Time `json:"wall_clock_time"`
	BusinessTime  time.Time `json:"business_time"`
	// Settings are the NAME=value pairs on which the stored data depends.
	Settings []string       `json:"settings"`
	Orders   []fixtureOrder `json:"orders"`

	directory string
	loadTime  time.Time
}

type fixtureOrder struct {
	Name       string `json:"name"`
	Number     string `json:"number"`
	PaymentKey string `json:"payment_key"`
}

func openFixture(t *testing.T, directory string) *fixture {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(directory, "manifest.json"))
	require.NoError(t, err)
	f := &fixture{directory: directory, loadTime: time.Now()}
	require.NoError(t, json.Unmarshal(content, f))
	return f
}

// getClockOffset returns the ORDER_CLOCK_OFFSET that resumes the business clock after the downtime.
func (f *fixture) getClockOffset() time.Duration { return f.BusinessTime.Add(downtime).Sub(f.loadTime) }

// readFile returns a file's content, with its wall-clock times shifted as if the release had just stopped.
func (f *fixture) readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(f.directory, name))
	require.NoError(t, err)
	require.NotEmpty(t, content, name)
	return shiftWallClock(string(content), f.WallClockTime, f.loadTime.Add(-downtime))
}

func (f *fixture) readLines(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(f.readFile(t, name)), "\n")
}

func (f *fixture) findOrder(t *testing.T, name string) fixtureOrder {
	t.Helper()
	index := slices.IndexFunc(f.Orders, func(candidate fixtureOrder) bool { return candidate.Name == name })
	require.GreaterOrEqual(t, index, 0, "the fixture has no order named %q", name)
	return f.Orders[index]
}
