// Package console serves the web console, and implements the operations of order-internal-api.yaml that have the tag
// Console.
package console

import (
	"bytes"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/order-internal-api/internal/handler"
)

// Console handles the routes under /v1/console/.
type Console struct {
	reader              *readmodel.Reader
	zone                *time.Location
	orderAPI, processor proxy
}

// New returns a Console. It does no I/O.
func New(cfg config.InternalAPI, reader *readmodel.Reader) *Console {
	return &Console{
		reader:   reader,
		zone:     cfg.Zone,
		orderAPI: proxy{serviceName: "order-api", settingName: "ORDER_API_URL", baseURL: cfg.APIURL},
		processor: proxy{
			serviceName: "order-event-processor", settingName: "ORDER_PROCESSOR_URL", baseURL: cfg.ProcessorURL,
		},
	}
}

// GetSession responds with the caller's role and id, and the business time zone.
func (s *Console) GetSession(c echo.Context) error {
	actor := httpserver.GetActor(c)
	session := internalapi.Session{Role: string(actor.Role), ID: actor.ID, TimeZone: s.zone.String()}
	return c.JSON(http.StatusOK, session)
}

// CountOrders responds with MongoDB's estimate of the order count.
func (s *Console) CountOrders(c echo.Context) error {
	orderCount, err := s.reader.Count(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, internalapi.Count{Orders: orderCount})
}

// ListLatestOrders responds with one page of the orders that have the highest numbers.
func (s *Console) ListLatestOrders(c echo.Context) error {
	return handler.SendPage(c, func(entries *bytes.Buffer) (readmodel.Page, error) {
		return s.reader.ListLatest(c.Request().Context(), handler.DefaultPageSize, entries)
	})
}

// GetOverview forwards the request to the processor.
func (s *Console) GetOverview(c echo.Context) error {
	return s.processor.forwardRequest(c, "/v1/overview")
}

// SendCommand forwards the request to order-api. A command that the OpenAPI file does not list is an unknown route.
func (s *Console) SendCommand(
	c echo.Context, numberText string, command internalapi.SendCommandParamsCommand, _ internalapi.SendCommandParams,
) error {
	if !command.Valid() {
		return echo.ErrNotFound
	}
	number, err := httpserver.ParseNumber(numberText)
	if err != nil {
		return err
	}
	return s.orderAPI.forwardRequest(c, "/v1/orders/"+number.String()+"/"+string(command))
}
