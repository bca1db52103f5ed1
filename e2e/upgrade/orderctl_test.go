package upgrade

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// parkedRow identifies a parked outbox row in the output of `orderctl parked list` and `orderctl audit`.
type parkedRow struct {
	Number  string `json:"number"`
	Handler string `json:"handler"`
}

type parkedList struct {
	Rows            []parkedRow `json:"events"`
	DeadLetterCount int         `json:"dead_letter_count"`
}

type auditFinding struct {
	Number  string `json:"number"`
	Handler string `json:"handler"`
	Kind    string `json:"kind"`
}

type auditReport struct {
	OrderCount int            `json:"orders"`
	Findings   []auditFinding `json:"findings"`
}

func (d *upgradedDeployment) listParkedRows(t *testing.T) parkedList {
	t.Helper()
	return decodeJSON[parkedList](t, d.MustRunOrderctl(t, "parked", "list", "--json"))
}

// runAudit fails the test unless the audit exits with expectedExitCode.
func (d *upgradedDeployment) runAudit(t *testing.T, expectedExitCode int) auditReport {
	t.Helper()
	result := d.RunOrderctl(t, "audit", "--json")
	require.Equal(t, expectedExitCode, result.ExitCode, "%s%s", result.Stdout, result.Stderr)
	return decodeJSON[auditReport](t, result.Stdout)
}
