// Package delivery is the client of the delivery protocol in api/providers.yaml.
package delivery

import (
	"context"
	"net/http"
	"time"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
)

// CodeUnknownOrder is the rejection code for an order that does not exist in the delivery system.
const CodeUnknownOrder = "unknown_order"

// Status is the delivery state of an order. Its ETA is zero if there is no estimate.
type Status = providerapi.Delivery

// Client calls the delivery system.
type Client struct{ *provider.Client }

// New returns a Client whose requests each end within timeout.
func New(settings config.Provider, timeout time.Duration) *Client {
	return &Client{provider.NewBearerClient("delivery", settings, timeout)}
}

// GetStatus returns the current delivery state of the order, or a rejection with CodeUnknownOrder.
func (c *Client) GetStatus(ctx context.Context, orderNumber string) (Status, error) {
	var status Status
	err := c.Do(ctx, provider.Request{
		Method: http.MethodGet, Path: "/v1/deliveries/" + provider.EscapePathSegment(orderNumber),
		Response: &status, IsComplete: func() bool { return status.Status != "" },
	})
	if err != nil {
		return Status{}, err
	}
	return status, nil
}
