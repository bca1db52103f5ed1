package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/ordertest"
	"github.com/jumun/jumun/internal/polltest"
)

func TestLargeOrders_AreChangedAndHandled(t *testing.T) {
	f := newSharedFixture(t)
	for i := range 2 {
		details := ordertest.ToCreateRequest(ordertest.BuildLargest(i, "large-c", "large-s"))
		placed, err := f.As(order.RoleCheckout, "large").PlaceOrder(t.Context(), "large-"+strconv.Itoa(i), details)
		require.NoError(t, err)
		path := "/v1/orders/" + placed.Number
		accepted := f.requireStatus(http.StatusOK,
			apiRequest{actor: supportActor, method: http.MethodPost, path: path + "/accept"})
		require.Equal(t, details.Lines, accepted.order.Lines)

		f.WaitUntilProcessed(t, placed.Number)
		document, err := f.As(order.RoleReader, "large").ReadDocument(t.Context(), placed.Number, 2)
		require.NoError(t, err)
		require.Equal(t, accepted.order, document)
	}
}

func TestOrderAPI_AdmitsBodiesByBytes(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startProcesses(f.API)
	// sendHeaders starts a request whose body is never sent. Status 100 means that the service has begun to read it.
	sendHeaders := func(actor order.Actor, contentLength int) int {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", f.API.Address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = fmt.Fprintf(conn, "POST /v1/orders HTTP/1.1\r\nHost: test\r\nAuthorization: %s\r\n"+
			"Idempotency-Key: k\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
			f.newBearerToken(actor, time.Hour), contentLength)
		require.NoError(t, err)
		statusLine, err := bufio.NewReader(conn).ReadString('\n')
		require.NoError(t, err)
		status, err := strconv.Atoi(strings.Fields(statusLine)[1])
		require.NoError(t, err)
		return status
	}
	// An admitted request holds its memory until it times out, so a slow machine may admit more than bodyLimit in all.
	const bodyLimit = 16
	var startTimes []time.Time
	for startedAt := time.Now(); ; {
		require.Less(t, time.Since(startedAt), polltest.WaitTimeout, "no request was rejected")
		startTimes = append(startTimes, time.Now())
		status := sendHeaders(checkoutActor, 256<<10)
		excessCount := len(startTimes) - bodyLimit
		if excessCount > 0 && status == http.StatusServiceUnavailable {
			break
		}
		require.Equal(t, http.StatusContinue, status)
		if excessCount > 0 {
			require.Greater(t, time.Since(startTimes[excessCount-1]), httpserver.RequestTimeout,
				"more than %d bodies were admitted at once", bodyLimit)
		}
	}

	require.Equal(t, http.StatusRequestEntityTooLarge, sendHeaders(checkoutActor, 256<<10+1))
	require.Equal(t, http.StatusContinue, sendHeaders(order.Actor{Role: order.RoleCheckout, ID: "other"}, 256<<10))
	small := ordertest.ToCreateRequest(ordertest.BuildMostText("c-1", "s-1"))
	small.Lines, small.Payments[0].Amount = small.Lines[:1], small.Lines[0].UnitPrice
	body, err := json.Marshal(small)
	require.NoError(t, err)
	response := f.sendRequestOnce(apiRequest{
		actor: checkoutActor, method: http.MethodPost, path: "/v1/orders", idempotencyKey: "k", body: string(body),
	})
	require.Equal(t, http.StatusCreated, response.status, response.body)
}
