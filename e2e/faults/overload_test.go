package faults

import (
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/load"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

// This test is not parallel, because its clients would starve the proxies that other tests run in this process.
func TestOrderAPI_LimitsSlowClientsAndLoad(t *testing.T) {
	f := &fixture{
		Deployment: harness.New(t, harness.Options{Shards: 1}),
		generator:  load.NewGenerator(1, load.Shape{LineCount: 1}),
	}
	f.API.Start(t)

	t.Run("DisconnectsSlowClients", func(t *testing.T) {
		t.Parallel()
		token, err := auth.SignToken(config.Tokens{JWTSecret: config.Secret(f.GetSetting("ORDER_JWT_SECRET"))},
			order.Actor{Role: order.RoleCheckout, ID: "test"}, time.Hour)
		require.NoError(t, err)
		head := fmt.Sprintf(
			"POST /v1/orders HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nIdempotency-Key: slow\r\n"+
				"Content-Type: application/json\r\nContent-Length: 500\r\n", f.API.Address, token)

		connections := map[string]net.Conn{}
		for name, sent := range map[string]string{
			"nothing": "", "truncated header": head, "truncated body": head + "\r\n{",
		} {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", f.API.Address)
			require.NoError(t, err)
			defer conn.Close()
			require.NoError(t, conn.SetDeadline(time.Now().Add(polltest.WaitTimeout)))
			_, err = io.WriteString(conn, sent)
			require.NoError(t, err)
			connections[name] = conn
		}
		for name, conn := range connections {
			response, err := io.ReadAll(conn)
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "after %s", name)
			require.Regexp(t, `^($|HTTP/1.1 4)`, string(response), "after %s", name)
		}
	})

	t.Run("ShedsLoadAndAcceptsEachRetryOnce", func(t *testing.T) {
		t.Parallel()
		// The shard passes its probes and commits nothing, so its queue fills.
		const orderCount = 1400
		lockConn, err := f.Shards[0].Conn(t.Context())
		require.NoError(t, err)
		defer lockConn.Close()
		_, err = lockConn.ExecContext(t.Context(), "LOCK TABLES idempotency_keys WRITE")
		require.NoError(t, err)

		unauthorizedClient := client.New(client.Config{
			APIURL: config.URL(f.API.URL), Tokens: config.Tokens{JWTSecret: "not this deployment's secret"},
		})
		defer unauthorizedClient.Close()
		// The queue can drain between two requests when its orders time out, so the unauthorized request is repeated.
		probeShedding := func() bool {
			session := unauthorizedClient.As(order.RoleCheckout, "test")
			_, err := session.PlaceOrder(t.Context(), "unread", orderapi.CreateOrderRequest{})
			return client.GetProblem(err).Code == "overloaded"
		}
		var overloadErr, unlockErr error
		var isShedBeforeAuthentication bool
		var first sync.Once
		var prober sync.WaitGroup
		f.placeOrders(t, orderCount, func(err error) {
			if client.GetProblem(err).Code != "overloaded" {
				return
			}
			first.Do(func() {
				overloadErr = err
				prober.Go(func() {
					isShedBeforeAuthentication = polltest.PollUntil(probeShedding)
					_, unlockErr = lockConn.ExecContext(t.Context(), "UNLOCK TABLES")
				})
			})
		})
		prober.Wait()
		require.NoError(t, unlockErr)
		requireUnavailable(t, overloadErr)
		require.True(t, isShedBeforeAuthentication, "load must be shed before authentication")
		require.Equal(t, orderCount, f.CountRows(t, "SELECT COUNT(*) FROM orders"))
	})
}
