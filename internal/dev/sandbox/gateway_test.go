package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
)

func TestGateway_TransferHasNoAttachedReceipt(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	require.Equal(t, "계좌이체", f.confirmPayment("key", sandbox.PrefixTransfer).Method)
	f.requireTotals(10000, 0)
	require.Empty(t, f.getLedger(gatewayOrderID).Receipts)
}

func TestGateway_LimitsPaymentKeyLength(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	requireErrorResponse(t, f.confirmPayment("a", strings.Repeat("k", 201)), 400, "INVALID_REQUEST")
	require.Equal(t, "DONE", f.confirmPayment("b", strings.Repeat("k", 200)).Status)
}

func TestGateway_VirtualAccountBeforeDeposit(t *testing.T) {
	t.Parallel()
	f, paymentKey := newGatewayFixture(t, sandboxtest.Start(t)), sandbox.PrefixVirtualAccount
	expected := gatewayResponse{
		HTTPStatus: 200, Status: "WAITING_FOR_DEPOSIT", Method: "가상계좌", BalanceAmount: 10000,
		IsPartialCancelable: new(true), Cancels: []gatewayResponse{},
	}
	require.Equal(t, expected, f.confirmPayment("a", paymentKey))
	requireErrorResponse(t, f.confirmPayment("b", paymentKey), 400, "ALREADY_PROCESSED_PAYMENT")
	requireErrorResponse(t, f.confirmPayment("c", "card"), 400, "DUPLICATED_ORDER_ID")
	requireErrorResponse(t, f.cancelPayment("a", paymentKey, `"cancelAmount":1000`),
		403, "NOT_ALLOWED_PARTIAL_REFUND_WAITING_DEPOSIT")
	require.Equal(t, "CANCELED", f.cancelPayment("b", paymentKey).Status)
	require.ErrorContains(t, f.DepositToVirtualAccount(t.Context(), paymentKey), "not_waiting_for_deposit")
	f.requireTotals(0, 0)
}

func TestGateway_VirtualAccountAfterDeposit(t *testing.T) {
	t.Parallel()
	f, paymentKey := newGatewayFixture(t, sandboxtest.Start(t)), sandbox.PrefixVirtualAccount
	f.confirmPayment("key", paymentKey)
	require.NoError(t, f.DepositToVirtualAccount(t.Context(), paymentKey))
	require.Error(t, f.DepositToVirtualAccount(t.Context(), paymentKey))
	require.Equal(t, "DONE", f.lookUpPayment(paymentKey).Status)
	requireErrorResponse(t, f.cancelPayment("a", paymentKey), 400, "INVALID_REFUND_ACCOUNT_INFO")
	f.requireTotals(10000, 0)

	refundAccount := `"refundReceiveAccount":{"bank":"20","accountNumber":"1234","holderName":"김"}`
	require.Equal(t, "CANCELED", f.cancelPayment("b", paymentKey, refundAccount).Status)
	f.requireTotals(10000, 10000)
}

func TestGateway_FailsAfterApplyingWrite(t *testing.T) {
	t.Parallel()
	replayedError := gatewayResponse{HTTPStatus: 500, Code: "COMMON_ERROR"}
	alreadyProcessed := gatewayResponse{HTTPStatus: 400, Code: "ALREADY_PROCESSED_PAYMENT"}
	for name, testCase := range map[string]struct {
		paymentKey       string
		mode             sandbox.Mode
		expectedRetry    gatewayResponse
		expectedRefunded int64
	}{
		"ReplayedByPrefix": {sandbox.PrefixErrorReplayed, sandbox.OK, replayedError, 1000},
		"ReplayedByMode":   {"card", sandbox.ErrorReplayed, replayedError, 1000},
		"OnceByPrefix":     {sandbox.PrefixErrorOnce, sandbox.OK, alreadyProcessed, 2000},
		"OnceByMode":       {"card", sandbox.ErrorOnce, alreadyProcessed, 2000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newGatewayFixture(t, sandboxtest.Start(t))
			require.NoError(t, f.SetFaults(t.Context(), sandbox.Faults{Payments: testCase.mode}))
			requireErrorResponse(t, f.confirmPayment("key", testCase.paymentKey), 500, "COMMON_ERROR")
			require.Equal(t, "DONE", f.lookUpPayment(testCase.paymentKey).Status)
			for range 2 {
				response := f.cancelPayment("key", testCase.paymentKey, `"cancelAmount":1000`)
				requireErrorResponse(t, response, 500, "FAILED_REFUND_PROCESS")
			}
			require.NoError(t, f.SetFaults(t.Context(), sandbox.NewHealthyFaults()))
			require.Equal(t, testCase.expectedRetry, f.confirmPayment("key", testCase.paymentKey))
			f.requireTotals(10000, testCase.expectedRefunded)
		})
	}
}

func TestGateway_ReplaysReceiptErrors(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	f = f.withSecret(string(f.Receipts.Key))
	cancelPath := "/v1/cash-receipts/" + f.issueReceipt("a").ReceiptKey + "/cancel"
	for _, mode := range []sandbox.Mode{sandbox.ErrorReplayed, sandbox.OK} {
		require.NoError(t, f.SetFaults(t.Context(), sandbox.Faults{Receipts: mode}))
		requireErrorResponse(t, f.issueReceipt("b"), 500, "COMMON_ERROR")
		requireErrorResponse(t, f.sendRequest(http.MethodPost, cancelPath, "c", `{"amount":1}`), 500, "COMMON_ERROR")
		listPath := "/v1/cash-receipts?requestDate=" + time.Now().Format(time.DateOnly)
		require.Equal(t, 200, f.sendRequest(http.MethodGet, listPath, "", "").HTTPStatus)
	}
	expected := []sandbox.Receipt{{Amount: 10000}, {Amount: 10000}, {Amount: -1}}
	require.Equal(t, expected, f.getLedger(gatewayOrderID).Receipts)
}

func TestFaults_RejectsUnsupportedModes(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t)
	for _, faults := range []sandbox.Faults{
		{Receipts: sandbox.ErrorOnce}, {Benefits: sandbox.ErrorReplayed}, {Delivery: sandbox.ErrorOnce},
	} {
		require.ErrorContains(t, server.SetFaults(t.Context(), faults), "400")
	}
}

func TestGateway_FailedRefundNeedsNewKey(t *testing.T) {
	t.Parallel()
	f, paymentKey := newGatewayFixture(t, sandboxtest.Start(t)), sandbox.PrefixRefundFails
	f.confirmPayment("key", paymentKey)
	for range 2 {
		requireErrorResponse(t, f.cancelPayment("a", paymentKey), 500, "FAILED_PARTIAL_REFUND")
	}
	f.requireTotals(10000, 0)
	require.Equal(t, "CANCELED", f.cancelPayment("b", paymentKey).Status)
	f.requireTotals(10000, 10000)
}

func TestGateway_ChecksRefundableAmountAfterDashboardCancellation(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	require.ErrorContains(t, f.CancelOnDashboard(t.Context(), "card", 3000), "NOT_FOUND_PAYMENT")
	f.confirmPayment("key", "card")
	require.NoError(t, f.CancelOnDashboard(t.Context(), "card", 3000))
	require.ErrorContains(t, f.CancelOnDashboard(t.Context(), "card", 7001), "NOT_CANCELABLE_AMOUNT")
	require.ErrorContains(t, f.CancelOnDashboard(t.Context(), "card", 0), "above zero")
	for _, member := range []string{`"refundableAmount":10000`, `"refundableAmount":0`} {
		requireErrorResponse(t, f.cancelPayment(member, "card", member), 400, "NOT_MATCHES_REFUNDABLE_AMOUNT")
	}
	response := f.cancelPayment("key", "card", `"cancelAmount":1000`, `"refundableAmount":7000`)
	require.EqualValues(t, 6000, response.BalanceAmount)
	f.requireTotals(10000, 4000)
}

func TestClient_ListPaymentsReadsEveryPage(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	var expected []sandbox.PaymentRecord
	for i := range 1001 {
		paymentKey, orderID := fmt.Sprintf("\"키\"/%d", i), fmt.Sprintf("order-%d", i)
		body := fmt.Sprintf(`{"paymentKey":%q,"orderId":%q,"amount":100}`, paymentKey, orderID)
		f.sendRequest(http.MethodPost, "/v1/payments/confirm", "", body)
		expected = append(expected, sandbox.PaymentRecord{
			PaymentKey: paymentKey, OrderID: orderID, Status: "DONE", Charged: 100,
		})
	}
	records, err := f.ListPayments(t.Context())
	require.NoError(t, err)
	require.Equal(t, expected, records)
}

func TestClient_GetLedgersPrefersExactGatewayOrderID(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	const numericID = "20270104000000001" // Also parses as an order number.
	f.sendRequest(http.MethodPost, "/v1/payments/confirm", "",
		`{"paymentKey":"card","orderId":"`+numericID+`","amount":100}`)
	ledgers, err := f.GetLedgers(t.Context(), []string{numericID, "20270104-000000001", "unknown-id"})
	require.NoError(t, err)
	require.Equal(t, []int64{100, 0, 0}, []int64{ledgers[0].Charged, ledgers[1].Charged, ledgers[2].Charged})
}

func TestGateway_RejectsUnsupportedPartialCancellation(t *testing.T) {
	t.Parallel()
	f := newGatewayFixture(t, sandboxtest.Start(t))
	const paymentKey = sandbox.PrefixNoPartial + "1"
	require.Equal(t, new(false), f.confirmPayment("key", paymentKey).IsPartialCancelable)
	response := f.cancelPayment("partial", paymentKey, `"cancelAmount":9999`)
	requireErrorResponse(t, response, http.StatusForbidden, "NOT_ALLOWED_PARTIAL_REFUND")
	f.requireTotals(10_000, 0)
	f.cancelPayment("whole", paymentKey, `"cancelAmount":10000`)
	f.requireTotals(10_000, 10_000)
}
