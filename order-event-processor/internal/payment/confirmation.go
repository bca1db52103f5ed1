package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/order-event-processor/internal/saga"
)

// confirmationDeadline is the age of a request after which a confirmation can no longer take effect:
// the last attempt was sent within the gateway's window, and has had minutes to arrive.
const confirmationDeadline = toss.ConfirmWindow + 5*time.Minute

var (
	declinedResult = order.ProviderResult{RejectionCode: "not charged", Reason: order.PaymentDeclined}
	mismatchResult = order.ProviderResult{RejectionCode: "not this order's", Reason: order.PaymentMismatch}

	// errNotConfirmed means that the gateway shows no result of any confirmation so far.
	errNotConfirmed = outbox.MarkEntryError(errors.New("the payment is not confirmed"))
)

// confirmPayment charges the order's payment. Unless the gateway charges or declines the card in its response,
// the result comes from a look-up. A retry starts with one, since the idempotency key may only replay an error.
func (g Gateway) confirmPayment(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (order.ProviderResult, error) {
	if request.IsRetry {
		result, err := g.lookUpResult(ctx, o, request)
		age := time.Since(request.RecordedAt)
		switch {
		case !errors.Is(err, errNotConfirmed):
			return result, err
		case age > confirmationDeadline:
			return declinedResult, nil
		case age > toss.ConfirmWindow:
			return result, err
		}
	}

	payment, confirmErr := g.Confirm(ctx,
		request.GetIdempotencyKey(), o.GetGatewayPayment().Key, o.GetGatewayOrderID(), int64(request.Amount))
	if confirmErr == nil {
		return getResult(o, payment)
	}
	if provider.IsRejection(confirmErr, toss.CodeRejectCardPayment, toss.CodeRejectCardCompany) {
		return declinedResult, nil
	}
	result, err := g.lookUpResult(ctx, o, request)
	switch {
	case !errors.Is(err, errNotConfirmed):
		return result, err
	case toss.GetReplayableCode(confirmErr) != "",
		provider.IsRejection(confirmErr, toss.CodeAlreadyProcessedPayment):
		return result, saga.RetireKey(confirmErr)
	case provider.IsRejection(confirmErr):
		return declinedResult, nil
	default:
		return result, confirmErr
	}
}

// lookUpResult returns the result that the payment's state implies for the order. It returns errNotConfirmed if
// the payment is unknown to the gateway or still unconfirmed, and another error while a charge's owner is unknown.
func (g Gateway) lookUpResult(
	ctx context.Context, o *order.Order, request order.ProviderRequest,
) (order.ProviderResult, error) {
	payment, err := g.Lookup(ctx, o.GetGatewayPayment().Key)
	if toss.IsPaymentNotFound(err) {
		return order.ProviderResult{}, errNotConfirmed
	}
	if provider.IsRejection(err) {
		return order.ProviderResult{}, parkAfterDeadline(request, fmt.Errorf("look up the payment: %w", err))
	}
	if err != nil {
		return order.ProviderResult{}, fmt.Errorf("look up the payment: %w", err)
	}
	result, err := getResult(o, payment)
	if err != nil || result.RejectionCode != "" || result.OpenedVirtualAccount {
		return result, err
	}

	candidates, err := g.ListOrdersByPaymentKey(ctx, o.GetGatewayPayment().Key)
	if err != nil {
		return order.ProviderResult{}, parkAfterDeadline(request, err)
	}
	switch o.DecideOwnership(candidates) {
	case order.OwnedByThisOrder:
		return result, nil
	case order.OwnedByOtherOrder:
		return mismatchResult, nil
	default:
		return order.ProviderResult{}, parkAfterDeadline(request, order.ErrChargeConflict)
	}
}

// parkAfterDeadline returns cause as an error of one entry, non-retryable if request is older than
// confirmationDeadline.
func parkAfterDeadline(request order.ProviderRequest, cause error) error {
	if time.Since(request.RecordedAt) > confirmationDeadline {
		return outbox.Permanent(fmt.Errorf("the charge is in doubt: %w", cause))
	}
	return outbox.MarkEntryError(cause)
}

// getResult returns the result of a confirmation, assuming that a charge belongs to the order.
// It returns errNotConfirmed if the payment's status is not final.
func getResult(o *order.Order, payment toss.Payment) (order.ProviderResult, error) {
	switch {
	case payment.OrderID != o.GetGatewayOrderID() || order.Won(payment.TotalAmount) != o.GetGatewayPayment().Amount:
		return mismatchResult, nil
	case payment.Status == toss.StatusWaitingForDeposit:
		return order.ProviderResult{OpenedVirtualAccount: true, Reason: order.PaymentMethodUnsupported}, nil
	case payment.Status == toss.StatusAborted, payment.Status == toss.StatusExpired,
		payment.Status == toss.StatusCanceled && payment.Method == toss.MethodVirtualAccount:
		return declinedResult, nil
	case !payment.IsCharged():
		return order.ProviderResult{}, fmt.Errorf("%w: its status is %s", errNotConfirmed, payment.Status)
	}

	result := order.ProviderResult{
		Method: toOrderMethod(payment.Method), RefundsOnlyInFull: !lo.FromPtrOr(payment.IsPartialCancelable, true),
	}
	if payment.CashReceipt != nil {
		result.ReceiptKey = payment.CashReceipt.ReceiptKey
	}
	if payment.Status != toss.StatusDone {
		// The payment was cancelled at the gateway, so it no longer pays for the order.
		result.Reason = order.PaymentDeclined
	}
	return result, nil
}

// toOrderMethod maps Toss's methods to the two that differ for cash receipts. An empty method stays empty.
func toOrderMethod(method string) order.Method {
	switch method {
	case "":
		return ""
	case toss.MethodTransfer, toss.MethodVirtualAccount:
		return order.BankTransfer
	default:
		return order.Card
	}
}
