package sandbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
)

func TestGateway_RecordsTaxFreeAmountOfCancellations(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	require.Nil(t, f.confirmPayment("key", "card").TaxFreeAmount)
	for _, member := range []string{`"taxFreeAmount":-1`, `"taxFreeAmount":3001`, `"taxFreeAmount":"1"`} {
		response := f.cancelPayment(member, "card", `"cancelAmount":3000`, member)
		requireErrorResponse(t, response, http.StatusBadRequest, "INVALID_REQUEST")
	}
	f.cancelPayment("partial", "card", `"cancelAmount":3000`, `"taxFreeAmount":3000`)
	payment := f.cancelPayment("balance", "card", `"taxFreeAmount":500`)
	expected := []gatewayResponse{{TaxFreeAmount: new(int64(3000))}, {TaxFreeAmount: new(int64(500))}}
	require.Equal(t, expected, payment.Cancels)
	f.requireTotals(10_000, 10_000)
	require.EqualValues(t, 3500, f.getLedger(gatewayOrderID).RefundedTaxFree)
}

func TestReceipts_LimitsCancellationToTaxableAndTaxFreeBalances(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	for _, member := range []string{`"taxFreeAmount":-1`, `"taxFreeAmount":10001`} {
		requireErrorResponse(t, f.issueReceipt(member, member), http.StatusBadRequest, "INVALID_REQUEST")
	}
	issued := f.issueReceipt("key", `"taxFreeAmount":4000`)
	require.Equal(t, new(int64(4000)), issued.TaxFreeAmount)
	for _, body := range []string{
		`{"amount":6001}`, `{"amount":5000,"taxFreeAmount":4001}`, `{"amount":100,"taxFreeAmount":101}`,
		`{"amount":100,"taxFreeAmount":-1}`,
	} {
		requireErrorResponse(t, f.cancelReceipt(issued.ReceiptKey, body), http.StatusBadRequest, "INVALID_REQUEST")
	}
	cancellation := f.cancelReceipt(issued.ReceiptKey, `{"amount":7000,"taxFreeAmount":1000}`)
	require.Equal(t, new(int64(1000)), cancellation.TaxFreeAmount)
	f.cancelReceipt(issued.ReceiptKey, "")
	expected := []sandbox.Receipt{
		{Amount: 10_000, TaxFree: 4000}, {Amount: -7000, TaxFree: -1000}, {Amount: -3000, TaxFree: -3000},
	}
	require.Equal(t, expected, f.getLedger(gatewayOrderID).Receipts)
}
