package stacktest_test

import (
	"database/sql"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

func TestCreateShards_CreatesDurableDatabasesAndDropsThem(t *testing.T) {
	t.Parallel()
	executeSQL := func(t *testing.T, dsn, statement string) error {
		t.Helper()
		db, err := sql.Open("mysql", dsn)
		require.NoError(t, err)
		defer db.Close()
		var isDurable bool
		const query = "SELECT @@log_bin AND @@sync_binlog = 1 AND @@innodb_flush_log_at_trx_commit = 1"
		if err := db.QueryRowContext(t.Context(), query).Scan(&isDurable); err != nil {
			return err
		}
		require.True(t, isDurable)
		_, err = db.ExecContext(t.Context(), statement)
		return err
	}
	var dsns []string
	t.Run("DatabasesAreSeparate", func(t *testing.T) {
		dsns = stacktest.CreateShards(t, 3)
		for _, dsn := range dsns {
			require.NoError(t, executeSQL(t, dsn, "CREATE TABLE same (id INT PRIMARY KEY)"))
		}
	})
	require.ErrorContains(t, executeSQL(t, dsns[2], "DO 1"), "Unknown database")
}

func TestCreateMongoDatabase_ReturnsReachableURI(t *testing.T) {
	t.Parallel()
	client, err := mongo.Connect(options.Client().ApplyURI(stacktest.CreateMongoDatabase(t)))
	require.NoError(t, err)
	require.NoError(t, client.Database("admin").RunCommand(t.Context(), bson.D{{Key: "ping", Value: 1}}).Err())
	require.NoError(t, client.Disconnect(t.Context()))
}

func TestCreateQueue_CreatesDeadLetterQueue(t *testing.T) {
	t.Parallel()
	client, url := sqs.NewFromConfig(stacktest.GetAWSConfig(t)), stacktest.CreateQueue(t)
	getAttributes := func(url string) map[string]string {
		output, err := client.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
			QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
		})
		require.NoError(t, err)
		return output.Attributes
	}
	require.Equal(t, "30", getAttributes(url)["VisibilityTimeout"])
	require.JSONEq(t, `{"maxReceiveCount":5,"deadLetterTargetArn":"`+getAttributes(url + "-dead")["QueueArn"]+`"}`,
		getAttributes(url)["RedrivePolicy"])
}

func TestCreateTopic_AcceptsMessages(t *testing.T) {
	t.Parallel()
	input := &sns.PublishInput{TopicArn: new(stacktest.CreateTopic(t)), Message: new("{}")}
	_, err := sns.NewFromConfig(stacktest.GetAWSConfig(t)).Publish(t.Context(), input)
	require.NoError(t, err)
}
