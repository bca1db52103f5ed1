package saga_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
)

func TestResolveFailure(t *testing.T) {
	t.Parallel()
	recent := order.ProviderRequest{RecordedAt: time.Now(), RetiredKeyCount: 1}
	overdue := order.ProviderRequest{RecordedAt: time.Now().Add(-2 * time.Hour), RetiredKeyCount: 1}
	overdueWithFirstKey := order.ProviderRequest{RecordedAt: overdue.RecordedAt}
	rejected := provider.Failure{Err: &provider.RejectionError{Code: "DECLINED"}}
	inProgress := provider.Failure{Err: io.EOF, IsInProgress: true}
	replayable := provider.Failure{Err: io.EOF, ReplayableCode: "BUSY"}
	for name, testCase := range map[string]struct {
		request      order.ProviderRequest
		failure      provider.Failure
		expectedCode string
		expectedErr  error
	}{
		"Rejection":              {recent, rejected, "DECLINED", nil},
		"UnknownOutcome":         {overdue, provider.Failure{Err: io.EOF}, "", io.EOF},
		"InProgress":             {recent, inProgress, "", io.EOF},
		"InProgressAndOverdue":   {overdue, inProgress, "", outbox.Permanent(io.EOF)},
		"Replayable":             {recent, replayable, "", order.ErrKeyRetired},
		"ReplayableWithFirstKey": {overdueWithFirstKey, replayable, "", order.ErrKeyRetired},
		"ReplayableAndOverdue":   {overdue, replayable, "BUSY", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := saga.ResolveFailure(testCase.request, testCase.failure)
			require.ErrorIs(t, err, testCase.expectedErr)
			require.Equal(t, outbox.IsPermanent(testCase.expectedErr), outbox.IsPermanent(err))
			require.Equal(t, testCase.expectedCode, result.RejectionCode)
		})
	}
}
