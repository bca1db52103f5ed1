package harness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/polltest"
)

// WaitUntilProcessed waits until the outbox has no entry, pending or parked, for the orders with numbers. Without
// numbers it waits for all orders.
func (d *Deployment) WaitUntilProcessed(t testing.TB, numbers ...string) {
	t.Helper()
	where := "TRUE"
	if len(numbers) > 0 {
		digits := make([]string, len(numbers))
		for i, number := range numbers {
			digits[i] = fmt.Sprint(ParseNumber(t, number))
		}
		where = "number IN (" + strings.Join(digits, ",") + ")"
	}
	d.WaitUntilOutboxEmpty(t, where)
}

// WaitUntilQueueEmpty waits until the internal queue has no visible and no in-flight message.
func (d *Deployment) WaitUntilQueueEmpty(t testing.TB) {
	t.Helper()
	polltest.WaitUntil(t, "the queue to be empty", func() bool {
		return d.GetQueueAttribute(t, d.QueueURL, "ApproximateNumberOfMessages") == "0" &&
			d.GetQueueAttribute(t, d.QueueURL, "ApproximateNumberOfMessagesNotVisible") == "0"
	})
}

// WaitUntilOutboxEmpty waits until no outbox row on any shard matches the SQL condition where, such as "handler =
// 'readmodel'". After WaitTimeout it fails the test and prints the matching rows.
func (d *Deployment) WaitUntilOutboxEmpty(t testing.TB, where string) {
	t.Helper()
	if polltest.PollUntil(func() bool { return d.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE "+where) == 0 }) {
		return
	}
	var pendingRows strings.Builder
	for _, shard := range d.Shards {
		var rows string
		const query = `SELECT COALESCE(GROUP_CONCAT(CONCAT_WS(' ', number, version, handler, type,
			'attempts', attempts, 'due', COALESCE(due_at, 'never'), last_error, '\n') SEPARATOR ''), '')
			FROM outbox WHERE `
		require.NoError(t, shard.QueryRowContext(t.Context(), query+where).Scan(&rows))
		pendingRows.WriteString(rows)
	}
	t.Fatalf("outbox entries remain after %v:\n%s", polltest.WaitTimeout, &pendingRows)
}
