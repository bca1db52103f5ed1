package order_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

func createOrderInStatus(t *testing.T, status order.Status) *order.Order {
	t.Helper()
	o := createOrder(t, newDetails([]order.Won{9000}, newPayment(order.Card, 9000)))
	if status == order.Failed {
		o.Expire(startTime.Add(time.Hour), policy, false)
	}
	for _, step := range []func() error{
		func() error { completeAllRequests(t, o); return nil },
		func() error { return o.Accept(shopCommand, 15) },
		func() error { return o.MarkReady(shopCommand) },
		func() error { return o.Dispatch(shopCommand) },
		func() error { return o.Complete(shopCommand, policy) },
	} {
		if o.Status != status {
			require.NoError(t, step())
		}
	}
	require.Equal(t, status, o.Status)
	return o
}

func TestCancel_DependsOnRoleAndStatus(t *testing.T) {
	t.Parallel()
	commands := []order.CommandContext{customerCommand, shopCommand, supportCommand}
	for status, allowed := range map[order.Status][]order.Role{
		order.Pending:    {order.RoleCustomer, order.RoleSupport},
		order.Placed:     {order.RoleCustomer, order.RoleShop, order.RoleSupport},
		order.Accepted:   {order.RoleShop, order.RoleSupport},
		order.Ready:      {order.RoleShop, order.RoleSupport},
		order.Dispatched: {order.RoleSupport},
		order.Completed:  {order.RoleSupport},
		order.Failed:     nil,
	} {
		for _, command := range commands {
			o := createOrderInStatus(t, status)
			err := o.Cancel(command, cancelRequest, policy)
			if slices.Contains(allowed, command.Actor.Role) {
				require.NoError(t, err, "%s, %s", status, command.Actor.Role)
				require.Equal(t, order.Cancelled, o.Status)
			} else {
				require.Equal(t, order.CodeWrongStatus, order.GetErrorCode(err), "%s, %s", status, command.Actor.Role)
				require.Equal(t, status, o.Status)
			}
		}
	}
}

func TestOrder_RejectsCancelAndRefundAfterCancellationPeriod(t *testing.T) {
	t.Parallel()
	o, lateCommand := createCompletedOrder(t, newCashDetails(9000)), supportCommand
	lateCommand.At = startTime.Add(policy.CancellationPeriod + time.Millisecond)
	require.Equal(t, order.CodeCancelPeriodOver, order.GetErrorCode(o.Cancel(lateCommand, cancelRequest, policy)))
	err := o.Refund(lateCommand, "k", order.RefundRequest{Amount: 1, Reason: order.Other}, policy)
	require.Equal(t, order.CodeCancelPeriodOver, order.GetErrorCode(err))

	lateCommand.At = startTime.Add(policy.CancellationPeriod)
	require.NoError(t, o.Cancel(lateCommand, cancelRequest, policy))
}

func TestTransition_IgnoresIfVersionOnRepeat(t *testing.T) {
	t.Parallel()
	o, staleCommand := createOrderInStatus(t, order.Dispatched), shopCommand
	staleCommand.IfVersion = []int{1}
	version := o.Version
	require.NoError(t, o.Accept(staleCommand, 0))
	require.Equal(t, order.CodeStaleVersion, order.GetErrorCode(o.Complete(staleCommand, policy)))
	require.Equal(t, version, o.Version)
}

func TestTransition_RejectsWrongStatus(t *testing.T) {
	t.Parallel()
	require.Equal(t,
		order.CodeWrongStatus, order.GetErrorCode(createOrderInStatus(t, order.Pending).Accept(supportCommand, 0)))
	require.Equal(t,
		order.CodeWrongStatus, order.GetErrorCode(createOrderInStatus(t, order.Placed).Complete(shopCommand, policy)))

	pickup := newCashDetails(9000)
	pickup.Fulfillment.Type = order.Pickup
	o := createOrder(t, pickup)
	require.NoError(t, o.Accept(shopCommand, 0))
	require.Equal(t, order.CodeWrongStatus, order.GetErrorCode(o.Dispatch(shopCommand)))
	require.NoError(t, o.Cancel(shopCommand, cancelRequest, policy))
	require.Equal(t, order.CodeWrongStatus, order.GetErrorCode(o.Complete(shopCommand, policy)))
}

func TestExpire_ActsExactlyAtDeadline(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		from, to order.Status
		timeout  time.Duration
	}{
		{order.Pending, order.Failed, policy.PaymentTimeout},
		{order.Placed, order.Cancelled, policy.AcceptanceTimeout},
		{order.Dispatched, order.Completed, policy.CompletionTimeout},
		{order.Completed, order.Completed, policy.CancellationPeriod},
	} {
		o := createOrderInStatus(t, testCase.from)
		o.Expire(startTime.Add(testCase.timeout-time.Millisecond), policy, false)
		require.Equal(t, testCase.from, o.Status)
		o.Expire(startTime.Add(testCase.timeout), policy, false)
		require.Equal(t, testCase.to, o.Status)
	}
}

func TestAccept_RejectsARepeatWithOtherPrepMinutes(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newCashDetails(9000))
	require.NoError(t, o.Accept(shopCommand, 20))
	require.Equal(t, order.CodeAlreadyApplied, order.GetErrorCode(o.Accept(shopCommand, 50)))
	require.NoError(t, o.Accept(shopCommand, 20))
	require.NoError(t, o.Accept(shopCommand, 0))
	require.Equal(t, 2, o.Version)
}

func TestExpire_ReasonDependsOnShopNotification(t *testing.T) {
	t.Parallel()
	deadline := startTime.Add(policy.AcceptanceTimeout)
	for isPending, expected := range map[bool]order.Reason{false: order.NotAccepted, true: order.ShopNotNotified} {
		o := createOrder(t, newCashDetails(9000))
		o.Expire(deadline, policy, isPending)
		require.Equal(t, expected, o.History[1].GetReason())
	}

	o := createOrder(t, newCashDetails(9000))
	o.RecordShopNotified(startTime.Add(time.Minute), policy)
	require.Equal(t, 1, o.Version, "a timely notification is not recorded")
	o.RecordShopNotified(startTime.Add(9*time.Minute), policy)
	o.RecordShopNotified(startTime.Add(15*time.Minute), policy)
	o.Expire(deadline, policy, true)
	require.Equal(t, order.Placed, o.Status)
	o.Expire(deadline.Add(9*time.Minute), policy, true)
	require.Equal(t, order.NotAccepted, o.History[2].GetReason())
}

func TestGetAtVersion_OmitsLaterCancelNote(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newCashDetails(9000))
	require.NoError(t, o.Cancel(customerCommand, order.CancelRequest{Reason: order.Other, Note: "주소를 잘못 적었어요"}, policy))
	previous, err := o.GetAtVersion(1)
	require.NoError(t, err)
	require.Equal(t, order.Placed, previous.Status)
	require.Empty(t, previous.CancelNote)
	_, err = o.GetAtVersion(3)
	require.Equal(t, order.CodeNotFound, order.GetErrorCode(err))
}
