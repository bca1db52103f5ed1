package harness

import (
	"context"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	_ "github.com/go-sql-driver/mysql" // The driver of Deployment.Shards.
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/mysqlerr"
	"github.com/jumun/jumun/internal/polltest"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding/ordernum"
)

func (d *Deployment) openClients(t testing.TB, mongoURI string, awsConfig aws.Config) {
	t.Helper()
	d.SQS, d.SNS = sqs.NewFromConfig(awsConfig), sns.NewFromConfig(awsConfig)
	for _, dsn := range d.DSNs {
		shard, err := sql.Open("mysql", dsn)
		require.NoError(t, err)
		shard.SetMaxOpenConns(4)
		t.Cleanup(func() { _ = shard.Close() })
		d.Shards = append(d.Shards, shard)
	}
	uri, err := url.Parse(mongoURI)
	require.NoError(t, err)
	documents, err := mongo.Connect(options.Client().ApplyURI(mongoURI))
	require.NoError(t, err)
	t.Cleanup(func() { _ = documents.Disconnect(context.Background()) })
	d.Documents = documents.Database(strings.TrimPrefix(uri.Path, "/")).Collection(readmodel.CollectionName)
}

// GetQueueAttribute returns the attribute name of the SQS queue at queueURL.
func (d *Deployment) GetQueueAttribute(t testing.TB, queueURL string, name types.QueueAttributeName) string {
	t.Helper()
	input := &sqs.GetQueueAttributesInput{QueueUrl: &queueURL, AttributeNames: []types.QueueAttributeName{name}}
	output, err := d.SQS.GetQueueAttributes(t.Context(), input)
	require.NoError(t, err)
	return output.Attributes[string(name)]
}

// ParseNumber converts an order number to the integer that the shards store.
func ParseNumber(t testing.TB, number string) int64 {
	t.Helper()
	parsed, err := ordernum.Parse(number)
	require.NoError(t, err)
	return int64(parsed)
}

// GetShard returns the shard that stores the order number. It assumes that the shard count has never changed.
func (d *Deployment) GetShard(t testing.TB, number string) *sql.DB {
	t.Helper()
	return d.Shards[ordernum.Number(ParseNumber(t, number)).Sequence()%int64(len(d.Shards))]
}

// CountRows runs query, which selects one integer, on every shard and returns the sum.
func (d *Deployment) CountRows(t testing.TB, query string, args ...any) (sum int) {
	t.Helper()
	for _, shard := range d.Shards {
		var count int
		require.NoError(t, shard.QueryRowContext(t.Context(), query, args...).Scan(&count))
		sum += count
	}
	return sum
}

// Exec runs a statement on every shard, and repeats it if it was the victim of a deadlock with a service.
func (d *Deployment) Exec(t testing.TB, statement string, args ...any) {
	t.Helper()
	for _, shard := range d.Shards {
		var err error
		polltest.PollUntil(func() bool {
			_, err = shard.ExecContext(t.Context(), statement, args...)
			return !mysqlerr.IsDeadlock(err)
		})
		require.NoError(t, err)
	}
}

// GetLedger returns the sandbox's ledger for number, which is an order number or a gateway_order_id.
func (d *Deployment) GetLedger(t testing.TB, number string) sandbox.Ledger {
	t.Helper()
	ledger, err := d.Providers.GetLedger(t.Context(), number)
	require.NoError(t, err)
	return ledger
}

// SetFaults sets the fault modes of the sandbox's providers.
func (d *Deployment) SetFaults(t testing.TB, faults sandbox.Faults) {
	t.Helper()
	require.NoError(t, d.Providers.SetFaults(t.Context(), faults))
}
