package client_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/client"
)

const readyEvent = "event: ready\ndata: {}\n\n"

func formatOrderEvent(number, status string) string {
	return fmt.Sprintf("event: order\ndata: {\"number\":%q,\"status\":%q}\n\n", number, status)
}

func newStreamResponder(body string) responder {
	return newResponder(http.StatusOK, body, "Content-Type", "text/event-stream")
}

func TestFollowShopOrders_ReconnectsAndReportsEndedOrders(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c, transport := newScriptedClient(t,
			newStreamResponder(formatOrderEvent("1", "placed")+formatOrderEvent("2", "placed")+readyEvent+
				formatOrderEvent("3", "placed")+formatOrderEvent("3", "cancelled")+"event: order\ndata: {\"num"),
			newResponder(503, ""),
			newStreamResponder(formatOrderEvent("1", "accepted")),
			newStreamResponder(": heartbeat\n\nevent: new\ndata: x\n\n"+formatOrderEvent("2", "ready")+readyEvent),
			newResponder(501, `{"code":"streams_unsupported"}`))
		var events []string
		for event, err := range c.FollowShopOrders(t.Context(), "s-1") {
			switch {
			case err != nil:
				events = append(events, client.GetProblem(err).Code)
			case event.Type == client.StreamOrder:
				events = append(events, event.Order.Number+" "+string(event.Order.Status))
			default:
				events = append(events, fmt.Sprint(event.Type, event.EndedNumbers))
			}
		}
		require.Equal(t, []string{
			"1 placed", "2 placed", "ready[]", "3 placed", "3 cancelled", "disconnected[]", "disconnected[]",
			"1 accepted", "disconnected[]", "2 ready", "ready[1]", "disconnected[]", "streams_unsupported",
		}, events)
		require.Equal(t, "Bearer token-4", transport.requests[4].Header.Get("Authorization"))
	})
}

func TestFollowCustomerOrders_DisconnectsWithoutHeartbeats(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c, _ := newScriptedClient(t, func(r *http.Request) (*http.Response, error) {
			reader, writer := io.Pipe()
			context.AfterFunc(r.Context(), func() { writer.CloseWithError(context.Cause(r.Context())) })
			time.AfterFunc(30*time.Second, func() { _, _ = io.WriteString(writer, ": heartbeat\n\n") })
			header := http.Header{"Content-Type": {"text/event-stream"}}
			return &http.Response{StatusCode: http.StatusOK, Header: header, Body: reader}, nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
		defer cancel()
		start := time.Now()
		var disconnectTimes []time.Duration
		var lastErr error
		for event, err := range c.FollowCustomerOrders(ctx, "c-1") {
			lastErr = err
			if err == nil {
				require.ErrorContains(t, event.Cause, "idle timeout")
				disconnectTimes = append(disconnectTimes, time.Since(start))
			}
		}
		require.Equal(t, []time.Duration{75 * time.Second}, disconnectTimes)
		require.ErrorIs(t, lastErr, context.DeadlineExceeded)
	})
}
