package stacktest

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/dev/stack"
)

// CreateShards returns the DSNs of shardCount empty databases, spread over the MySQL servers.
func CreateShards(t testing.TB, shardCount int) []string {
	t.Helper()
	serverDSNs := openSharedStack(t, stack.GetMySQLName(0)).ListShardDSNs()
	dsns := make([]string, shardCount)
	for i := range dsns {
		serverDSN := serverDSNs[i%len(serverDSNs)]
		config, err := mysql.ParseDSN(serverDSN)
		require.NoError(t, err)
		config.DBName = generateResourceName()
		require.NoError(t, executeSQL(t.Context(), serverDSN, "CREATE DATABASE "+config.DBName))
		registerCleanup(t, func(ctx context.Context) error {
			return executeSQL(ctx, serverDSN, "DROP DATABASE IF EXISTS "+config.DBName)
		})
		dsns[i] = config.FormatDSN()
	}
	return dsns
}

func executeSQL(ctx context.Context, dsn, statement string) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}

// CreateMongoDatabase returns a URI whose path selects an empty database.
func CreateMongoDatabase(t testing.TB) string {
	t.Helper()
	uri, err := url.Parse(openSharedStack(t, stack.MongoDB).GetSetting("ORDER_MONGO_URI"))
	require.NoError(t, err)
	name := generateResourceName()
	uri.Path = "/" + name
	registerCleanup(t, func(ctx context.Context) error {
		client, err := mongo.Connect(options.Client().ApplyURI(uri.String()))
		if err != nil {
			return err
		}
		return errors.Join(client.Database(name).Drop(ctx), client.Disconnect(ctx))
	})
	return uri.String()
}
