package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

var scheduledTime = startTime.Add(7 * 24 * time.Hour)

func createScheduledOrder(t *testing.T) *order.Order {
	details := newDetails([]order.Won{10_000}, newPayment(order.Card, 7000), newPayment(order.Points, 3000))
	details.Fulfillment.ScheduledFor = scheduledTime
	o := createOrder(t, details)
	require.Equal(t, []order.RequestKind{order.HoldBenefits, order.ConfirmPayment, order.CommitBenefits},
		listKinds(completeAllRequests(t, o)))
	require.Equal(t, order.Scheduled, o.Status)
	return o
}

func TestScheduledOrder_CountsPeriodsFromRelease(t *testing.T) {
	t.Parallel()
	o, releaseTime := createScheduledOrder(t), scheduledTime.Add(-time.Hour)
	require.NoError(t, o.Revise(customerCommand, order.RevisionRequest{Note: new("문 앞")}))
	o.Expire(releaseTime.Add(-time.Millisecond), policy, false)
	require.Equal(t, order.Scheduled, o.Status)
	o.Expire(releaseTime, policy, false)
	require.Equal(t, []order.Role{order.RoleShop}, listRecipients(o, o.Version))
	require.Empty(t, listRecipients(o, o.Version-1), "a revision before the release")
	o.Expire(releaseTime.Add(policy.AcceptanceTimeout-time.Millisecond), policy, false)
	require.NoError(t, o.Accept(shopCommand, 0))
	o.Expire(scheduledTime.Add(policy.CompletionTimeout-time.Millisecond), policy, false)
	require.Equal(t, order.Accepted, o.Status)
	require.Empty(t, completeAllRequests(t, o))

	command := order.CommandContext{Actor: supportCommand.Actor, At: releaseTime.Add(policy.CancellationPeriod + 1)}
	requireErrorCode(t, order.CodeCancelPeriodOver, o.Cancel(command, cancelRequest, policy))
	command.At = releaseTime.Add(policy.CancellationPeriod)
	require.NoError(t, o.Cancel(command, cancelRequest, policy))
}

func TestScheduledOrder_IsRefundedWithoutNotifyingShop(t *testing.T) {
	t.Parallel()
	o := createScheduledOrder(t)
	require.NoError(t, o.Cancel(customerCommand, cancelRequest, policy))
	require.Equal(t, []order.Role{order.RoleCustomer}, listRecipients(o, o.Version))
	o.Expire(scheduledTime, policy, false)
	require.Equal(t, order.Cancelled, o.Status)
	completeAllRequests(t, o)
	require.EqualValues(t, 7000, o.Saga.Returned)
	requireFullyRefunded(t, o)
}

func TestValidateSchedule_NamesFieldAndTimes(t *testing.T) {
	t.Parallel()
	validate := func(scheduledFor, releaseAt time.Time) error {
		details := newCashDetails(10_000)
		details.Fulfillment.ScheduledFor, details.Fulfillment.ReleaseAt = scheduledFor, releaseAt
		if err := details.Normalize(); err != nil {
			return err
		}
		return details.ValidateSchedule(startTime)
	}
	past, soon := startTime.Add(-time.Second), startTime.Add(time.Minute)
	require.NoError(t, validate(scheduledTime, time.Time{}))
	require.NoError(t, validate(soon, time.Time{}), "the default release time may have passed")
	require.EqualError(t, validate(past, time.Time{}),
		"/fulfillment/scheduled_for is 2027-01-04T02:59:59Z, which is before the current time, 2027-01-04T03:00:00Z")
	require.ErrorContains(t, validate(scheduledTime.Add(time.Second), time.Time{}), "more than 7 days")
	require.ErrorContains(t, validate(soon, past), "/fulfillment/release_at is 2027-01-04T02:59:59Z, which is before")
	require.ErrorContains(t, validate(soon, scheduledTime), "which is after scheduled_for")
	require.EqualError(t, validate(time.Time{}, soon), "/fulfillment/release_at needs scheduled_for")
}
