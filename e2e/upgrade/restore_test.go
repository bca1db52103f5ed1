package upgrade

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/e2e/harness"
)

// restoreFixture returns a deployment that holds exactly the release's state. No process is running.
func restoreFixture(t *testing.T, f *fixture) *harness.Deployment {
	t.Helper()
	d := harness.New(t, harness.Options{Shards: 2, Topic: true, Settings: f.Settings})
	d.Set("ORDER_CLOCK_OFFSET=" + f.getClockOffset().String())

	for shardIndex, shard := range d.Shards {
		dropTables(t, shard)
		script := f.readFile(t, "schema.sql") + f.readFile(t, fmt.Sprintf("shard_%d.sql", shardIndex))
		for statement := range strings.SplitSeq(strings.TrimSuffix(script, ";\n"), ";\n") {
			_, err := shard.ExecContext(t.Context(), statement)
			require.NoError(t, err, "shard %d: %.80s", shardIndex, statement)
		}
	}

	database := d.Documents.Database()
	require.NoError(t, database.Drop(t.Context()))
	for _, line := range f.readLines(t, "mongodb.jsonl") {
		var command bson.D
		require.NoError(t, bson.UnmarshalExtJSON([]byte(line), true, &command))
		require.NoError(t, database.RunCommand(t.Context(), command).Err())
	}

	for _, body := range f.readLines(t, "queue.jsonl") {
		_, err := d.SQS.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &d.QueueURL, MessageBody: &body})
		require.NoError(t, err)
	}

	sandboxDirectory := d.GetSetting("ORDER_SANDBOX_DIR")
	require.NoError(t, os.MkdirAll(sandboxDirectory, 0o700))
	journal := f.readFile(t, "sandbox_journal.tsv")
	require.NoError(t, os.WriteFile(filepath.Join(sandboxDirectory, "journal"), []byte(journal), 0o600))
	return d
}

// dropTables removes the current schema, which harness.New has created.
func dropTables(t *testing.T, shard *sql.DB) {
	t.Helper()
	const query = "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()"
	var tableNames string
	require.NoError(t, shard.QueryRowContext(t.Context(), query).Scan(&tableNames))
	_, err := shard.ExecContext(t.Context(), "DROP TABLE "+tableNames)
	require.NoError(t, err)
}
