package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/order"
)

func TestPrivacy_KeepsPersonalDataOutOfEventsAndLogs(t *testing.T) {
	f := newSharedFixture(t)
	const identity, typedIdentity = "9410123487650042", "9410-1234-8765-0042"
	details := withReceipt("", newCart(newTransferPayment("", 10_000), newPointsPayment(2000)))
	details.CashReceipt.Identity = api.Identity{Kind: api.IdentityKindCard, Number: typedIdentity}
	details.Customer.Phone = "010-7391-8264"
	details.Fulfillment.Address, details.Fulfillment.Note = "은행나무길 77", "현관 비밀번호 4821"
	personalData := []string{"7391-8264", "73918264", "은행나무길", "현관 비밀번호", "입원했습니다", identity, typedIdentity}

	rejected := newPlaceRequest(details)
	rejected.body = strings.Replace(rejected.body, typedIdentity, typedIdentity+"x", 1)
	require.NotContains(t, f.requireStatus(http.StatusUnprocessableEntity, rejected).body, typedIdentity)

	o := f.waitUntilProcessed(f.applyTransitions(f.waitUntilProcessed(f.placeOrder(details)), "accept", "complete"))
	cancel := newTransitionRequest(supportActor, o, "cancel")
	cancel.body = `{"reason":"other","note":"고객이 입원했습니다"}`
	f.requireStatus(http.StatusOK, cancel)
	o = f.requireOutcome(o, api.StatusCancelled,
		ledgerTotals{charged: 10_000, refunded: 10_000, receipts: []int64{10_000, -10_000}})
	_, err := f.As(order.RoleCustomer, o.Customer.ID).ReadDocument(t.Context(), o.Number, o.Version)
	require.NoError(t, err)
	require.Equal(t, "************0042", o.CashReceipt.Identity.Number)

	stored := string(f.getDocument(o)) + encodeJSON(o)
	for _, table := range orderTables {
		stored += f.dumpRows(table, o)
	}
	require.Contains(t, f.dumpRows("order_deliveries", o), "은행나무길")
	require.NotContains(t, stored, identity)
	require.NotContains(t, stored, typedIdentity)

	logs := f.ReadLogs(t)
	history := f.dumpRows("order_events", o)
	history += f.requireStatus(http.StatusOK, newGetRequest(readerActor, o, "/events")).body
	require.Regexp(t, `"request_id":"\w+".*"order":"`+o.Number+`"`, logs)
	for _, text := range personalData {
		require.NotContains(t, history, text)
	}
	dsn, err := mysql.ParseDSN(f.DSNs[0])
	require.NoError(t, err)
	secrets := []string{dsn.Passwd, details.Payments[0].PaymentKey, o.Customer.ID, "Bearer "}
	for _, name := range []string{
		"JWT_SECRET", "IDENTITY_KEY", "PAYMENTS_KEY", "BENEFITS_KEY", "RECEIPTS_KEY", "NOTIFICATIONS_KEY",
	} {
		secrets = append(secrets, f.GetSetting("ORDER_"+name))
	}
	for _, text := range append(personalData, secrets...) {
		require.False(t, strings.Contains(logs, text), "a log contains %q", text)
	}
}
