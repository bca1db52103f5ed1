package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tmaxmax/go-sse"

	"github.com/jumun/jumun/api"
)

const (
	// streamIdleTimeout is three of the server's heartbeat intervals.
	streamIdleTimeout    = 45 * time.Second
	maxReconnectInterval = 5 * time.Second
	maxEventBytes        = 4 << 20
)

// StreamEventType identifies the kind of a StreamEvent.
type StreamEventType string

const (
	// StreamOrder carries an order: after each connection every open order, and then each change.
	StreamOrder StreamEventType = "order"
	// StreamReady follows the open orders of each connection.
	StreamReady StreamEventType = "ready"
	// StreamDisconnected reports a lost connection or a failed attempt. The client reconnects.
	StreamDisconnected StreamEventType = "disconnected"
)

// StreamEvent is one element of a stream.
type StreamEvent struct {
	Type StreamEventType
	// Order is set for StreamOrder.
	Order api.Order
	// EndedNumbers is set for StreamReady. It lists the orders that were yielded as open, and ended while the client
	// was disconnected.
	EndedNumbers []string
	// Cause is set for StreamDisconnected.
	Cause error
}

// FollowShopOrders yields a shop's open orders and then their changes, and reconnects after every retryable error.
// The sequence ends with an error when ctx ends or an error is not retryable.
func (c *Client) FollowShopOrders(ctx context.Context, shopID string) iter.Seq2[StreamEvent, error] {
	return c.followStream(ctx, formatPath("/v1/shops/{id}/orders/stream", shopID))
}

// FollowCustomerOrders is like FollowShopOrders, for a customer's orders.
func (c *Client) FollowCustomerOrders(ctx context.Context, customerID string) iter.Seq2[StreamEvent, error] {
	return c.followStream(ctx, formatPath("/v1/customers/{id}/orders/stream", customerID))
}

func (c *Client) followStream(ctx context.Context, path string) iter.Seq2[StreamEvent, error] {
	return func(yield func(StreamEvent, error) bool) {
		s := stream{
			client: c, request: request{method: http.MethodGet, url: c.config.InternalAPIURL + path}, yield: yield,
			backOff: newBackOff(maxReconnectInterval), openOrders: map[string]bool{},
		}
		if err := s.run(ctx); err != nil {
			yield(StreamEvent{}, err)
		}
	}
}

// stream holds the state of one iteration across its connections.
type stream struct {
	client  *Client
	request request
	yield   func(StreamEvent, error) bool
	backOff backoff.ExponentialBackOff
	// openOrders has the number of each open order. The value is true if the current connection has sent it.
	openOrders map[string]bool
}

// run reconnects until an error is not retryable. It returns nil if the caller stops the iteration.
func (s *stream) run(ctx context.Context) error {
	for {
		cause := s.readConnection(ctx)
		if cause == nil || !IsRetryable(cause) {
			return cause
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !s.yield(StreamEvent{Type: StreamDisconnected, Cause: cause}, nil) {
			return nil
		}
		if err := waitBeforeRetry(ctx, &s.backOff, cause); err != nil {
			return err
		}
	}
}

// readConnection yields the events of one connection. It returns nil only if the caller stops the iteration.
func (s *stream) readConnection(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(streamIdleTimeout, func() { cancel(errors.New("stream idle timeout")) })
	defer idleTimer.Stop()
	response, err := s.client.openResponse(ctx, s.request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if contentType := response.Header.Get("Content-Type"); !strings.HasPrefix(contentType, "text/event-stream") {
		return fmt.Errorf("response of %s has Content-Type %q, expected text/event-stream", s.request.url, contentType)
	}
	for number := range s.openOrders {
		s.openOrders[number] = false
	}
	reader := idleTimeoutReader{response.Body, idleTimer}
	for message, err := range sse.Read(reader, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return fmt.Errorf("%w: read stream: %w", ErrNoResponse, err)
		}
		event := StreamEvent{Type: StreamEventType(message.Type)}
		switch event.Type {
		case StreamOrder:
			if err := json.Unmarshal([]byte(message.Data), &event.Order); err != nil {
				return fmt.Errorf("decode order event: %w", err)
			}
			s.recordOrder(event.Order)
		case StreamReady:
			s.backOff.Reset()
			event.EndedNumbers = s.removeEndedOrders()
		default:
			continue // A later server version may add event types.
		}
		if !s.yield(event, nil) {
			return nil
		}
	}
	return fmt.Errorf("%w: server closed the stream", ErrNoResponse)
}

func (s *stream) recordOrder(order api.Order) {
	switch order.Status {
	case api.StatusCompleted, api.StatusCancelled, api.StatusFailed:
		delete(s.openOrders, order.Number)
	default:
		s.openOrders[order.Number] = true
	}
}

// removeEndedOrders removes the open orders that the current connection has not sent, and returns their numbers.
func (s *stream) removeEndedOrders() (numbers []string) {
	for number, wasSent := range s.openOrders {
		if !wasSent {
			numbers = append(numbers, number)
			delete(s.openOrders, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// idleTimeoutReader runs timer only during a Read, so that a slow consumer does not cause an idle timeout.
type idleTimeoutReader struct {
	reader io.Reader
	timer  *time.Timer
}

func (r idleTimeoutReader) Read(buffer []byte) (int, error) {
	r.timer.Reset(streamIdleTimeout)
	defer r.timer.Stop()
	return r.reader.Read(buffer)
}
