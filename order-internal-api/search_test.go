package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func withExternalID(id string) readmodeltest.OrderOption {
	return func(details *order.Details, _ *time.Time) { details.ExternalID = id }
}

func TestGetOrders_SearchesExactValue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const externalID = "$주문 A,1+"
	f.writeOrders(readmodeltest.NewOrder(1, withExternalID(externalID)),
		readmodeltest.NewOrder(2, withExternalID(externalID), readmodeltest.WithCardPayment("Key-1")),
		readmodeltest.NewOrder(3, withExternalID(externalID+"2")))
	for query, expected := range map[string][]int{
		"external_id=" + url.QueryEscape(externalID): {2, 1},
		"external_id=Key-1":                          {},
		"external_id=%FF%00":                         {},
		"payment_key=Key-1&external_id=":             {2},
		"payment_key=key-1":                          {},
	} {
		require.Equal(t, expected, f.getSequences(supportActor, "/v1/orders?"+query), query)
	}
	for query, expectedDetail := range map[string]string{
		"external_id=":                           "exactly one",
		"external_id=a&payment_key=b":            "exactly one",
		"external_id=" + strings.Repeat("a", 65): "at most 64 characters",
	} {
		response := f.sendGet(supportActor, "/v1/orders?"+query)
		require.Equal(t, http.StatusBadRequest, response.status, query)
		require.Contains(t, string(response.body), expectedDetail, query)
	}
}

func TestGetOrders_RejectsTooManyMatches(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var orders []*order.Order
	for i := range readmodel.MaxSearchMatches + 1 {
		orders = append(orders, readmodeltest.NewOrder(i, withExternalID("a")))
	}
	f.writeOrders(orders[1:]...)
	require.Len(t, f.getSequences(readerActor, "/v1/orders?external_id=a"), readmodel.MaxSearchMatches)
	f.writeOrders(orders[0])
	response := f.sendGet(readerActor, "/v1/orders?external_id=a")
	require.Equal(t, http.StatusUnprocessableEntity, response.status)
	require.Contains(t, string(response.body), "more than 100 orders match")
}
