package generator

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/e2e/harness"
)

var (
	sqlEscaper    = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`)
	autoIncrement = regexp.MustCompile(` AUTO_INCREMENT=\d+`)
)

// dumpShards writes schema.sql and a file of rows for each shard. A statement ends with ";" and a newline.
func (g *generator) dumpShards() {
	for shardIndex, shard := range g.Shards {
		var schema, inserts strings.Builder
		tables, _ := g.queryRows(shard, "SHOW TABLES")
		for _, table := range tables {
			name := table[0].String
			definition, _ := g.queryRows(shard, "SHOW CREATE TABLE "+name)
			schema.WriteString(autoIncrement.ReplaceAllString(definition[0][1].String, "") + ";\n")
			inserts.WriteString(g.formatInsert(shard, name))
		}
		g.writeFile("schema.sql", schema.String())
		g.writeFile(fmt.Sprintf("shard_%d.sql", shardIndex), inserts.String())
	}
}

func (g *generator) formatInsert(shard *sql.DB, table string) string {
	rows, columns := g.queryRows(shard, "SELECT * FROM "+table)
	if len(rows) == 0 {
		return ""
	}
	var tuples []string
	for _, row := range rows {
		var literals []string
		for index, value := range row {
			literals = append(literals, formatLiteral(value, columns[index].DatabaseTypeName()))
		}
		tuples = append(tuples, "("+strings.Join(literals, ",")+")")
	}
	return "INSERT INTO " + table + " VALUES\n" + strings.Join(tuples, ",\n") + ";\n"
}

func formatLiteral(value sql.NullString, columnType string) string {
	switch {
	case !value.Valid:
		return "NULL"
	case strings.HasSuffix(columnType, "BINARY"):
		return fmt.Sprintf("X'%x'", value.String)
	case strings.HasSuffix(columnType, "INT"):
		return value.String
	default:
		return "'" + sqlEscaper.Replace(value.String) + "'"
	}
}

func (g *generator) queryRows(shard *sql.DB, query string) (values [][]sql.NullString, columns []*sql.ColumnType) {
	rows, err := shard.QueryContext(g.t.Context(), query)
	require.NoError(g.t, err)
	defer rows.Close()
	columns, err = rows.ColumnTypes()
	require.NoError(g.t, err)
	for rows.Next() {
		row, destinations := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for index := range row {
			destinations[index] = &row[index]
		}
		require.NoError(g.t, rows.Scan(destinations...))
		values = append(values, row)
	}
	require.NoError(g.t, rows.Err())
	return values, columns
}

// dumpMongoDB writes the commands that recreate every collection, one per line, in canonical Extended JSON.
func (g *generator) dumpMongoDB() {
	g.saveRebuildCheckpoint()
	ctx, database := g.t.Context(), g.Documents.Database()
	names, err := database.ListCollectionNames(ctx, bson.D{})
	require.NoError(g.t, err)
	slices.Sort(names)
	var commands []jsontext.Value
	appendCommand := func(command, collection, argument string, document bson.Raw) {
		fields := bson.D{{Key: command, Value: collection}, {Key: argument, Value: []bson.Raw{document}}}
		line, err := bson.MarshalExtJSON(fields, true, false)
		require.NoError(g.t, err)
		commands = append(commands, line)
	}
	for _, name := range names {
		var indexes, documents []bson.Raw
		cursor, err := database.Collection(name).Indexes().List(ctx)
		require.NoError(g.t, err)
		require.NoError(g.t, cursor.All(ctx, &indexes))
		for _, index := range indexes {
			appendCommand("createIndexes", name, "indexes", index)
		}
		cursor, err = database.Collection(name).Find(ctx, bson.D{})
		require.NoError(g.t, err)
		require.NoError(g.t, cursor.All(ctx, &documents))
		for _, document := range documents {
			appendCommand("insert", name, "documents", document)
		}
	}
	writeJSONLines(g, "mongodb.jsonl", commands)
}

// saveRebuildCheckpoint inserts the checkpoint document that an interrupted `orderctl rebuild` leaves, with the
// fields and BSON types of the release.
func (g *generator) saveRebuildCheckpoint() {
	ctx, database := g.t.Context(), g.Documents.Database()
	collections, err := database.ListCollectionSpecifications(ctx, bson.M{"name": g.Documents.Name()})
	require.NoError(g.t, err)
	number := harness.Number(g.t, g.findNumber("placed"))
	_, err = database.Collection("rebuild").InsertOne(ctx, bson.D{
		{Key: "_id", Value: int32(number % 2)}, // The shard index.
		{Key: "next", Value: number + 1},
		{Key: "orders", Value: int32(1)},
		{Key: "unresolved", Value: int32(0)},
		{Key: "collection", Value: collections[0].UUID.Data},
		{Key: "witness", Value: number},
		{Key: "saved_at", Value: time.Now()},
	})
	require.NoError(g.t, err)
}

func (g *generator) dumpJournal() {
	g.Sandbox.Kill(g.t)
	journal, err := os.ReadFile(filepath.Join(g.Setting("ORDER_SANDBOX_DIR"), "journal"))
	require.NoError(g.t, err)
	g.writeFile("sandbox_journal.tsv", string(journal))
}

// drainQueue deletes every visible message, and returns the bodies.
func (g *generator) drainQueue() (bodies []jsontext.Value) {
	for {
		input := &sqs.ReceiveMessageInput{QueueUrl: &g.QueueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: 1}
		output, err := g.SQS.ReceiveMessage(g.t.Context(), input)
		require.NoError(g.t, err)
		if len(output.Messages) == 0 {
			return bodies
		}
		for _, message := range output.Messages {
			bodies = append(bodies, jsontext.Value(*message.Body))
			deletion := &sqs.DeleteMessageInput{QueueUrl: &g.QueueURL, ReceiptHandle: message.ReceiptHandle}
			_, err := g.SQS.DeleteMessage(g.t.Context(), deletion)
			require.NoError(g.t, err)
		}
	}
}
