package main

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
)

func (f fixture) listParked(args ...string) (list parkedList) {
	f.t.Helper()
	output := f.runCommand(exitSuccess, append([]string{"parked", "list", "--json"}, args...)...)
	require.NoError(f.t, json.Unmarshal([]byte(output), &list))
	return list
}

func TestParked_ListsAndRetriesEvents(t *testing.T) {
	f := newFixture(t, append(stacktest.GetAWSEnviron(t), "ORDER_QUEUE_URL="+stacktest.CreateQueue(t))...)
	require.Equal(t, "0 parked events and 0 dead letters.\n", f.runCommand(exitSuccess, "parked", "list"))
	orders := f.Place(2*orderstore.PageSize + 100)
	number := orders[0].Number
	f.Park(number, outbox.Receipts)
	f.Park(orders[1].Number, outbox.Payments)
	for _, shard := range f.Cluster.ListShards() {
		_, err := shard.DB.ExecContext(t.Context(), `INSERT INTO outbox (number, version, handler, type)
			SELECT number, 1, 'topic', 'order.placed' FROM orders`)
		require.NoError(t, err)
	}

	list := f.listParked("--limit", "3")
	require.Equal(t, len(orders)+2, list.EventCount)
	require.Len(t, list.Events, 3)
	require.Regexp(t,
		number.String()+` +1 +order.placed +receipts +\S+ +refused with NO_SUCH_SHOP\n\n1 parked event\.`,
		f.runCommand(exitSuccess, "parked", "list", "--handlers", "receipts"))

	retryArgs := []string{"parked", "retry", number.String(), "--handlers", "receipts"}
	require.Contains(t, f.runCommand(exitSuccess, retryArgs...), "1 parked event.")
	require.Contains(t, f.runCommand(exitFailure, retryArgs...), "no such event is parked")
	shard := f.Shard(number)
	limits := []outbox.HandlerLimit{{Handler: outbox.Receipts, Limit: 10}}
	dueEntries, err := f.Outbox.ClaimDueEntries(t.Context(), shard, limits)
	require.NoError(t, err)
	require.Len(t, dueEntries, 1)
	jobs, err := f.Orders.LoadJobs(t.Context(), shard, []order.EventRef{dueEntries[0].EventRef})
	require.NoError(t, err)
	for _, job := range jobs {
		require.Equal(t, job.Handler == outbox.Receipts, job.WasParked)
	}
	require.NotEmpty(t, jobs)

	require.Contains(t, f.runCommand(exitUsage, "parked", "retry"), "--all")
	require.Contains(t, f.runCommand(exitUsage, "parked", "retry", "--handlers", "payments"), "--all")
	require.Contains(t, f.runCommand(exitSuccess, "parked", "retry", "--all"),
		formatCount(len(orders)+1, "parked event"))
	for _, row := range f.ListOutboxRecords() {
		require.NotEqual(t, outbox.StateParked, row.State)
		require.Zero(t, row.AttemptCount)
	}
}

func TestParked_ListsDiscardsAndRetriesDeadLetters(t *testing.T) {
	queueURL, client := stacktest.CreateQueue(t), sqs.NewFromConfig(stacktest.GetAWSConfig(t))
	f := newFixture(t, append(stacktest.GetAWSEnviron(t), "ORDER_QUEUE_URL="+queueURL)...)
	const validBody = `{"events":[{"number":"20270104-000000001","version":1,"type":"order.placed"}]}`
	for _, body := range []string{validBody, `{"phone":"010-2345-6789"}`, strings.Repeat("010-2345-6789", 1000)} {
		input := &sqs.SendMessageInput{QueueUrl: new(queueURL + "-dead"), MessageBody: &body}
		_, err := client.SendMessage(t.Context(), input)
		require.NoError(t, err)
	}

	output := f.runCommand(exitSuccess, "parked", "list")
	require.Regexp(t, `13000 +the body is not valid JSON`, output)
	require.Contains(t, output, "not a list of events")
	require.NotContains(t, output, "2345-6789")
	require.Len(t, f.listParked("--limit", "2").DeadLetters, 2)
	require.Len(t, f.listParked().DeadLetters, 3, "listing must not delete messages")

	require.Contains(t, f.runCommand(exitSuccess, "parked", "discard"), "2 of 3")
	require.Contains(t, f.runCommand(exitSuccess, "parked", "retry", "--dead-letters"), "1 of 1")
	require.Zero(t, f.listParked().DeadLetterCount)
	input := &sqs.ReceiveMessageInput{QueueUrl: &queueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: 5}
	received, err := client.ReceiveMessage(t.Context(), input)
	require.NoError(t, err)
	require.Len(t, received.Messages, 1)
	require.JSONEq(t, validBody, *received.Messages[0].Body)

	t.Setenv("ORDER_QUEUE_URL", queueURL+"-dead")
	output = f.runCommand(exitFailure, "parked", "list")
	require.Contains(t, output, "incomplete")
	require.Contains(t, output, "RedrivePolicy")
}
