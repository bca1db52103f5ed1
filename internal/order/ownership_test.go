package order_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/order"
)

// candidate is an order whose worker confirms a shared payment, one step at a time.
type candidate struct {
	order *order.Order
	// recordResult stores what the previous step decided. Other candidates can act in between.
	recordResult func()
}

// runStep leases the confirmation, decides its result or records it. isCharged is the gateway's state.
func (testCase *candidate) runStep(t *rapid.T, orders []*order.Order, isCharged *bool) {
	o := testCase.order
	request, isPending := o.FindPendingRequest(order.ProviderPayments)
	switch {
	case testCase.recordResult != nil:
		testCase.recordResult()
		testCase.recordResult = nil
		return
	case o.Status != order.Pending:
		return
	case !isPending:
		acquireLease(t, o, order.ProviderPayments)
		return
	}
	ownership := o.DecideOwnership(orders)
	if !*isCharged && rapid.Bool().Draw(t, "the response arrives") {
		ownership = order.OwnedByThisOrder
	}
	*isCharged = true
	testCase.recordResult = func() {
		switch ownership {
		case order.OwnedByThisOrder:
			o.RecordResult(request, order.ProviderResult{}, startTime)
		case order.OwnedByOtherOrder:
			result := order.ProviderResult{RejectionCode: "mismatch", Reason: order.PaymentMismatch}
			o.RecordResult(request, result, startTime)
		default:
			o.ReleaseLease(request, order.ErrChargeConflict, startTime)
		}
	}
}

func TestDecideOwnership_GivesAChargeToExactlyOneOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		orders := make([]*order.Order, rapid.IntRange(1, 4).Draw(t, "order count"))
		candidates := make([]*candidate, len(orders))
		for i := range orders {
			orders[i] = createOrder(t, newDetails([]order.Won{9000}, newPayment(order.Card, 9000)))
			orders[i].Number += order.Number(i)
			candidates[i] = &candidate{order: orders[i]}
		}
		var isCharged bool
		for _, index := range rapid.SliceOfN(rapid.IntRange(0, len(orders)-1), 10, 40).Draw(t, "schedule") {
			candidates[index].runStep(t, orders, &isCharged)
		}
		for stepIndex := range 10 * len(orders) {
			candidates[stepIndex%len(orders)].runStep(t, orders, &isCharged)
		}

		var placedCount int
		for _, o := range orders {
			require.NotEqual(t, order.Pending, o.Status)
			if o.Status == order.Placed {
				placedCount++
			}
		}
		require.Equal(t, 1, placedCount)
	})
}
