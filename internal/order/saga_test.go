package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

// newMixedDetails returns two lines of 10,000 with a coupon of 5,000, paid by card and points.
func newMixedDetails() order.Details {
	details := newDetails([]order.Won{10_000, 10_000}, newPayment(order.Card, 10_000), newPayment(order.Points, 5000))
	details.Coupon = &order.Coupon{Code: "WELCOME", Amount: 5000}
	return details
}

func TestSaga_HoldsThenChargesThenCommits(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newMixedDetails())
	require.Equal(t, []order.RequestKind{order.HoldBenefits, order.ConfirmPayment, order.CommitBenefits},
		listKinds(completeAllRequests(t, o)))
	require.Equal(t, order.Placed, o.Status)
}

func TestSaga_FailsOrderAndReleasesHoldOnDecline(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newMixedDetails())
	o.RecordResult(acquireLease(t, o, order.ProviderBenefits), order.ProviderResult{}, startTime)
	result := order.ProviderResult{RejectionCode: "no", Reason: order.PaymentDeclined}
	o.RecordResult(acquireLease(t, o, order.ProviderPayments), result, startTime)
	require.Equal(t, order.Failed, o.Status)
	require.Equal(t, []order.RequestKind{order.ReleaseBenefits}, listKinds(completeAllRequests(t, o)))
}

func TestSaga_ReturnsChargeRecordedAfterCancellation(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newMixedDetails())
	o.RecordResult(acquireLease(t, o, order.ProviderBenefits), order.ProviderResult{}, startTime)
	charge := acquireLease(t, o, order.ProviderPayments)
	require.NoError(t, o.Cancel(customerCommand, cancelRequest, policy))
	o.RecordResult(charge, order.ProviderResult{}, startTime)

	require.ElementsMatch(t,
		[]order.RequestKind{order.ReturnPayment, order.ReleaseBenefits}, listKinds(completeAllRequests(t, o)))
	require.Equal(t, order.Cancelled, o.Status)
	require.EqualValues(t, 10_000, o.Saga.Returned)
}

func TestProviderRequest_KeepsKeyAndRecordsResultOnce(t *testing.T) {
	t.Parallel()
	o := createOrder(t, newDetails([]order.Won{9000}, newPayment(order.Card, 9000)))
	first := acquireLease(t, o, order.ProviderPayments)
	_, err := o.AcquireLease(order.ProviderPayments, policy, newLeaseOptions(startTime.Add(time.Second)))
	require.ErrorIs(t, err, order.ErrLeased)

	require.NoError(t, o.Cancel(customerCommand, cancelRequest, policy))
	second, err := o.AcquireLease(order.ProviderPayments, policy, newLeaseOptions(startTime.Add(time.Hour)))
	require.NoError(t, err)
	require.Equal(t, first.Key, second.Key)
	require.Equal(t, first.RecordedAt, second.RecordedAt)

	o.RecordResult(second, order.ProviderResult{}, startTime)
	version := o.Version
	o.RecordResult(first, order.ProviderResult{}, startTime)
	require.Equal(t, version, o.Version)
}

func TestSaga_RetriesRejectedRefundWithNewKey(t *testing.T) {
	t.Parallel()
	o := createCompletedOrder(t, newMixedDetails())
	recordRefund(t, o, "k", newUnitRefundRequest(0))
	require.Equal(t, order.RefundPending, o.GetRefundStatus(0))

	rejected := acquireLease(t, o, order.ProviderPayments)
	result := order.ProviderResult{RejectionCode: "NOT_CANCELABLE_PAYMENT"}
	o.RecordResult(rejected, result, startTime)
	require.Equal(t, order.RefundRejected, o.GetRefundStatus(0))

	retries := completeAllRequests(t, o)
	require.Len(t, retries, 1)
	require.NotEqual(t, rejected.Key, retries[0].Key)
	require.Equal(t, order.RefundSettled, o.GetRefundStatus(0))
	require.Empty(t, o.GetRejectionCode(order.ProviderPayments))
}

func TestSaga_ClosesAVirtualAccount(t *testing.T) {
	t.Parallel()
	o := createOrderInStatus(t, order.Pending)
	result := order.ProviderResult{OpenedVirtualAccount: true, Reason: order.PaymentMethodUnsupported}
	o.RecordResult(acquireLease(t, o, order.ProviderPayments), result, startTime)
	require.Equal(t, order.Failed, o.Status)
	require.Equal(t, []order.RequestKind{order.CloseVirtualAccount}, listKinds(completeAllRequests(t, o)))
	require.Zero(t, o.Saga.Charged)
}

func TestReleaseLease_RetiresAnIdempotencyKeyOnce(t *testing.T) {
	t.Parallel()
	o := createOrderInStatus(t, order.Pending)
	first := acquireLease(t, o, order.ProviderPayments)
	require.Equal(t, "deployment-1-20270104-000012345-confirm-1", first.GetIdempotencyKey())
	require.False(t, first.IsRetry)
	o.ReleaseLease(first, order.ErrKeyRetired, startTime)
	o.ReleaseLease(first, order.ErrKeyRetired, startTime)
	_, err := o.AcquireLease(order.ProviderPayments, policy, newLeaseOptions(startTime))
	require.ErrorIs(t, err, order.ErrLeased)

	second, err := o.AcquireLease(order.ProviderPayments, policy, newLeaseOptions(startTime.Add(time.Minute)))
	require.NoError(t, err)
	require.Equal(t, first.GetIdempotencyKey()+"-1", second.GetIdempotencyKey())
	require.True(t, second.IsRetry)
}
