// Package benefits is the client of the coupon and points protocol in api/providers.yaml.
// Every request is idempotent, with no time limit.
package benefits

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
)

// The codes of a provider.RejectionError.
const (
	CodeInsufficientPoints = "insufficient_points"
	CodeCouponUnavailable  = "coupon_unavailable"
	CodeReleased           = "released"
	CodeCommitted          = "committed"
	CodeNotCommitted       = "not_committed"
	CodeUnknownHold        = "unknown_hold"
	CodeExceedsHold        = "exceeds_hold"
	CodeMismatch           = "mismatch"
)

// The states of a hold.
const (
	StateHeld      = "held"
	StateCommitted = "committed"
	StateReleased  = "released"
)

// Hold is a reservation of a coupon, points or both. Its ID is the order's number.
type Hold = providerapi.Hold

// Client calls the benefits system.
type Client struct{ *provider.Client }

// New returns a Client whose requests each end within timeout.
func New(settings config.Provider, timeout time.Duration) *Client {
	return &Client{provider.NewBearerClient("benefits", settings, timeout)}
}

// Hold reserves all of hold or nothing. A rejection has CodeInsufficientPoints, CodeCouponUnavailable or CodeReleased,
// and a retry receives the same rejection.
func (c *Client) Hold(ctx context.Context, hold Hold) error {
	return c.post(ctx, "/v1/holds", hold, StateHeld, StateCommitted)
}

// Commit spends a hold. A rejection has CodeReleased or CodeUnknownHold.
func (c *Client) Commit(ctx context.Context, holdID string) error {
	return c.post(ctx, buildHoldPath(holdID)+"/commit", nil, StateCommitted)
}

// Release cancels a hold, including one whose request has not arrived yet. After Commit it is rejected with
// CodeCommitted: use GiveBack.
func (c *Client) Release(ctx context.Context, holdID string) error {
	return c.post(ctx, buildHoldPath(holdID)+"/release", nil, StateReleased)
}

// GiveBack refunds points, the coupon or both, once for each key. It is rejected with CodeNotCommitted before Commit,
// and with CodeExceedsHold if points exceeds the remaining amount.
func (c *Client) GiveBack(ctx context.Context, holdID, key string, points int64, includesCoupon bool) error {
	body := providerapi.GiveBack{Key: key, Points: points, Coupon: includesCoupon}
	return c.post(ctx, buildHoldPath(holdID)+"/give-backs", body, StateCommitted)
}

func buildHoldPath(holdID string) string { return "/v1/holds/" + provider.EscapePathSegment(holdID) }

// post sends body to path. A response whose state is not one of expectedStates is an error.
func (c *Client) post(ctx context.Context, path string, body any, expectedStates ...string) error {
	var response providerapi.HoldState
	return c.Do(ctx, provider.Request{
		Method: http.MethodPost, Path: path, Body: body,
		Response: &response, IsComplete: func() bool { return slices.Contains(expectedStates, response.State) },
	})
}
