package httpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

func TestWriteProblem_ClassifiesErrors(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		err            error
		expectedStatus int
		expectedCode   order.Code
	}{
		{errors.New("unclassified"), 500, CodeInternal},
		{process.ErrPanic, 500, CodeInternal},
		{order.ErrCorrupt, 500, CodeCorrupt},
		{order.ErrUnsupportedSchema, 503, CodeUnavailable},
		{sharding.ErrUnavailable, 503, CodeUnavailable},
		{sharding.ErrExhausted, 503, CodeUnavailable},
		{order.ErrUnavailable, 503, CodeUnavailable},
		{context.DeadlineExceeded, 503, CodeUnavailable},
		{context.Canceled, 503, CodeUnavailable},
		{order.ErrOverloaded, 503, order.CodeOverloaded},
		{auth.ErrKeysUnavailable, 503, CodeUnavailable},
		{order.ErrNotFound, 404, order.CodeNotFound},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		response := httptest.NewRecorder()
		writeProblem(fmt.Errorf("query db.internal: %w", testCase.err), echo.New().NewContext(request, response))
		require.Equal(t, testCase.expectedStatus, response.Code, "%v", testCase.err)
		require.Contains(t, response.Body.String(), fmt.Sprintf(`"code":%q`, testCase.expectedCode))
		require.NotContains(t, response.Body.String(), "db.internal")
		require.Equal(t, testCase.expectedStatus == 503, response.Header().Get("Retry-After") != "", "%v", testCase.err)
	}
}
