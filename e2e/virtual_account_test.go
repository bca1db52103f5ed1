package e2e

import (
	"net/http"
	"sync"
	"testing"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/outbox"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

func TestVirtualAccount_FailsOrderAndIsCancelled(t *testing.T) {
	f := newSharedFixture(t)
	payment := newCardPayment(sandbox.PrefixVirtualAccount, 10_000)
	o := f.requireOutcome(f.placeOrder(withCoupon(3000, newCart(payment))), api.StatusFailed, ledgerTotals{})
	require.Equal(t, "payment_method_unsupported", o.Failure.Reason)
	require.NotEmpty(t, o.Failure.Message)
	require.True(t, hasEvent(o, "order.virtual_account_closed"))
	require.Equal(t, "CANCELED", f.getGatewayStatus(o))
	require.Equal(t, []string{"failed customer"}, f.getNotifications(o))
}

func TestVirtualAccount_IsParkedAfterDeposit(t *testing.T) {
	f := newFixture(t, harness.Options{})
	payment := newCardPayment(sandbox.PrefixVirtualAccount, 10_000)
	var deposit sync.Once
	f.interceptPayments(func(w http.ResponseWriter, r *http.Request, _ []byte, gateway http.Handler) {
		if isCancellation(r) {
			deposit.Do(
				func() { assert.NoError(t, f.Providers.DepositToVirtualAccount(t.Context(), payment.PaymentKey)) },
			)
		}
		gateway.ServeHTTP(w, r)
	})
	f.startAllExceptInternalAPI()
	o := f.placeOrder(newBaseCart(payment))
	f.waitUntilParked(o, outbox.Payments)
	require.Equal(t, "payment_method_unsupported", f.getOrder(o).Failure.Reason)
	require.Equal(t, ledgerTotals{charged: 10_000}, f.getLedgerTotals(o))
	require.Regexp(t, o.Number+".*INVALID_REFUND_ACCOUNT_INFO", f.MustRunOrderctl(t, "parked", "list"))

	f.cancelOnDashboard(o, 10_000)
	f.MustRunOrderctl(t, "parked", "retry", o.Number)
	o = f.requireOutcome(o, api.StatusFailed, ledgerTotals{charged: 10_000, refunded: 10_000})
	require.True(t, hasEvent(o, "order.virtual_account_closed"))
}
