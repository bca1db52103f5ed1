package httpserver

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/quota"
)

func TestReceiveBody_ReservesMemoryForLargeChunkedBody(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget := quota.NewBudget()
		receiveChunked := func(ctx context.Context, byteCount int) (readBytes int, err error) {
			ctx, reservation := budget.Attach(ctx, order.System)
			defer reservation.Release()
			body := strings.NewReader(strings.Repeat(" ", byteCount))
			request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", body)
			request.ContentLength = -1
			var buffer bytes.Buffer
			err = receiveBody(echo.New().NewContext(request, httptest.NewRecorder()), &buffer)
			return buffer.Len(), err
		}
		readBytes, err := receiveChunked(t.Context(), maxBodyBytes)
		require.NoError(t, err)
		require.Equal(t, maxBodyBytes, readBytes)
		_, err = receiveChunked(t.Context(), maxBodyBytes+1)
		require.ErrorIs(t, err, errBodyTooLarge)

		holder, _ := budget.Attach(t.Context(), order.System)
		require.NoError(t, quota.Reserve(holder, quota.CallerBytes))
		_, err = receiveChunked(t.Context(), maxExemptBodyBytes)
		require.NoError(t, err)
		readBytes, err = receiveChunked(t.Context(), maxBodyBytes)
		require.ErrorIs(t, err, order.ErrOverloaded)
		require.Equal(t, maxExemptBodyBytes+1, readBytes)
	})
}

func TestReleaseBuffer_DropsLargeBuffer(t *testing.T) {
	t.Parallel()
	ReleaseBuffer(bytes.NewBuffer(make([]byte, maxPooledBytes+1)))
	require.LessOrEqual(t, AcquireBuffer().Cap(), maxPooledBytes)
}
