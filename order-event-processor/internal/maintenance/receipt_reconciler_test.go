package maintenance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/order-event-processor/internal/cashreceipt"
)

// createOrderWithReceipt stores a completed order whose cash receipt was issued with receiptKey.
func createOrderWithReceipt(t *testing.T, f *audittest.Fixture, receiptKey string) *order.Order {
	t.Helper()
	number := f.Place(1)[0].Number
	_, err := f.Accept(number, f.Clock.Now())
	require.NoError(t, err)
	o, err := f.Orders.Update(t.Context(), number, func(o *order.Order, now time.Time) error {
		if err := o.Complete(order.CommandContext{Actor: readmodeltest.Support, At: now}, f.Policy); err != nil {
			return err
		}
		request, err := o.AcquireLease(order.ProviderReceipts, f.Policy, order.LeaseOptions{Now: now})
		o.RecordResult(request, order.ProviderResult{ReceiptKey: receiptKey}, now)
		return err
	})
	require.NoError(t, err)
	require.Len(t, o.Receipt.Entries, 1)
	return o
}

func TestReceiptReconciler_RecordsEachFailedReceiptOnce(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	failedOrder, issuedOrder := createOrderWithReceipt(t, f, "failed"), createOrderWithReceipt(t, f, "issued")
	// The provider returns the same list for every date. Its first two receipts belong to other systems.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"hasNext":false,"data":[
			{"receiptKey":"a","orderId":"not-a-number","amount":1,"issueStatus":"FAILED"},
			{"receiptKey":"b","orderId":"%s","amount":1,"issueStatus":"FAILED"},
			{"receiptKey":"failed","orderId":"%s","amount":28000,"issueStatus":"FAILED"},
			{"receiptKey":"issued","orderId":"%s","amount":28000,"issueStatus":"COMPLETED"}]}`,
			failedOrder.Number+1_000_000, failedOrder.Number, issuedOrder.Number)
	}))
	defer server.Close()
	receipts := toss.NewReceipts(config.Provider{URL: config.URL(server.URL), Key: "test_sk"}, time.Minute)
	issuer := cashreceipt.Issuer{Receipts: receipts}

	reconciler := NewReceiptReconciler(ReceiptReconcilerConfig{Store: f.Orders, Provider: issuer})
	require.NoError(t, reconciler.runOnce(t.Context()))

	o, err := f.Orders.Get(t.Context(), failedOrder.Number)
	require.NoError(t, err)
	require.Equal(t, failedOrder.Version+1, o.Version)
	require.True(t, o.HasEvent(order.EventReceiptFailed))
	o, err = f.Orders.Get(t.Context(), issuedOrder.Number)
	require.NoError(t, err)
	require.Equal(t, issuedOrder.Version, o.Version)
}
