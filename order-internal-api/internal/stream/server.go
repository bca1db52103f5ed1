package stream

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/readmodel"
)

var streamFailures = process.NewRateLimitedLogger("a stream ended with an error")

// Server implements the operations of order-internal-api.yaml that stream orders.
type Server struct {
	Hub   *Hub
	Views orderview.Policy
}

// StreamCustomerOrders handles GET /v1/customers/{id}/orders/stream.
func (s Server) StreamCustomerOrders(c echo.Context, id string) error {
	return s.streamOrders(c, order.Actor{Role: order.RoleCustomer, ID: id})
}

// StreamShopOrders handles GET /v1/shops/{id}/orders/stream.
func (s Server) StreamShopOrders(c echo.Context, id string) error {
	return s.streamOrders(c, order.Actor{Role: order.RoleShop, ID: id})
}

// streamOrders subscribes before it lists the open orders, so that each change is in the list or in the queue.
// It returns an error only before the response has started.
func (s Server) streamOrders(c echo.Context, owner order.Actor) error {
	viewer := httpserver.GetActor(c)
	if err := order.ValidateID("id", owner.ID); err != nil {
		return httpserver.NewMalformedError(err.Error())
	}
	if !auth.CanList(viewer, owner) {
		return order.ErrNotFound
	}
	startCtx, cancel := context.WithTimeout(c.Request().Context(), httpserver.RequestTimeout)
	defer cancel()
	subscription, err := s.Hub.subscribe(startCtx, owner, viewer)
	if errors.Is(err, readmodel.ErrStandalone) {
		return order.Errorf(httpserver.CodeStreamsUnsupported, "%v", err)
	}
	if err != nil {
		return err
	}
	defer s.Hub.unsubscribe(subscription)
	openOrders, err := s.Hub.reader.ListOpenVersions(startCtx, owner, viewer)
	if err != nil {
		return err
	}

	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/event-stream")
	header.Set("X-Accel-Buffering", "no")
	c.Response().WriteHeader(http.StatusOK)
	if c.Request().Method != http.MethodHead {
		err := connection{s, c, subscription}.sendEvents(openOrders)
		if !errors.Is(err, errDisconnected) {
			streamFailures.LogError(err)
		}
	}
	return nil
}
