package handler

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/document"
	"github.com/jumun/jumun/sharding/ordernum"
)

const (
	maxBatchSize   = 100
	versionTimeout = 2 * time.Second
)

// errVersionNotReached is also returned for an order that the viewer may not see, to hide that it exists.
var errVersionNotReached = order.Errorf(httpserver.CodeUnavailable,
	"the order is not yet readable at that version: send the same request again")

var errResponseTooLarge = order.Errorf(httpserver.CodeResponseTooLarge,
	"these orders exceed the response limit of %d MiB: request fewer numbers at once", readmodel.MaxResponseBytes>>20)

var errTooManyMatches = order.Errorf(httpserver.CodeResponseTooLarge,
	"more than %d orders match: list the orders of their shop or customer instead", readmodel.MaxSearchMatches)

// GetOrder responds with one order. With a min_version, it waits up to versionTimeout for that version.
func (h *Handler) GetOrder(c echo.Context, numberText string, params internalapi.GetOrderParams) error {
	number, err := httpserver.ParseNumber(numberText)
	if err != nil {
		return err
	}
	ctx, viewer := c.Request().Context(), httpserver.GetActor(c)
	var found *document.Order
	if lo.FromPtr(params.MinVersion) == 0 {
		found, err = h.findOrder(ctx, viewer, number)
	} else {
		found, err = h.waitForVersion(ctx, viewer, number, *params.MinVersion)
	}
	if err != nil {
		return err
	}
	if err := httpserver.LogAccess(c, found.Number); err != nil {
		return err
	}
	httpserver.SetVersionETag(c, found.Version)
	return c.JSON(http.StatusOK, new(h.toOrderResponse(c, found)))
}

// findOrder returns order.ErrNotFound if the order does not exist or viewer may not see it.
func (h *Handler) findOrder(
	ctx context.Context, viewer order.Actor, number order.Number,
) (*document.Order, error) {
	found, err := h.reader.Get(ctx, viewer, number)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, order.ErrNotFound
	}
	return &found[0], nil
}

// waitForVersion polls until the order has at least minVersion, and returns errVersionNotReached after versionTimeout.
// The first intervals are short, because a document usually follows its commit within tens of milliseconds.
func (h *Handler) waitForVersion(
	ctx context.Context, viewer order.Actor, number order.Number, minVersion int,
) (*document.Order, error) {
	intervals := &backoff.ExponentialBackOff{
		InitialInterval: 5 * time.Millisecond, Multiplier: 1.5, MaxInterval: 100 * time.Millisecond,
	}
	return backoff.Retry(ctx, func() (*document.Order, error) {
		found, err := h.findOrder(ctx, viewer, number)
		if errors.Is(err, order.ErrNotFound) || err == nil && found.Version < minVersion {
			return nil, errVersionNotReached
		}
		return found, backoff.Permanent(err)
	}, backoff.WithBackOff(intervals), backoff.WithMaxElapsedTime(versionTimeout))
}

// parseNumbers returns the distinct order numbers of texts, of which there may be at most maxBatchSize.
func parseNumbers(texts []string) ([]order.Number, error) {
	var numbers []order.Number
	for _, text := range texts {
		number, err := ordernum.Parse(text)
		if err != nil {
			return nil, malformedErrorf("numbers contains %.40q, but %v", text, err)
		}
		if !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
		if len(numbers) > maxBatchSize {
			return nil, malformedErrorf("numbers must contain at most %d order numbers", maxBatchSize)
		}
	}
	return numbers, nil
}

// selectOrders returns the orders that viewer may see among those that the only parameter of params selects.
func (h *Handler) selectOrders(
	ctx context.Context, viewer order.Actor, params internalapi.GetOrdersParams,
) ([]document.Order, error) {
	parameterNames := lo.Compact([]string{
		lo.Ternary(params.Numbers != nil, "numbers", ""),
		lo.Ternary(params.ExternalID != nil, "external_id", ""),
		lo.Ternary(params.PaymentKey != nil, "payment_key", ""),
	})
	switch {
	case len(parameterNames) != 1:
		return nil, malformedErrorf("exactly one of the parameters numbers, external_id and payment_key is required")
	case !auth.CanSelectOrders(viewer.Role, parameterNames[0]):
		return nil, order.Errorf(order.CodeForbidden,
			"the role %s may not use the parameter %s", viewer.Role, parameterNames[0])
	case params.ExternalID != nil:
		return h.reader.Search(ctx, viewer, readmodel.ByExternalID, *params.ExternalID)
	case params.PaymentKey != nil:
		return h.reader.Search(ctx, viewer, readmodel.ByPaymentKey, *params.PaymentKey)
	}
	numbers, err := parseNumbers(*params.Numbers)
	if err != nil {
		return nil, err
	}
	return h.reader.Get(ctx, viewer, numbers...)
}

// GetOrders responds with the orders that params select and that the caller may see, or with errTooManyMatches or
// errResponseTooLarge.
func (h *Handler) GetOrders(c echo.Context, params internalapi.GetOrdersParams) error {
	found, err := h.selectOrders(c.Request().Context(), httpserver.GetActor(c), params)
	if errors.Is(err, readmodel.ErrTooManyMatches) {
		return errTooManyMatches
	}
	if errors.Is(err, readmodel.ErrResponseTooLarge) {
		return errResponseTooLarge
	}
	if err != nil {
		return err
	}
	batch := internalapi.Batch{Orders: make([]api.Order, len(found))}
	foundNumbers := make([]string, len(found))
	for i := range found {
		batch.Orders[i] = h.toOrderResponse(c, &found[i])
		foundNumbers[i] = found[i].Number
	}
	body := httpserver.AcquireBuffer()
	defer httpserver.ReleaseBuffer(body)
	if err := httpserver.EncodeJSON(body, batch); err != nil {
		return err
	}
	if body.Len() > readmodel.MaxResponseBytes {
		return errResponseTooLarge
	}
	if err := httpserver.LogAccess(c, foundNumbers...); err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(body.Len()))
	return c.JSONBlob(http.StatusOK, body.Bytes())
}
