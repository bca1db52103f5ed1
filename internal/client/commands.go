package client

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/valyala/fasthttp"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
)

// Response is the order's state after a command. For a courier or a dispatcher it holds an orderapi.Progress.
type Response struct {
	api.Order
	// Replayed is true if the request repeated an earlier one and changed nothing.
	Replayed bool `json:"-"`
}

func (r *Response) readHeaders(header *fasthttp.ResponseHeader) {
	if location := header.Peek("Location"); len(location) > 0 && r.Number == "" {
		r.Number = string(location[bytes.LastIndexByte(location, '/')+1:])
	}
	r.Version, _ = strconv.Atoi(string(bytes.Trim(header.Peek("ETag"), `"`))) // Zero if there is no ETag.
	r.Replayed = string(header.Peek("Idempotent-Replayed")) == "true"
}

// PlaceOrder places an order under an idempotency key.
func (s Session) PlaceOrder(
	ctx context.Context,
	key string,
	details orderapi.CreateOrderRequest,
) (response Response, err error) {
	err = s.sendRequest(ctx, request{s.client.api, http.MethodPost, "/v1/orders", key, &details}, &response)
	return response, err
}

// GenerateIdempotencyKey returns a new key that maps to a healthy shard. Call it once, before an order's first attempt.
func (s Session) GenerateIdempotencyKey(ctx context.Context, customerID string) (string, error) {
	var response orderapi.KeyResponse
	s.headersOnly = false
	body := orderapi.KeyRequest{CustomerID: customerID}
	err := s.sendRequest(ctx, request{s.client.api, http.MethodPost, "/v1/idempotency-keys", "", body}, &response)
	return response.Key, err
}

// AcceptOrder accepts a placed order. prepMinutes may be zero.
func (s Session) AcceptOrder(ctx context.Context, number string, prepMinutes int) (Response, error) {
	return s.sendCommand(ctx, number, "/accept", "", orderapi.AcceptRequest{PrepMinutes: prepMinutes})
}

// MarkReady records that the shop has prepared the order.
func (s Session) MarkReady(ctx context.Context, number string) (Response, error) {
	return s.sendCommand(ctx, number, "/ready", "", nil)
}

// DispatchOrder records that a rider has picked up the order.
func (s Session) DispatchOrder(ctx context.Context, number string) (Response, error) {
	return s.sendCommand(ctx, number, "/dispatch", "", nil)
}

// CompleteOrder records that the customer has received the order.
func (s Session) CompleteOrder(ctx context.Context, number string) (Response, error) {
	return s.sendCommand(ctx, number, "/complete", "", nil)
}

// CancelOrder cancels the order and refunds its remaining balance.
func (s Session) CancelOrder(ctx context.Context, number string, cancel orderapi.CancelRequest) (Response, error) {
	return s.sendCommand(ctx, number, "/cancel", "", cancel)
}

// RefundOrder refunds part of the order under an idempotency key.
func (s Session) RefundOrder(ctx context.Context, number, key string, refund orderapi.RefundRequest) (Response, error) {
	return s.sendCommand(ctx, number, "/refunds", key, refund)
}

// SettleRefund records that the manual refund at index, counted from 0, has been paid back.
func (s Session) SettleRefund(ctx context.Context, number string, index int) (Response, error) {
	return s.sendCommand(ctx, number, "/refunds/"+strconv.Itoa(index)+"/settle", "", nil)
}

// RepublishOrder enqueues the order's events again for the read model and the topic.
func (s Session) RepublishOrder(ctx context.Context, number string) error {
	path := buildOrderPath(number) + "/republish"
	return s.sendRequest(ctx, request{service: s.client.api, method: http.MethodPost, path: path}, nil)
}

func (s Session) sendCommand(ctx context.Context, number, action, key string, body any) (response Response, err error) {
	response.Number = number
	path := buildOrderPath(number) + action
	err = s.sendRequest(ctx, request{s.client.api, http.MethodPost, path, key, body}, &response)
	return response, err
}

func buildOrderPath(number string) string { return "/v1/orders/" + url.PathEscape(number) }
