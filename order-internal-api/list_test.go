package main

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestList_PaginatesEqualTimestampsDuringWrites(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var orders []*order.Order
	var expected, actual []int
	for sequence := 250; sequence > 0; sequence-- {
		orders, expected = append(orders, readmodeltest.NewOrder(sequence)), append(expected, sequence)
	}
	f.writeOrders(orders...)
	for cursor := new(""); cursor != nil; {
		page := getJSON[internalapi.OrderPage](f, shopActor, getListPath(shopActor)+"?cursor="+*cursor)
		require.Len(t, page.Orders, min(20, len(expected)-len(actual)))
		actual, cursor = append(actual, f.extractSequences(page)...), page.NextCursor
		f.writeOrders(readmodeltest.NewOrder(1000+len(actual)),
			readmodeltest.NewOrder(2000+len(actual), readmodeltest.WithCreatedAt(readmodeltest.Noon.Add(time.Second))),
			readmodeltest.AppendEvent(orders[len(actual)%len(orders)], order.EventAccepted))
	}
	require.Equal(t, expected, actual)
}

func TestList_AcceptsFilterVariants(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	midnight := readmodeltest.Noon.Add(-12 * time.Hour)
	f.writeOrders(
		readmodeltest.NewOrder(1, readmodeltest.WithCreatedAt(midnight.Add(-time.Millisecond))),
		readmodeltest.AppendEvent(readmodeltest.NewOrder(2, readmodeltest.WithCreatedAt(midnight)),
			order.EventAccepted),
		readmodeltest.AppendEvent(readmodeltest.NewOrder(3), order.EventCancelled),
		readmodeltest.NewOrder(4, readmodeltest.WithCreatedAt(midnight.Add(24*time.Hour-time.Millisecond))),
		readmodeltest.NewOrder(5, readmodeltest.WithCreatedAt(midnight.Add(24*time.Hour))),
	)
	for query, expected := range map[string][]int{
		"status=&from=&to=&limit=&cursor=":   {5, 4, 3, 2, 1},
		"from=0000-01-01&to=9999-12-31":      {5, 4, 3, 2, 1},
		"to=1969-12-31":                      {},
		"from=2027-01-04&to=2027-01-04":      {4, 3, 2},
		"from=20270105":                      {5},
		"from=2027-01-04T12:00:00%2B09:00":   {5, 4, 3},
		"from=2027-01-04T12:00:00+09:00":     {5, 4, 3},
		"from=2027-01-04%2012:00:00+09:00":   {5, 4, 3},
		"from=2027-01-04T03:00:00.0001Z":     {5, 4},
		"to=2027-01-04T14:59:59Z":            {4, 3, 2, 1},
		"to=2027-01-04T02:59:59Z":            {2, 1},
		"to=2027-01-04t03:00:00z":            {3, 2, 1},
		"to=2027-01-04T02:59:59.9999Z":       {2, 1},
		"status=accepted,cancelled":          {3, 2},
		"status=Accepted,%20CANCELLED,":      {3, 2},
		"status=accepted&status=cancelled":   {3, 2},
		"status=placed&to=2027-01-04":        {4, 1},
		"limit=%202&limit=2&status=placed,,": {5, 4},
	} {
		require.Equal(t, expected, f.getSequences(supportActor, getListPath(customerActor)+"?"+query), query)
		require.Equal(t, expected, f.getSequences(shopActor, getListPath(shopActor)+"?"+query), query)
	}
}

func TestList_MatchesOwnerIDExactly(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := []string{
		"김 고객", "a/b", "a%2Fb", "100%", "a+b", "a b", "$gt", `{"$ne":1}`, "kakao:1@example.com", "a/100%", "a,b",
	}
	for i, id := range ids {
		f.writeOrders(readmodeltest.NewOrder(i, readmodeltest.WithOwners(id, "s-1")))
	}
	for i, id := range ids {
		owner := order.Actor{Role: order.RoleCustomer, ID: id}
		require.Equal(t, []int{i}, f.getSequences(owner, getListPath(owner)), id)
	}
}

func FuzzListQuery(fuzzer *testing.F) {
	for _, seed := range []string{
		"status=placed&limit=1", "cursor=AAAA",
		"from=2027-01-04 12:00:00 09:00&to=0000-01-01", "%", "status=\xff",
	} {
		fuzzer.Add(seed)
	}
	f := newFixture(fuzzer)
	f.writeOrders(readmodeltest.NewOrder(1), readmodeltest.NewOrder(2))
	authorization := "Bearer " + f.signToken(shopActor)
	fuzzer.Fuzz(func(t *testing.T, query string) {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, getListPath(shopActor), nil)
		recorder := httptest.NewRecorder()
		request.URL.RawQuery = query
		request.Header.Set("Authorization", authorization)
		f.server.ServeHTTP(recorder, request)
		require.Contains(t, []int{http.StatusOK, http.StatusBadRequest}, recorder.Code)
	})
}

// BenchmarkHistory fetches pages of 20 over HTTP, with 16 connections for each core.
func BenchmarkHistory(b *testing.B) {
	const shopCount = 200
	f := newFixture(b)
	orders := make([]*order.Order, 50*shopCount)
	for i := range orders {
		orders[i] = readmodeltest.NewOrder(i, readmodeltest.WithOwners("c-1", strconv.Itoa(i%shopCount)))
	}
	f.writeOrders(orders...)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	authorization := "Bearer " + f.signToken(readerActor)
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			url := f.url + "/v1/shops/" + strconv.Itoa(i%shopCount) + "/orders"
			request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
			request.Header.Set("Authorization", authorization)
			response, err := client.Do(request)
			if err != nil {
				b.Error(err)
				return
			}
			_, err = io.Copy(io.Discard, response.Body)
			err = errors.Join(err, response.Body.Close())
			if err != nil || response.StatusCode != http.StatusOK {
				b.Error(response.Status, err)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "pages/s")
}
