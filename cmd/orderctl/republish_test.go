package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
)

// listOutboxEntries returns each outbox entry as "NUMBER:VERSION HANDLER".
func (f fixture) listOutboxEntries() (rows []string) {
	for _, row := range f.ListOutboxRecords() {
		rows = append(rows, fmt.Sprintf("%s %s", row.GetID(), row.Handler))
	}
	return rows
}

func TestRepublish_InsertsOutboxEntries(t *testing.T) {
	f := newFixture(t, "ORDER_TOPIC_ARN=arn:aws:sns:ap-northeast-2:000000000000:unused")
	orders := f.Place(2*orderstore.PageSize + 100)
	number := orders[0].Number
	acceptTime := f.Clock.Now().Add(20 * 24 * time.Hour).Truncate(time.Minute).Add(30 * time.Second)
	accepted, err := f.Accept(number, acceptTime)
	require.NoError(t, err)
	f.CompleteEntries(accepted)
	numberText, unknownNumber := number.String(), "20200101-000000001"

	output := f.runCommand(exitFailure, "republish", unknownNumber, numberText, " "+numberText)
	require.Contains(t, output, "3 events of 1 order.")
	require.Contains(t, output, "1 order could not")
	require.ElementsMatch(t, []string{numberText + ":1 topic", numberText + ":2 topic", numberText + ":2 readmodel"},
		f.listOutboxEntries())

	f.CompleteEntries()
	f.runCommand(exitSuccess, "republish", numberText, "--handlers", "Notification, payments")
	require.ElementsMatch(t, []string{numberText + ":1 notifications", numberText + ":2 notifications"},
		f.listOutboxEntries(), "no provider has work")

	f.CompleteEntries()
	minute := acceptTime.In(f.Clock.Zone).Format("2006-01-02 15:04")
	f.runCommand(exitSuccess, "republish", "--from", minute, "--to", minute)
	require.ElementsMatch(t, []string{numberText + ":2 topic", numberText + ":2 readmodel"}, f.listOutboxEntries(),
		"the order is older than the period")

	f.CompleteEntries()
	for range 2 {
		output = f.runCommand(exitSuccess, "republish", "--from", "2020-01-01",
			"--to", acceptTime.Add(-time.Second).Format(time.RFC3339), "--handlers", "topic")
		require.Contains(t, output, fmt.Sprintf("%[1]d events of %[1]d orders", len(orders)))
		require.Len(t, f.listOutboxEntries(), len(orders))
	}

	f.CompleteEntries()
	t.Setenv("ORDER_TOPIC_ARN", "")
	for expectedMessage, args := range map[string][]string{
		"give either":          {},
		"either order numbers": {numberText, "--from", "2027-01-04"},
		"period with --from":   {"--to", "2027-01-04"},
		"is after --to":        {"--from", "2027-01-05", "--to", "2027-01-04"},
		"is not a time":        {"--from", "2027-02-30"},
		"an order number":      {"12345"},
		"unknown handler":      {numberText, "--handlers", "mail"},
		"ORDER_TOPIC_ARN":      {numberText, "--handlers", "topic"},
	} {
		require.Contains(t, f.runCommand(exitUsage, append([]string{"republish"}, args...)...), expectedMessage)
	}
	require.Empty(t, f.listOutboxEntries())

	f.Exec(orders[1].Number, "UPDATE orders SET status = 'ready' WHERE number = ?")
	output = f.runCommand(exitFailure, "republish", "--from", "2020-01-01", "--handlers", string(outbox.ReadModel))
	require.Contains(t, output, "1 order could not")
	require.Len(t, f.listOutboxEntries(), len(orders)-1)
}
