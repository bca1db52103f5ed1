package main

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestOpenAPI_DescribesEveryRoute(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec, err := openapi3.NewLoader().LoadFromData(f.sendGet(order.Actor{}, "/openapi.json").body)
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	var specRoutes, registeredRoutes []string
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			specRoutes = append(specRoutes, method+regexp.MustCompile(`\{(\w+)}`).ReplaceAllString(path, ":$1"))
		}
	}
	for _, route := range f.server.Routes() {
		if strings.HasPrefix(route.Path, "/v1/") && route.Method != http.MethodHead { // Every GET implies HEAD.
			registeredRoutes = append(registeredRoutes, route.Method+route.Path)
		}
	}
	require.ElementsMatch(t, specRoutes, registeredRoutes)
	require.Equal(t, http.StatusOK, f.sendGet(order.Actor{}, "/docs").status)
}

func TestReads_EnforceVisibility(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	newPendingOrder := func(sequence int) *order.Order {
		return readmodeltest.NewOrder(sequence, readmodeltest.WithCardPayment("k"))
	}
	f.writeOrders(readmodeltest.NewOrder(1), newPendingOrder(2),
		readmodeltest.AppendEvent(newPendingOrder(3), order.EventCancelled),
		readmodeltest.AppendEvent(newPendingOrder(4), order.EventPlaced, order.EventCancelled),
		readmodeltest.NewOrder(5, readmodeltest.WithOwners("s-1", "c-1")))
	batch := "/v1/orders?numbers="
	for sequence := 1; sequence <= 6; sequence++ {
		batch += readmodeltest.NewNumber(sequence).String() + ","
	}

	for actor, visible := range map[order.Actor][]int{
		supportActor: {1, 2, 3, 4, 5}, readerActor: {1, 2, 3, 4, 5},
		customerActor: {1, 2, 3, 4}, shopActor: {1, 4}, {Role: order.RoleCustomer, ID: "C-1"}: {},
	} {
		require.Equal(t, visible, f.getSequences(actor, batch), actor)
		for sequence := 1; sequence <= 6; sequence++ {
			expected := http.StatusNotFound
			if slices.Contains(visible, sequence) {
				expected = http.StatusOK
			}
			for _, path := range []string{getOrderPath(sequence), getOrderPath(sequence) + "/tracking"} {
				require.Equal(t, expected, f.sendGet(actor, path).status, "%v %s", actor, path)
			}
		}
	}

	require.Equal(t, []int{4, 3, 2, 1}, f.getSequences(customerActor, getListPath(customerActor)))
	require.Equal(t, []int{4, 3, 2, 1}, f.getSequences(readerActor, getListPath(shopActor)))
	require.Equal(t, []int{4, 1}, f.getSequences(shopActor, getListPath(shopActor)))
	require.Equal(t, []int{4}, f.getSequences(shopActor, getListPath(shopActor)+"?status=pending,cancelled"))
	for _, actor := range []order.Actor{customerActor, shopActor} {
		for _, path := range []string{"/v1/customers/s-1/orders", "/v1/shops/c-1/orders"} {
			require.Equal(t, http.StatusNotFound, f.sendGet(actor, path).status)
		}
	}
	for _, path := range []string{
		getOrderPath(1), getOrderPath(1) + "/tracking", batch, getListPath(customerActor), getListPath(shopActor),
	} {
		require.Equal(t, http.StatusUnauthorized, f.sendGet(order.Actor{}, path).status)
		require.Equal(t, http.StatusForbidden, f.sendGet(order.Actor{Role: order.RoleCheckout, ID: "c-1"}, path).status)
		require.Equal(t, http.StatusForbidden, f.sendGet(order.Actor{Role: order.RoleDelivery, ID: "c-1"}, path).status)
	}
}

func TestGetOrders_DeduplicatesAndLimitsNumbers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var numbers []string
	var orders []*order.Order
	for i := range 101 {
		numbers = append(numbers, readmodeltest.NewNumber(i).String())
		orders = append(orders, readmodeltest.NewOrder(i))
	}
	f.writeOrders(orders...)
	require.Equal(t, []int{7, 2, 3, 9}, f.getSequences(readerActor,
		"/v1/orders?numbers=20270104-000000007,%2020270104000000002+20270104-000000003,,20270104-000000007"+
			"&numbers=20270104-000000009"))
	require.Len(t, f.getSequences(readerActor, getBatchPath(numbers[:100]...)+","+numbers[0]), 100)
	require.Equal(t, http.StatusBadRequest, f.sendGet(readerActor, getBatchPath(numbers...)).status)
}

func TestGetOrder_WaitsForMinVersion(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	o := readmodeltest.NewOrder(1)
	time.AfterFunc(50*time.Millisecond, func() {
		assert.Nil(t, f.model.Write(t.Context(), []*order.Order{o}))
		assert.Nil(t, f.model.Write(t.Context(), []*order.Order{readmodeltest.AppendEvent(o, order.EventAccepted)}))
	})
	response := f.sendGet(customerActor, getOrderPath(1)+"?min_version=2")
	require.Equal(t, http.StatusOK, response.status)
	require.Equal(t, `"2"`, response.header.Get("ETag"))
	require.Equal(t, api.StatusAccepted, getJSON[api.Order](f, customerActor, getOrderPath(1)+"?min_version=1").Status)

	staleResponse := f.sendGet(customerActor, getOrderPath(1)+"?min_version=3")
	require.Equal(t, http.StatusServiceUnavailable, staleResponse.status)
	require.NotEmpty(t, staleResponse.header.Get("Retry-After"))
	otherCustomer := order.Actor{Role: order.RoleCustomer, ID: "c-2"}
	require.Equal(t, staleResponse.body, f.sendGet(otherCustomer, getOrderPath(1)+"?min_version=1").body)
}

func TestReads_ReportCauseOfMalformedRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	list := getListPath(shopActor)
	for path, cause := range map[string]string{
		"/v1/orders/12345":                                 "order number",
		"/v1/orders/20271304-000000001/tracking":           "order number",
		getOrderPath(1) + "?min_version=-1":                "min_version",
		getOrderPath(1) + "?version=1":                     "min_version",
		"/v1/orders":                                       "numbers",
		"/v1/orders?numbers=20270104-000000001,nope":       "nope",
		"/v1/shops/%FF/orders":                             "id",
		"/v1/shops/" + strings.Repeat("s", 65) + "/orders": "id",
		list + "?status=canceled":                          "cancelled",
		list + "?statuses=placed":                          "statuses",
		list + "?status=%zz":                               "query",
		list + "?limit=0":                                  "limit",
		list + "?limit=101":                                "limit",
		list + "?limit=5&limit=6":                          "twice",
		list + "?from=2027-02-30":                          "from",
		list + "?to=2027-01-04T12:00:00":                   "offset",
		list + "?from=2027-01-05&to=2027-01-04":            "after",
		list + "?cursor=AAAAAAAAAAAAAAAAAAAAAAAAAAA":       "cursor",
	} {
		response := f.sendGet(supportActor, path)
		require.Equal(t, http.StatusBadRequest, response.status, path)
		require.Contains(t, string(response.body), cause, path)
	}
}

func TestReads_AreUnavailableWithoutMongoDB(t *testing.T) {
	t.Parallel()
	port := stacktest.NewPrivateStack(t).GetSparePort(0)
	uri := fmt.Sprintf("mongodb://127.0.0.1:%d/jumun?serverSelectionTimeoutMS=50", port)
	model, err := readmodel.Open(config.ReadModel{MongoURI: config.Secret(uri)})
	require.NoError(t, err)
	defer model.Close()
	f := newFixtureWithModel(t, model, "ORDER_MONGO_URI="+uri)
	for _, path := range []string{
		"/readyz", getOrderPath(1), getOrderPath(1) + "?min_version=1", getListPath(shopActor), "/v1/console/count",
	} {
		require.Equal(t, http.StatusServiceUnavailable, f.sendGet(supportActor, path).status, path)
	}
	for _, path := range []string{"/healthz", "/console", "/v1/console/session"} {
		require.Equal(t, http.StatusOK, f.sendGet(supportActor, path).status, path)
	}
}
