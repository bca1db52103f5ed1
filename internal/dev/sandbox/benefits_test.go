package sandbox_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/provider/benefits"
)

func newHold(number string, points int64, coupon string) benefits.Hold {
	hold := benefits.Hold{ID: number, CustomerID: "customer", Points: points, CouponCode: coupon}
	if coupon != "" {
		hold.CouponAmount = 3000
	}
	return hold
}

func (f fixture) requireSpent(number string, points, coupon int64) {
	f.t.Helper()
	ledger := f.getLedger(number)
	require.Equal(f.t, []int64{points, coupon}, []int64{ledger.PointsSpent, ledger.CouponSpent})
}

func TestBenefits_HoldIsAtomicAndRejectionIsReplayed(t *testing.T) {
	t.Parallel()
	f, ctx := startValidatingFixture(t), t.Context()
	for range 2 {
		require.NoError(t, f.benefits.Hold(ctx, newHold(firstNumber, 60_000, "A")))
	}
	f.requireSpent(firstNumber, 60_000, 3000)
	requireRejection(t, f.benefits.Hold(ctx, newHold(firstNumber, 1, "A")), benefits.CodeMismatch)
	requireRejection(t, f.benefits.Hold(ctx, newHold(secondNumber, 40_001, "B")), benefits.CodeInsufficientPoints)
	requireRejection(t, f.benefits.Hold(ctx, newHold(thirdNumber, 40_000, "A")), benefits.CodeCouponUnavailable)
	requireRejection(t, f.benefits.Hold(ctx, newHold(thirdNumber, 0, "")), "invalid_request")
	require.NoError(t, f.benefits.Hold(ctx, newHold("20270104-000000004", 40_000, "B")))

	require.NoError(t, f.benefits.Release(ctx, firstNumber))
	requireRejection(t, f.benefits.Hold(ctx, newHold(secondNumber, 40_001, "B")), benefits.CodeInsufficientPoints)
	requireRejection(t, f.benefits.Commit(ctx, secondNumber), benefits.CodeUnknownHold)
	f.requireSpent(secondNumber, 0, 0)
	require.EqualValues(t, 1, f.getStats().OpenHolds)
}

func TestBenefits_ReleaseRevertsOrBlocksHold(t *testing.T) {
	t.Parallel()
	f, ctx := startValidatingFixture(t), t.Context()
	require.NoError(t, f.benefits.Hold(ctx, newHold(firstNumber, sandbox.StartingPoints, "A")))
	for _, number := range []string{firstNumber, firstNumber, secondNumber} {
		require.NoError(t, f.benefits.Release(ctx, number))
		requireRejection(t, f.benefits.Hold(ctx, newHold(number, sandbox.StartingPoints, "A")), benefits.CodeReleased)
		requireRejection(t, f.benefits.Commit(ctx, number), benefits.CodeReleased)
		f.requireSpent(number, 0, 0)
	}
	require.Zero(t, f.getStats().OpenHolds)
	require.NoError(t, f.benefits.Hold(ctx, newHold(thirdNumber, sandbox.StartingPoints, "A")))
	requireRejection(t, f.benefits.Hold(ctx, newHold("20270104-000000004", 1, "")), benefits.CodeInsufficientPoints)
}

func TestBenefits_GiveBackReturnsPartOfCommittedHold(t *testing.T) {
	t.Parallel()
	f, ctx := startValidatingFixture(t), t.Context()
	requireRejection(t, f.benefits.GiveBack(ctx, firstNumber, "a", 1, false), benefits.CodeUnknownHold)
	require.NoError(t, f.benefits.Hold(ctx, newHold(firstNumber, 5000, "A")))
	requireRejection(t, f.benefits.GiveBack(ctx, firstNumber, "a", 1, false), benefits.CodeNotCommitted)
	for range 2 {
		require.NoError(t, f.benefits.Commit(ctx, firstNumber))
		require.NoError(t, f.benefits.GiveBack(ctx, firstNumber, "a", 2000, false))
		require.NoError(t, f.benefits.Hold(ctx, newHold(firstNumber, 5000, "A")))
	}
	f.requireSpent(firstNumber, 3000, 3000)
	require.Zero(t, f.getStats().OpenHolds)
	requireRejection(t, f.benefits.Release(ctx, firstNumber), benefits.CodeCommitted)
	requireRejection(t, f.benefits.GiveBack(ctx, firstNumber, "a", 1, false), benefits.CodeMismatch)
	requireRejection(t, f.benefits.GiveBack(ctx, firstNumber, "b", 3001, true), benefits.CodeExceedsHold)

	require.NoError(t, f.benefits.GiveBack(ctx, firstNumber, "c", 3000, true))
	f.requireSpent(firstNumber, 0, 0)
	require.NoError(t, f.benefits.Hold(ctx, newHold(secondNumber, sandbox.StartingPoints, "A")))
	require.NoError(t, f.benefits.GiveBack(ctx, firstNumber, "c", 3000, true))
	requireRejection(t, f.benefits.GiveBack(ctx, firstNumber, "d", 0, true), benefits.CodeExceedsHold)
	requireRejection(t, f.benefits.Hold(ctx, newHold(thirdNumber, 0, "A")), benefits.CodeCouponUnavailable)
}

func TestBenefits_ConcurrentHoldsUseCouponOnce(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	var requests sync.WaitGroup
	var successCount atomic.Int32
	for i := range 20 {
		requests.Go(func() {
			if f.benefits.Hold(t.Context(), newHold(fmt.Sprintf("20270104-%09d", i), 0, "A")) == nil {
				successCount.Add(1)
			}
		})
	}
	requests.Wait()
	require.EqualValues(t, 1, successCount.Load())
}
