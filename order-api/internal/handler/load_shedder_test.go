package handler

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

func TestLoadShedder_ReservesSlotsForOtherRoutes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		routes, loadShedder, committed := echo.New(), NewLoadShedder(func() bool { return false }), make(chan struct{})
		sendPost := func(route string, handle func()) error {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
			c := routes.NewContext(request, httptest.NewRecorder())
			c.SetPath(route)
			return loadShedder(func(echo.Context) error { handle(); return nil })(c)
		}
		for range maxConcurrentCreations {
			go func() { _ = sendPost("/v1/orders", func() { <-committed }) }()
		}
		synctest.Wait()
		require.ErrorIs(t, sendPost("/v1/orders", func() {}), order.ErrOverloaded)
		require.NoError(t, sendPost("/v1/orders/:number/cancel", func() {}))

		close(committed)
		synctest.Wait()
		require.NoError(t, sendPost("/v1/orders", func() {}))
	})
}
