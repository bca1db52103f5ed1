package harness

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var crashPattern = regexp.MustCompile(
	`(?m)WARNING: DATA RACE|^panic: |^fatal error: |"msg":"panic"|http: panic serving`)

// ReadLog returns the process's stdout and stderr, including those from before any restart.
func (p *Process) ReadLog(t testing.TB) string {
	t.Helper()
	log, err := os.ReadFile(p.getLogPath())
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return string(log)
}

// ReadLogs returns the concatenated logs of all processes.
func (d *Deployment) ReadLogs(t testing.TB) string {
	t.Helper()
	var logs strings.Builder
	for _, p := range d.processes {
		logs.WriteString(p.ReadLog(t))
	}
	return logs.String()
}

// tearDown kills the running processes. It fails the test if a process logged a data race or a panic, or exited
// unexpectedly.
func (d *Deployment) tearDown(t testing.TB) {
	t.Helper()
	for _, p := range d.processes {
		if p.Running() {
			p.Kill(t)
		} else if p.cmd != nil {
			t.Errorf("%s exited unexpectedly: %v", p.Name, p.cmd.ProcessState)
		}
		log := p.ReadLog(t)
		if d.allowsRecoveredPanics {
			log = strings.ReplaceAll(log, `"msg":"panic"`, "")
		}
		reportCrash(t, p.Name, log)
	}
	d.printLogsIfFailed(t)
}

func reportCrash(t testing.TB, name, log string) {
	t.Helper()
	const maxByteCount = 8 << 10
	if match := crashPattern.FindStringIndex(log); match != nil {
		t.Errorf("%s logged a data race or a panic:\n%s", name, log[match[0]:min(len(log), match[0]+maxByteCount)])
	}
}

func (d *Deployment) printLogsIfFailed(t testing.TB) {
	t.Helper()
	for _, p := range d.processes {
		if !t.Failed() {
			return
		}
		if log := getLogTail(p.ReadLog(t)); log != "" {
			t.Logf("the log of %s ends with:\n%s", p.Name, log)
		}
	}
}

// getLogTail returns the last lines of log that do not match routineLogPattern.
func getLogTail(log string) string {
	const maxLineCount = 20
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(log), "\n"), routineLogPattern.MatchString)
	return strings.Join(lines[max(0, len(lines)-maxLineCount):], "\n")
}

var routineLogPattern = regexp.MustCompile(`"level":"DEBUG"|"log":"access"|"msg":"(starting|listening)"`)
