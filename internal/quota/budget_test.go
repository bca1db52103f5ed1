package quota

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

func reserveBytes(t *testing.T, budget *Budget, callerID string, byteCount int) (*Reservation, error) {
	t.Helper()
	ctx, reservation := budget.Attach(t.Context(), order.Actor{Role: order.RoleCustomer, ID: callerID})
	return reservation, Reserve(ctx, byteCount)
}

func TestBudget_BoundsEachCallerAndTheTotal(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget()
		for _, request := range []struct {
			callerID  string
			byteCount int
			expected  error
		}{
			{"a", 2 * TotalBytes, nil},
			{"a", ExemptBytes + 1, order.ErrOverloaded},
			{"b", CallerBytes, nil},
			{"c", MediumBytes + 1, order.ErrOverloaded},
			{"c", MediumBytes, nil},
			{"a", ExemptBytes, nil},
		} {
			reservation, err := reserveBytes(t, budget, request.callerID, request.byteCount)
			require.ErrorIs(t, err, request.expected, "%+v", request)
			t.Cleanup(reservation.Release)
		}
	})
}

func TestBudget_BoundsWaitersAndServesThemAfterRelease(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget()
		holder, err := reserveBytes(t, budget, "a", CallerBytes)
		require.NoError(t, err)
		results := make(chan error)
		for range maxCallerWaiters + 1 {
			go func() {
				reservation, err := reserveBytes(t, budget, "a", CallerBytes)
				reservation.Release()
				results <- err
			}()
		}
		require.ErrorIs(t, <-results, order.ErrOverloaded)

		time.Sleep(WaitTimeout / 2)
		holder.Release()
		for range maxCallerWaiters {
			require.NoError(t, <-results)
		}
		require.Empty(t, budget.shares)
	})
}
