package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/ordertest"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

const responseLimitBytes = 4 << 20

// writeLargestOrders stores orders of c-1 and s-1 with sequences 1 to count, and returns their numbers.
func (f *fixture) writeLargestOrders(count int) []string {
	numbers := make([]string, count)
	for i := range numbers {
		o := readmodeltest.NewOrder(i+1, func(details *order.Details, _ *time.Time) {
			*details = ordertest.BuildLargest(i, customerActor.ID, shopActor.ID)
		})
		f.writeOrders(o)
		numbers[i] = o.Number.String()
	}
	return numbers
}

func getBatchPath(numbers ...string) string {
	return "/v1/orders?numbers=" + strings.Join(numbers, ",")
}

func TestList_EndsPageAtByteLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.writeLargestOrders(18)
	f.writeOrders(readmodeltest.NewOrder(19), readmodeltest.NewOrder(0))
	path := getListPath(shopActor) + "?limit=100"

	bodyBytes := len(f.sendGet(shopActor, path).body)
	require.LessOrEqual(t, bodyBytes, responseLimitBytes)
	require.Greater(t, bodyBytes, responseLimitBytes-256<<10)
	first := getJSON[internalapi.OrderPage](f, shopActor, path)
	require.Len(t, first.Orders, 17)
	second := getJSON[internalapi.OrderPage](f, shopActor, path+"&cursor="+*first.NextCursor)
	require.Equal(t, []int{2, 1, 0}, f.extractSequences(second))
	require.Nil(t, second.NextCursor)
}

func TestBatchRead_RejectsResponsePastByteLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	numbers := f.writeLargestOrders(17)
	f.writeOrders(readmodeltest.NewOrder(100, readmodeltest.WithOwners("c-2", "s-2")))
	smallNumber := readmodeltest.NewNumber(100).String()

	response := f.sendGet(customerActor, getBatchPath(numbers...))
	require.Equal(t, http.StatusUnprocessableEntity, response.status)
	require.Contains(t, string(response.body), `"code":"response_too_large"`)
	require.Equal(t, []int{2, 100, 1}, f.getSequences(readerActor, getBatchPath(numbers[1], smallNumber, numbers[0])))
	otherCustomer := order.Actor{Role: order.RoleCustomer, ID: "c-2"}
	require.Equal(t, []int{100}, f.getSequences(otherCustomer, getBatchPath(append(numbers, smallNumber)...)),
		"orders that the caller may not see do not count")

	apis := client.New(client.Config{InternalAPIURL: config.URL(f.url), Tokens: f.cfg.Tokens})
	defer apis.Close()
	orders, err := apis.As(customerActor.Role, customerActor.ID).ReadBatch(t.Context(), numbers)
	require.NoError(t, err)
	require.Len(t, orders, len(numbers))
}

// blockedWriter is the connection of a client that reads nothing until unblock is closed.
type blockedWriter struct {
	*httptest.ResponseRecorder
	statuses chan<- int
	unblock  <-chan struct{}
}

func (w blockedWriter) Write(body []byte) (int, error) {
	w.statuses <- w.Code
	<-w.unblock
	return len(body), nil
}

func TestList_BoundsResponsesOfSlowReaders(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.writeLargestOrders(17)
	statuses, unblock := make(chan int), make(chan struct{})
	var readers sync.WaitGroup
	unblockReaders := sync.OnceFunc(func() { close(unblock) })
	defer unblockReaders()
	for _, expectedStatus := range []int{200, 200, 503} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, getListPath(shopActor), nil)
		request.Header.Set("Authorization", "Bearer "+f.signToken(shopActor))
		readers.Go(func() { f.server.ServeHTTP(blockedWriter{httptest.NewRecorder(), statuses, unblock}, request) })
		require.Equal(t, expectedStatus, <-statuses)
	}

	f.writeOrders(readmodeltest.NewOrder(100))
	require.Equal(t, []int{100}, f.getSequences(shopActor, getListPath(shopActor)+"?limit=1"), "a small response")
	require.Equal(t, http.StatusOK, f.sendGet(readerActor, getListPath(shopActor)).status, "another caller")
	unblockReaders()
	readers.Wait()
	require.Equal(t, http.StatusOK, f.sendGet(shopActor, getListPath(shopActor)).status)
}
