package dispatcher

import (
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider"
)

func TestOutageDetector_CountsDistinctOrdersSinceLastSuccess(t *testing.T) {
	t.Parallel()
	var detector outageDetector
	for range 10 * outageOrderCount {
		detector.recordResult(0, io.EOF)
	}
	require.True(t, detector.isFailing())
	require.False(t, detector.isOutage())

	for number := range order.Number(outageOrderCount) {
		detector.recordResult(number, provider.ErrCircuitOpen)
	}
	require.True(t, detector.isOutage())

	detector.recordResult(0, nil)
	require.False(t, detector.isFailing())
}

func TestOutageDetector_IgnoresOrderErrors(t *testing.T) {
	t.Parallel()
	var detector outageDetector
	unknownOutcome := errors.Join(&provider.ResponseError{StatusCode: 500, Class: provider.OutcomeUnknown})
	orderErrors := []error{unknownOutcome, outbox.MarkEntryError(io.EOF), outbox.Permanent(io.EOF), order.ErrLeased}
	for _, err := range orderErrors {
		detector.recordResult(0, err)
		require.False(t, detector.isFailing(), err)
	}
}
