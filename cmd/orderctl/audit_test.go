package main

import (
	"os"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/outbox"
)

func TestAuditAndRebuild_FindAndRepairInconsistencies(t *testing.T) {
	f := newFixture(t)
	orders := f.Place(5)
	number := orders[0].Number
	date := number.Date()
	require.Equal(t, "Audited 5 orders: no findings.\n", f.runCommand(exitSuccess, "audit"))

	require.NoError(t, f.Documents.Delete(t.Context(), number))
	require.Regexp(t, number.String()+" +missing_document +no ", f.runCommand(exitCheckFailure, "audit"))
	f.runCommand(exitCheckFailure, "audit", "--from", date.String(), "--to", date.String())
	require.Contains(t, f.runCommand(exitSuccess, "audit", "--from", date.AddDays(2).String()), "0 orders")
	require.Contains(t, f.runCommand(exitSuccess, "audit", "--to", date.AddDays(-2).String()), "0 orders")
	require.Contains(t, f.runCommand(exitUsage, "audit", "--from", "soon"), "--from")

	var report audit.Report
	require.NoError(t, json.Unmarshal([]byte(f.runCommand(exitSuccess, "audit", "--repair", "--json")), &report))
	expected := audit.Finding{Number: number, Kind: audit.MissingDocument, Detail: "it has no document", Repaired: true}
	require.Equal(t, []audit.Finding{expected}, report.Findings)

	require.NoError(t, f.Collection.Drop(t.Context()))
	require.Contains(t, f.runCommand(exitSuccess, "rebuild"), "wrote 5 documents")
	require.Contains(t, f.runCommand(exitSuccess, "rebuild", "--restart", "--json"), `"written": 0`)
	f.runCommand(exitSuccess, "audit")

	f.Park(number, outbox.Topic)
	require.Contains(t, f.runCommand(exitCheckFailure, "audit", "--repair"), "NO_SUCH_SHOP")
	f.Exec(number, "DELETE FROM order_events WHERE number = ?")
	require.Contains(t, f.runCommand(exitCheckFailure, "rebuild"), "no document was written for 1 order")
}

func TestCommands_FailWhenServerIsDown(t *testing.T) {
	f := newFixture(t)
	mongoURI := os.Getenv("ORDER_MONGO_URI")
	t.Setenv("ORDER_MONGO_URI", "mongodb://"+f.startClosingServer()+"/jumun?serverSelectionTimeoutMS=100")
	require.Contains(t, f.runCommand(exitFailure, "audit"), "ORDER_MONGO_URI")
	require.Contains(t, f.runCommand(exitFailure, "rebuild"), "ORDER_MONGO_URI")

	t.Setenv("ORDER_MONGO_URI", mongoURI)
	f.Place(20)
	f.disconnectLastShard()
	for _, command := range [][]string{
		{"audit", "--repair"}, {"rebuild"},
		{"republish", "--from", "2020-01-01"}, {"parked", "list", "--handlers", "topic"},
	} {
		require.Contains(t, f.runCommand(exitFailure, command...), "shard 1")
	}
	documentCount, err := f.Documents.Count(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 20, documentCount, "documents of an unreachable shard must not be deleted as orphans")
}
