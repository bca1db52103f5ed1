package upgrade

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/order"
)

// salesTotals are the sums of a shop's sales over all days.
type salesTotals struct {
	orderCount int
	net        int64
}

// checkSales compares each shop's sales with the balances in the documents of its completed orders.
func (d *upgradedDeployment) checkSales(t *testing.T) {
	numbers := lo.Map(d.fixture.Orders, func(entry fixtureOrder, _ int) string { return entry.Number })
	batch := getJSON(t, d.InternalAPI.URL+"/v1/orders?numbers="+strings.Join(numbers, ","), d.supportAuthorization)
	isCompletion := func(event api.Event) bool { return event.Type == string(order.EventCompleted) }
	expectedByShop := map[string]salesTotals{}
	for _, o := range decodeJSON[internalapi.Batch](t, batch).Orders {
		if slices.ContainsFunc(o.Timeline, isCompletion) {
			totals := expectedByShop[o.Shop.ID]
			expectedByShop[o.Shop.ID] = salesTotals{totals.orderCount + 1, totals.net + o.Total - o.Refunded}
		}
	}
	require.NotEmpty(t, expectedByShop)

	businessTime := d.fixture.BusinessTime
	query := "?from=" + businessTime.AddDate(0, -2, 0).Format(time.DateOnly) +
		"&to=" + businessTime.AddDate(0, 0, 2).Format(time.DateOnly)
	for shopID, expected := range expectedByShop {
		body := getJSON(t, d.InternalAPI.URL+"/v1/shops/"+shopID+"/sales"+query, d.supportAuthorization)
		var actual salesTotals
		for _, day := range decodeJSON[internalapi.Sales](t, body).Days {
			actual = salesTotals{actual.orderCount + day.OrderCount, actual.net + day.Net}
		}
		assert.Equal(t, expected, actual, "the sales of %s: %s", shopID, body)
	}
}

// checkPaymentKeySearch searches for every order of the release that has a document and a payment key.
func (d *upgradedDeployment) checkPaymentKeySearch(t *testing.T) {
	documents := d.fixture.readFile(t, "mongodb.jsonl")
	var searchCount int
	for _, entry := range d.fixture.Orders {
		if entry.PaymentKey == "" || !strings.Contains(documents, entry.Number) {
			continue
		}
		searchCount++
		body := getJSON(t, d.InternalAPI.URL+"/v1/orders?payment_key="+entry.PaymentKey, d.supportAuthorization)
		assert.Contains(t, string(body), `"number":"`+entry.Number+`"`, entry.Name)
	}
	require.Positive(t, searchCount)
}
