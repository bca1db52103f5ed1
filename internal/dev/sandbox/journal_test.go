package sandbox_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
)

func TestJournal_KeepsAddedSecretsAndTheirIdempotencyKeys(t *testing.T) {
	t.Parallel()
	const addedSecret = "test_sk_reissued"
	config := sandboxtest.Settings(t, findFreeAddress(t))
	server, stop := runSandbox(t, config)
	f := newGatewayFixture(t, server.Server)
	f.confirmPayment("key", "card")
	requireErrorResponse(t, f.withSecret(addedSecret).lookUpPayment("card"), 401, "UNAUTHORIZED_KEY")
	require.Error(t, f.AddPaymentsSecret(t.Context(), ""))
	require.NoError(t, f.AddPaymentsSecret(t.Context(), addedSecret))

	requireOneRefundPerSecret := func(f gatewayFixture) {
		require.EqualValues(t, 9000, f.cancelPayment("key", "card", `"cancelAmount":1000`).BalanceAmount)
		response := f.withSecret(addedSecret).cancelPayment("key", "card", `"cancelAmount":1000`)
		require.EqualValues(t, 8000, response.BalanceAmount)
		f.requireTotals(10000, 2000)
	}
	requireOneRefundPerSecret(f)
	stop()

	config.ListenAddress = findFreeAddress(t)
	server, stop = runSandbox(t, config)
	defer stop()
	requireOneRefundPerSecret(newGatewayFixture(t, server.Server))
	journal, err := os.ReadFile(filepath.Join(config.Dir, "journal"))
	require.NoError(t, err)
	require.NotContains(t, string(journal), "test_sk_")
}

// The sandbox of release 2d678cb wrote testdata/journal-2d678cb.
func TestJournal_ReadsPreviousRelease(t *testing.T) {
	t.Parallel()
	journal, err := os.ReadFile("testdata/journal-2d678cb")
	require.NoError(t, err)
	// Stored responses expire after 15 days, so their timestamps are moved to the present.
	now := time.Now().Format(time.RFC3339)
	journal = regexp.MustCompile(`"at":"[^"]+"`).ReplaceAll(journal, []byte(`"at":"`+now+`"`))
	config := sandboxtest.Settings(t, findFreeAddress(t))
	require.NoError(t, os.WriteFile(filepath.Join(config.Dir, "journal"), journal, 0o600))
	server, stop := runSandbox(t, config)
	defer stop()
	f := newGatewayFixture(t, server.Server)

	require.Equal(t, "DONE", f.confirmPayment("confirm-1", "card_1").Status)
	require.EqualValues(t, 8000, f.cancelPayment("cancel-1", "card_1").BalanceAmount)
	records, err := f.ListPayments(t.Context())
	require.NoError(t, err)
	require.Equal(t, []sandbox.PaymentRecord{
		{PaymentKey: "card_1", OrderID: firstNumber, Status: "PARTIAL_CANCELED", Charged: 9000, Refunded: 1000},
		{PaymentKey: "receipted_1", OrderID: "checkout-2", Status: "DONE", Charged: 5000},
		{PaymentKey: "declined_1", OrderID: thirdNumber, Status: "ABORTED"},
	}, records)

	cancelPath := "/v1/cash-receipts/" + f.issueReceipt("receipt-1").ReceiptKey + "/cancel"
	f.withSecret(string(f.Receipts.Key)).sendRequest(http.MethodPost, cancelPath, "key", "")
	require.Equal(t, []sandbox.Receipt{{Amount: 11000}, {Amount: -11000}}, f.getLedger(firstNumber).Receipts)

	require.NoError(t, f.AddPaymentsSecret(t.Context(), "test_sk_reissued"))
	require.Equal(t, "CANCELED", f.withSecret("test_sk_reissued").cancelPayment("cancel-1", "card_1").Status)
	require.EqualValues(t, 9000, f.getLedger(firstNumber).Refunded)
}
