package e2e

import (
	"net/http"
	"sync"
	"testing"

	"github.com/jumun/jumun/internal/outbox"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func TestReceipt_FollowsMethodReportedByGateway(t *testing.T) {
	f := newSharedFixture(t)
	f.runSubtest("CardDeclaredAsTransfer", func(f fixture) {
		payment := newCardPayment("", 10_000)
		payment.Method = api.PaymentMethodBankTransfer
		o := f.applyTransitionsAndWait(f.placeOrder(withReceipt(testMobileNumber, newBaseCart(payment))),
			"accept", "complete")
		f.requireOutcome(o, api.StatusCompleted, ledgerTotals{charged: 10_000})
	})
	f.runSubtest("TransferDeclaredAsCard", func(f fixture) {
		payment := newCardPayment(sandbox.PrefixTransfer, 10_000)
		o := f.applyTransitionsAndWait(f.placeOrder(withReceipt(testMobileNumber, newBaseCart(payment))),
			"accept", "complete")
		f.requireOutcome(o, api.StatusCompleted, ledgerTotals{charged: 10_000, receipts: []int64{10_000}})
	})
}

func TestReceipt_IsSelfIssuedForCashPartOfLargeSale(t *testing.T) {
	f := newSharedFixture(t)
	o := f.applyTransitionsAndWait(f.placeOrder(newCart(newCardPayment("", 150_000), newCashPayment(50_000))),
		"accept", "complete")
	o = f.requireOutcome(o, api.StatusCompleted, ledgerTotals{charged: 150_000, receipts: []int64{50_000}})
	require.True(t, o.CashReceipt.SelfIssued)
}

func TestReceipt_IsNotPendingWithoutProvider(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{"ORDER_RECEIPTS_URL=", "ORDER_RECEIPTS_KEY="}})
	f.startAllExceptInternalAPI()
	o := f.applyTransitions(f.placeOrder(newBaseCart(newCashPayment(200_000))), "accept", "complete")
	require.Zero(t, f.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE handler = ?", outbox.Receipts))
	require.Nil(t, f.requireOutcome(o, api.StatusCompleted, ledgerTotals{}).CashReceipt)
}

// requireReceiptIssuedAndCancelled completes a cash order that asks for a receipt, refunds a part of it, and checks
// that the provider has exactly one issue and one cancellation.
func (f fixture) requireReceiptIssuedAndCancelled() {
	f.t.Helper()
	o := f.applyTransitions(f.placeOrder(withReceipt(testMobileNumber, newBaseCart(newCashPayment(10_000)))),
		"accept", "complete")
	f.requireOutcome(o, api.StatusCompleted, ledgerTotals{receipts: []int64{10_000}})
	o = f.requireOutcome(f.refundOrder(o, newAmountRefund(3000)), api.StatusCompleted,
		ledgerTotals{receipts: []int64{10_000, -3000}})
	require.Equal(f.t, []api.ReceiptEntry{{Amount: 10_000, Vat: 909}, {Amount: -3000, Vat: -273}},
		o.CashReceipt.Entries)
}

func TestReceipt_IsLookedUpAfterServerError(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	f.startAllExceptInternalAPI()
	f.SetFaults(t, sandbox.Faults{Receipts: sandbox.ErrorReplayed})
	f.requireReceiptIssuedAndCancelled()
}

func TestReceipt_UsesNewKeyAfterServerErrorWithoutEffect(t *testing.T) {
	f := newFixture(t, harness.Options{Settings: []string{fastRepublishSetting}})
	// The first idempotency key of each path always gets a 500, and never reaches the provider.
	var firstKeyByPath sync.Map
	failFirstKey := func(w http.ResponseWriter, r *http.Request, _ []byte, provider http.Handler) {
		if key := r.Header.Get("Idempotency-Key"); key != "" {
			if firstKey, _ := firstKeyByPath.LoadOrStore(r.URL.Path, key); firstKey == key {
				writeTossError(w, http.StatusInternalServerError, "COMMON_ERROR")
				return
			}
		}
		provider.ServeHTTP(w, r)
	}
	f.Set("ORDER_RECEIPTS_URL=" + harness.Intercept(t, f.Sandbox.URL, failFirstKey))
	f.startAllExceptInternalAPI()
	f.requireReceiptIssuedAndCancelled()
}
