package order_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

var courierCommand = newCommand(order.RoleDelivery)

func requireErrorCode(t *testing.T, expected order.Code, err error) {
	t.Helper()
	require.Equal(t, expected, order.GetErrorCode(err), "%v", err)
}

// requireNoChange requires that command succeeds without an event.
func requireNoChange(t *testing.T, o *order.Order, command func() error) {
	t.Helper()
	version := o.Version
	require.NoError(t, command())
	require.Equal(t, version, o.Version)
}

func listRecipients(o *order.Order, version int) (recipients []order.Role) {
	for _, notification := range o.ListNotifications(version) {
		recipients = append(recipients, notification.To)
	}
	return recipients
}

func TestRevise_ChangesOnlyGivenFields(t *testing.T) {
	t.Parallel()
	details := newCashDetails(10_000)
	details.Fulfillment.Note, details.Fulfillment.Location = "벨", &order.Location{Latitude: 37.5, Longitude: 127}
	o := createOrder(t, details)

	require.NoError(t, o.Revise(customerCommand, order.RevisionRequest{Note: new("")}))
	details.Fulfillment.Note = ""
	require.Equal(t, details.Fulfillment, o.Fulfillment)
	require.Equal(t, []order.Role{order.RoleShop}, listRecipients(o, o.Version))

	request := order.RevisionRequest{Address: new("망원로 2")}
	require.NoError(t, o.Revise(customerCommand, request))
	require.Nil(t, o.Fulfillment.Location, "the location of the previous address")
	require.NoError(t, o.Accept(shopCommand, 0))
	requireNoChange(t, o, func() error { return o.Revise(customerCommand, request) })

	request.Address = new("망원로 3")
	requireErrorCode(t, order.CodeWrongStatus, o.Revise(customerCommand, request))
	requireErrorCode(t, order.CodeInvalid, o.Revise(supportCommand, order.RevisionRequest{Address: new(" ")}))
	requireErrorCode(t, order.CodeInvalid, o.Revise(supportCommand, order.RevisionRequest{}))
	require.Equal(t, "망원로 2", o.Fulfillment.Address)
	require.NoError(t, o.Revise(supportCommand, request))
	require.NoError(t, o.Dispatch(shopCommand))
	requireErrorCode(t, order.CodeWrongStatus, o.Revise(supportCommand, order.RevisionRequest{Note: new("문 앞")}))
}

func TestDelay_ReplacesEstimateUpToLimit(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newCashDetails(10_000))
	requireErrorCode(t, order.CodeWrongStatus, o.Delay(shopCommand, 30))
	require.NoError(t, o.Accept(shopCommand, 20))
	for prepMinutes := 21; prepMinutes <= 70; prepMinutes++ {
		require.NoError(t, o.Delay(shopCommand, prepMinutes))
	}
	requireNoChange(t, o, func() error { return o.Delay(shopCommand, 70) })
	requireNoChange(t, o, func() error { return o.Accept(shopCommand, 20) })
	require.ErrorContains(t, o.Delay(shopCommand, 71), "50 events of the type order.delayed at most")
	require.Equal(t, 70, o.PrepMinutes)
	require.Equal(t, []order.Role{order.RoleCustomer}, listRecipients(o, o.Version))
	require.Empty(t, listRecipients(o, o.Version-1), "a replaced estimate")
}

func TestSubstitute_RefundsNetDifferenceOnce(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{10_000, 10_000})
	details.Coupon = &order.Coupon{Code: "C", Amount: 2000}
	o := createAcceptedOrder(t, withPayment(details, order.Card))
	acceptedVersion := o.Version
	require.EqualError(t, o.Substitute(shopCommand, "key", newSubstitution(0, 10_001)),
		"/line costs 10001 won, and the units that it replaces 10000")

	request := newSubstitution(0, 8000)
	request.Line.Note = "파 빼고"
	require.NoError(t, o.Substitute(shopCommand, "key", request))
	require.EqualValues(t, 1800, o.SumRefunds().Gateway)
	require.Equal(t, append(details.Lines, request.Line), o.ListLines())
	requireNoChange(t, o, func() error { return o.Substitute(shopCommand, "key", request) })
	require.ErrorIs(t, o.Substitute(shopCommand, "key", newSubstitution(1, 8000)), order.ErrKeyReused)
	requireErrorCode(t, order.CodeRefundExceedsBalance, o.Substitute(shopCommand, "other", request))
	accepted, err := o.GetAtVersion(acceptedVersion)
	require.NoError(t, err)
	require.Equal(t, details.Lines, accepted.ListLines())

	require.EqualValues(t, 9000, recordRefund(t, o, "1", newUnitRefundRequest(1)).Split.Gateway)
	require.Equal(t, order.Accepted, o.Status)
	require.EqualValues(t, 7200, recordRefund(t, o, "2", newUnitRefundRequest(2)).Split.Gateway)
	require.Equal(t, order.Cancelled, o.Status)
}

func TestSubstitute_LimitsSizeOfSubstitutes(t *testing.T) {
	t.Parallel()
	o, request := createAcceptedOrder(t, newCashDetails(10_000)), newSubstitution(0, 10_000)
	request.Line.Options = slices.Repeat([]order.Option{{ID: "o", Name: strings.Repeat("김", 200)}}, 30)
	require.NoError(t, o.Substitute(shopCommand, "first", request))
	request.Replaced.Index = 1
	require.ErrorContains(t, o.Substitute(shopCommand, "second", request), "and the limit is 32768")
}

func TestRefund_RejectsPartThatGatewayCannotReturn(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{10_000})
	details.Fulfillment.Fee = 3000
	o := createOrder(t, withPayment(details, order.Card))
	o.RecordResult(acquireLease(t, o, order.ProviderPayments), order.ProviderResult{RefundsOnlyInFull: true}, startTime)
	require.NoError(t, o.Accept(shopCommand, 0))
	requireErrorCode(t, order.CodePartialRefundUnsupported,
		o.Refund(shopCommand, "key", order.RefundRequest{Amount: 1000, Reason: order.Other}, policy))
	requireErrorCode(t, order.CodePartialRefundUnsupported, o.Substitute(shopCommand, "key", newSubstitution(0, 9000)))
	require.NoError(t, o.Substitute(shopCommand, "key", newSubstitution(0, 10_000)))

	recordRefund(t, o, "last line", newUnitRefundRequest(1))
	requests := completeAllRequests(t, o)
	require.Len(t, requests, 1, "the refund and the cancellation's remainder need one request")
	require.EqualValues(t, 13_000, requests[0].Amount)
}

func TestExternalPayment_IsRefundedManually(t *testing.T) {
	t.Parallel()
	details := newDetails([]order.Won{10_000}, newPayment(order.External, 7000), newPayment(order.Points, 3000))
	for name, endOrder := range map[string]func(o *order.Order){
		"Failed": func(o *order.Order) { o.Expire(startTime.Add(time.Hour), policy, false) },
		"CancelledPending": func(o *order.Order) {
			require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))
		},
		"CancelledPlaced": func(o *order.Order) {
			completeAllRequests(t, o)
			require.NoError(t, o.Cancel(supportCommand, cancelRequest, policy))
		},
	} {
		o := createOrder(t, details)
		endOrder(o)
		completeAllRequests(t, o)
		require.Equal(t, order.RefundManual, o.GetRefundStatus(0), name)
		require.NoError(t, o.SettleManualRefund(supportCommand, 0), name)
		require.EqualValues(t, 7000, o.History[o.Version-1].GetAmount(), name)
		require.Equal(t, order.RefundSettled, o.GetRefundStatus(0), name)
	}
}

func TestFailDelivery_LeavesOrderToSupport(t *testing.T) {
	t.Parallel()
	o := createAcceptedOrder(t, newCashDetails(10_000))
	requireErrorCode(t, order.CodeWrongStatus, o.FailDelivery(courierCommand, order.CustomerAbsent))
	require.NoError(t, o.Dispatch(courierCommand))
	require.NoError(t, o.FailDelivery(courierCommand, order.CustomerAbsent))
	require.Empty(t, listRecipients(o, o.Version-1), "the dispatch")
	requireNoChange(t, o, func() error { return o.FailDelivery(courierCommand, order.CustomerAbsent) })
	requireErrorCode(t, order.CodeAlreadyApplied, o.FailDelivery(courierCommand, order.Other))

	o.Expire(startTime.Add(1000*time.Hour), policy, false)
	requireErrorCode(t, order.CodeWrongStatus, o.Complete(courierCommand, policy))
	require.Equal(t, order.Dispatched, o.Status)
	requireErrorCode(t, order.CodeWrongStatus, o.AssignCourier(shopCommand, "rider-2"))

	lateCommand := order.CommandContext{Actor: supportCommand.Actor, At: startTime.Add(2 * policy.CancellationPeriod)}
	require.NoError(t, order.Replay(o.Number, o.Details, o.History).Cancel(lateCommand, cancelRequest, policy))
	require.NoError(t, o.Complete(supportCommand, policy))
}

func TestCancellationRequest_HasOneResult(t *testing.T) {
	t.Parallel()
	deadline := startTime.Add(5 * time.Minute)
	for name, test := range map[string]struct {
		answer          func(o *order.Order) error
		expectedRequest order.CancellationRequestStatus
		expectedStatus  order.Status
	}{
		"Approved": {
			func(o *order.Order) error { return o.ApproveCancellation(shopCommand) },
			order.CancellationApproved, order.Cancelled,
		},
		"Cancelled": {
			func(o *order.Order) error { return o.Cancel(shopCommand, cancelRequest, policy) },
			order.CancellationApproved, order.Cancelled,
		},
		"Rejected": {
			func(o *order.Order) error { return o.RejectCancellation(shopCommand) },
			order.CancellationRejected, order.Accepted,
		},
		"Dispatched": {
			func(o *order.Order) error { return o.Dispatch(courierCommand) },
			order.CancellationRejected, order.Dispatched,
		},
		"Expired": {
			func(o *order.Order) error { o.Expire(deadline, policy, false); return nil },
			order.CancellationExpired, order.Accepted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := createAcceptedOrder(t, newCashDetails(10_000))
			requireErrorCode(t, order.CodeWrongStatus, o.ApproveCancellation(shopCommand))
			require.NoError(t, o.RequestCancellation(customerCommand, order.CustomerRequest))
			o.Expire(deadline.Add(-time.Millisecond), policy, false)
			requireErrorCode(t, order.CodeWrongStatus,
				o.ApproveCancellation(order.CommandContext{Actor: shopCommand.Actor, At: deadline}))
			require.Equal(t, order.CancellationOpen, o.CancellationRequest)

			require.NoError(t, test.answer(o))
			requireNoChange(t, o, func() error { return test.answer(o) })
			requireNoChange(t, o, func() error { return o.RequestCancellation(customerCommand, order.CustomerRequest) })
			approvalErr, rejectionErr := o.ApproveCancellation(shopCommand), o.RejectCancellation(shopCommand)
			require.Equal(t, test.expectedRequest == order.CancellationApproved, approvalErr == nil)
			require.Equal(t, test.expectedRequest == order.CancellationRejected, rejectionErr == nil)
			require.Equal(t, test.expectedRequest, o.CancellationRequest)
			require.Equal(t, test.expectedStatus, o.Status)
			timer, _ := o.GetTimer()
			require.Equal(t, !o.Status.HasEnded(), timer == order.AwaitingCompletion)
		})
	}
}

func TestGetPickupCode_DiffersForNearbyOrders(t *testing.T) {
	t.Parallel()
	codes := map[string]bool{}
	for i := range order.Number(10_000) {
		codes[order.GetPickupCode(orderNumber+i)] = true
	}
	require.Len(t, codes, 10_000)
	require.Regexp(t, "^[2-9A-HJ-NP-Z]{4}$", order.GetPickupCode(orderNumber))
}
