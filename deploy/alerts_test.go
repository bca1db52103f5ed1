package deploy_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// findMatches returns the distinct values of pattern's first group in text, sorted. It fails if there is none.
func findMatches(t *testing.T, pattern, text string) (groups []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	require.NotEmpty(t, groups, pattern)
	slices.Sort(groups)
	return slices.Compact(groups)
}

func TestAlertRules_PassPromtool(t *testing.T) {
	t.Parallel()
	promtool, err := exec.LookPath("promtool")
	require.NoError(t, err, "run this through `make test`, or put Prometheus's promtool on PATH")
	for _, args := range [][]string{{"check", "rules", "alerts.yml"}, {"test", "rules", "alerts_test.yml"}} {
		output, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
}

func TestAlertRules_AreTestedAndDocumented(t *testing.T) {
	t.Parallel()
	rules := readFile(t, "alerts.yml")
	alerts := findMatches(t, `alert: (\w+)`, rules)
	require.Equal(t, alerts, findMatches(t, `- alertname: (\w+)`, readFile(t, "alerts_test.yml")))
	require.Equal(t, alerts, findMatches(t, "`(Jumun\\w+)`", readFile(t, "../docs/monitoring.md")))

	anchors := strings.ToLower(strings.ReplaceAll(readFile(t, "../docs/operations.md"), " ", "-"))
	require.Subset(t, findMatches(t, `(?m)^#+-(.+)$`, anchors), findMatches(t, `operations\.md#(\S+)`, rules))
}

func TestMetrics_MatchRulesAndDocs(t *testing.T) {
	t.Parallel()
	var code strings.Builder
	require.NoError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			code.WriteString(readFile(t, path))
		}
		return nil
	}))
	declaredMetrics := findMatches(t, `(?:Name:\s*|NewDesc\()"(jumun_\w+)"`, code.String())
	alertMetrics := findMatches(t, `(jumun_\w+?)(?:_bucket|_count|_sum)?\b`, readFile(t, "alerts.yml"))
	require.Subset(t, declaredMetrics, alertMetrics)
	require.Equal(t, declaredMetrics, findMatches(t, "`(jumun_\\w+)[`{]", readFile(t, "../docs/monitoring.md")))
}
