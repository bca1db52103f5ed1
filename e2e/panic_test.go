package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
)

func TestPanic_FailsOnlyItsRequestOrEntry(t *testing.T) {
	f := newFixture(t, harness.Options{
		Shards: 1, AllowsRecoveredPanics: true, Settings: []string{fastRepublishSetting},
	})
	f.startProcesses(f.API, f.Sandbox)
	corruptOrder := f.refundOrder(f.applyTransitions(f.placeOrder(newCashCart()), "accept"), newLineRefund(0))
	validOrders := f.placeOrders(30, newCashCart)
	number := harness.ParseNumber(t, corruptOrder.Number)
	setRefundedLine := func(index int) {
		f.Exec(t, "UPDATE order_events SET data = JSON_SET(data, '$.refund.lines[0].index', ?) "+
			"WHERE number = ? AND type = 'order.refunded'", index, number)
	}
	setRefundedLine(99) // The refund rule and the notifier both use it as an index.

	f.requireProblem(http.StatusInternalServerError, "internal_error",
		newRefundRequest(supportActor, corruptOrder, newLineRefund(1)))
	require.Contains(t, f.API.ReadLog(t), "internal/order/refund.go")

	f.startProcesses(f.Processor)
	for _, o := range validOrders {
		require.Equal(t, []string{"placed shop"}, f.getNotifications(f.waitUntilProcessed(o)))
	}
	f.WaitUntilOutboxEmpty(t,
		"NOT (handler = 'notifications' AND type = 'order.refunded' AND last_error LIKE 'panic%')")
	require.Equal(t, 1, f.CountRows(t, "SELECT COUNT(*) FROM outbox"))
	require.Contains(t, f.Processor.ReadLog(t), "notification/message.go")
	require.Positive(t, f.sumMetric("jumun_panics_total", f.Processor))

	setRefundedLine(0)
	f.requireOutcome(f.applyTransitions(corruptOrder, "cancel"), api.StatusCancelled, ledgerTotals{})
}
