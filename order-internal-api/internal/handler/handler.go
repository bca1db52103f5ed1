// Package handler implements the operations of order-internal-api.yaml that have the tag Orders.
package handler

import (
	"fmt"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/provider/delivery"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// Handler reads orders and sales. Its routes need the middlewares of NewQueryNormalizers, which check the ranges and
// the lengths of parameters.
type Handler struct {
	reader *readmodel.Reader
	views  orderview.Policy
	zone   *time.Location
	// delivery and gateway are nil unless they are configured.
	delivery *delivery.Client
	gateway  *toss.Payments
}

// New returns a Handler. It does no I/O.
func New(cfg config.InternalAPI, reader *readmodel.Reader, views orderview.Policy) *Handler {
	h := &Handler{reader: reader, views: views, zone: cfg.Zone}
	if cfg.Delivery.IsSet() {
		h.delivery = delivery.New(cfg.Delivery, providerTimeout)
	}
	if cfg.Payments.IsSet() {
		h.gateway = toss.NewPayments(cfg.Payments, providerTimeout)
	}
	return h
}

// toOrderResponse returns the caller's view of o.
func (h *Handler) toOrderResponse(c echo.Context, o *document.Order) api.Order {
	return h.views.SelectView(httpserver.GetActor(c).Role, o).ToOrderResponse(o)
}

// malformedErrorf returns an httpserver.CodeMalformed error.
func malformedErrorf(format string, args ...any) error {
	return httpserver.NewMalformedError(fmt.Sprintf(format, args...))
}
