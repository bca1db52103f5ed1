package handler

import (
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
)

// maxConcurrentCreations leaves a quarter of the request slots to the other routes, even if every shard has a backlog.
const maxConcurrentCreations = httpserver.MaxInFlight * 3 / 4

// NewLoadShedder returns middleware that rejects order creation with order.ErrOverloaded while isOverloaded returns
// true or maxConcurrentCreations are running. It runs before the token and the body are read, to keep rejections cheap.
func NewLoadShedder(isOverloaded func() bool) echo.MiddlewareFunc {
	creationSlots := semaphore.NewWeighted(maxConcurrentCreations)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if c.Request().Method != http.MethodPost || c.Path() != "/v1/orders" {
				return next(c)
			}
			if isOverloaded() || !creationSlots.TryAcquire(1) {
				return order.ErrOverloaded
			}
			defer creationSlots.Release(1)
			return next(c)
		}
	}
}
