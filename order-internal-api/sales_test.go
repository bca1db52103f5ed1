package main

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

const salesPath = "/v1/shops/s-1/sales"

func TestGetShopSales_KeepsPastDayAfterCancellationAndErasure(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	seoulMidnight := readmodeltest.Noon.Add(12 * time.Hour)
	withoutReceipt := func(details *order.Details, _ *time.Time) { details.CashReceipt = nil }
	cash := readmodeltest.NewCompletedOrder(1, seoulMidnight.Add(-time.Millisecond), withoutReceipt)
	card := readmodeltest.NewCompletedOrder(2, readmodeltest.Noon, readmodeltest.WithCardPayment("k"))
	readmodeltest.RefundOrder(t, card, 3000, readmodeltest.Noon)
	f.writeOrders(cash, card, readmodeltest.NewOrder(3),
		readmodeltest.NewCompletedOrder(4, readmodeltest.Noon, readmodeltest.WithOwners("c-1", "s-2")))
	const firstDay = `{"date":"2027-01-04","order_count":2,"sales":56000,"refunds":3000,"net":53000,
		"by_method":{"card":25000,"cash_on_delivery":28000},"shop_funded_discounts":0,"platform_funded_discounts":0}`
	const secondDay = `{"date":"2027-01-05","order_count":0,"sales":0,"refunds":28000,"net":-28000,
		"by_method":{"cash_on_delivery":-28000},"shop_funded_discounts":0,"platform_funded_discounts":0}`
	requireDays := func(query, expectedDays string) {
		t.Helper()
		require.JSONEq(t, `{"days":[`+expectedDays+`]}`, string(f.sendGet(shopActor, salesPath+query).body))
	}
	requireDays("?from=2027-01-01&to=2028-01-01", firstDay)

	command := order.CommandContext{Actor: supportActor, At: seoulMidnight}
	policy := order.Policy{CancellationPeriod: time.Hour}
	require.NoError(t, cash.Cancel(command, order.CancelRequest{Reason: order.Other}, policy))
	require.NoError(t, cash.SettleManualRefund(command, 0))
	require.NoError(t, cash.Erase(command, policy))
	f.writeOrders(cash)
	requireDays("?from=2027-01-04&to=2027-01-05", firstDay+","+secondDay)
	requireDays("?from=2027-01-05&to=2027-01-05", secondDay)
	requireDays("?from=9999-12-31&to=9999-12-31", "")
}

func TestGetShopSales_RejectsInvalidPeriod(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for query, expectedDetail := range map[string]string{
		"?to=2027-01-04":                          "from is required",
		"?from=2027-01-04&to=":                    "to is required",
		"?from=2027-02-30&to=2027-03-01":          "a date looks like",
		"?from=2027-01-04&to=2027-01-04T10:00:00": "a date looks like",
		"?from=2027-01-05&to=2027-01-04":          "from must not be after to",
		"?from=2027-01-01&to=2028-01-02":          "at most 366 days",
	} {
		response := f.sendGet(shopActor, salesPath+query)
		require.Equal(t, http.StatusBadRequest, response.status, query)
		require.Contains(t, string(response.body), expectedDetail, query)
	}
}

func TestSalesAndSearch_FailWithoutMarker(t *testing.T) {
	t.Parallel()
	uri := stacktest.CreateMongoDatabase(t)
	f := newFixtureWithModel(t, readmodeltest.Open(t, uri), "ORDER_MONGO_URI="+uri)
	for _, path := range []string{salesPath + "?from=2027-01-04&to=2027-01-04", "/v1/orders?payment_key=k"} {
		require.Contains(t, string(f.sendGet(supportActor, path).body), `"code":"read_model_incomplete"`, path)
	}
}
