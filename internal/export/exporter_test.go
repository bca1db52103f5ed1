package export

import (
	"bytes"
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
)

func newClosedPipe(t *testing.T) io.Writer {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	t.Cleanup(func() { require.NoError(t, writer.Close()) })
	return writer
}

func TestWriteOrders_LogsAccessAndReportsWriteErrors(t *testing.T) {
	f := audittest.New(t)
	o := f.Place(1)[0]
	selection := orderstore.Selection{From: f.Clock.Now().AddDate(0, 0, -1), Until: f.Clock.Now().AddDate(0, 0, 1)}
	writeOrders := func(output, logOutput io.Writer) (Totals, error) {
		return WriteOrders(t.Context(), Config{
			Storage: f.Storage, Format: CSV, Output: output, AccessLog: NewAccessLog(logOutput),
			Selection: selection, OnProgress: func(int) {},
		})
	}

	var output, logOutput bytes.Buffer
	_, err := writeOrders(&output, newClosedPipe(t))
	require.ErrorContains(t, err, "write the access log")
	require.Zero(t, output.Len())

	totals, err := writeOrders(newClosedPipe(t), io.Discard)
	require.ErrorIs(t, err, syscall.EPIPE)
	require.Zero(t, totals.WrittenCount)

	_, err = writeOrders(&output, &logOutput)
	require.NoError(t, err)
	var record struct {
		Log     string         `json:"log"`
		Subject string         `json:"subject"`
		Orders  []order.Number `json:"orders"`
	}
	require.NoError(t, json.Unmarshal(logOutput.Bytes(), &record))
	require.Equal(t, "access", record.Log)
	require.NotEmpty(t, record.Subject)
	require.Equal(t, []order.Number{o.Number}, record.Orders)
}
