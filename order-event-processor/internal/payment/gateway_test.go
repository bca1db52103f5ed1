package payment_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider/toss"
	"github.com/jumun/jumun/order-event-processor/internal/payment"
)

// exchange is an expected request, identified by the last segment of its path, and its response.
type exchange struct {
	request string
	// requestBody, if set, is the expected JSON.
	requestBody string
	status      int
	body        string
}

const (
	confirm, cancel, lookup = "confirm", "cancel", "pay-1"

	orderNumber order.Number = 20270104_000012345

	done, unknown, rejected, parked, newKey = "done", "unknown", "rejected", "parked", "new key"
	declined, mismatch                      = string(order.PaymentDeclined), string(order.PaymentMismatch)
)

func respondError(request string, status int, code string) exchange {
	return exchange{request: request, status: status, body: fmt.Sprintf(`{"code":%q,"message":"no"}`, code)}
}

func respondPayment(request, status string, balance int) exchange {
	const format = `{"orderId":"cart-17","status":%q,"totalAmount":9000,"balanceAmount":%d}`
	return exchange{request: request, status: http.StatusOK, body: fmt.Sprintf(format, status, balance)}
}

func (e exchange) expectBody(body string) exchange {
	e.requestBody = body
	return e
}

func newOrder(number order.Number, pendingRequests ...order.ProviderRequest) *order.Order {
	payments := []order.Payment{{Method: order.Card, Amount: 9000, Key: "pay-1", GatewayOrderID: "cart-17"}}
	return &order.Order{Number: number, Details: order.Details{Payments: payments}, PendingRequests: pendingRequests}
}

// newRequest returns a first attempt if age is zero, and otherwise a retry.
func newRequest(kind order.RequestKind, amount order.Won, age time.Duration) order.ProviderRequest {
	return order.ProviderRequest{
		Kind: kind, Key: "key", Amount: amount, RecordedAt: time.Now().Add(-age), IsRetry: age > 0,
	}
}

func describeResult(result order.ProviderResult, err error) string {
	switch {
	case outbox.IsPermanent(err):
		return parked
	case errors.Is(err, order.ErrKeyRetired):
		return newKey
	case err != nil:
		return unknown
	case result.Reason != "":
		return string(result.Reason)
	case result.RejectionCode != "":
		return rejected
	default:
		return done
	}
}

func TestGateway_ConfirmPayment(t *testing.T) {
	t.Parallel()
	notFound, charged := respondError(lookup, 404, toss.CodeNotFoundPayment), respondPayment(lookup, "DONE", 9000)
	serverError := respondError(confirm, 500, "COMMON_ERROR")
	alreadyProcessed := respondError(confirm, 400, toss.CodeAlreadyProcessedPayment)
	otherPayment := exchange{
		request: lookup, status: 200, body: `{"orderId":"cart-17","status":"DONE","totalAmount":5}`,
	}
	for name, testCase := range map[string]struct {
		age       time.Duration
		exchanges []exchange
		expected  string
	}{
		"Charged":  {0, []exchange{respondPayment(confirm, "DONE", 9000)}, done},
		"Declined": {0, []exchange{respondError(confirm, 403, toss.CodeRejectCardPayment)}, declined},
		"OtherRejection": {
			0, []exchange{respondError(confirm, 400, toss.CodeInvalidRequest), notFound}, declined,
		},
		"WrongSecretKey": {0, []exchange{
			respondError(confirm, 400, "INVALID_API_KEY"), respondError(lookup, 400, "INVALID_API_KEY"),
		}, unknown},
		"UnknownMerchant":    {0, []exchange{respondError(confirm, 404, "NOT_FOUND_MERCHANT"), notFound}, newKey},
		"ChargedDespite500":  {0, []exchange{serverError, charged}, done},
		"AlreadyProcessed":   {0, []exchange{alreadyProcessed, charged}, done},
		"NotChargedAfter500": {0, []exchange{serverError, notFound}, newKey},
		"StillProcessing": {
			0, []exchange{respondError(confirm, 409, toss.CodeRequestProcessing), notFound}, unknown,
		},
		"ProxyError":            {0, []exchange{respondError(confirm, 504, "gateway_timeout"), notFound}, unknown},
		"Aborted":               {0, []exchange{serverError, respondPayment(lookup, "ABORTED", 9000)}, declined},
		"OtherAmount":           {0, []exchange{alreadyProcessed, otherPayment}, mismatch},
		"RetryLooksUpFirst":     {time.Second, []exchange{charged}, done},
		"RetryConfirms":         {time.Second, []exchange{notFound, respondPayment(confirm, "DONE", 9000)}, done},
		"CancelledBeforeRetry":  {time.Second, []exchange{respondPayment(lookup, "PARTIAL_CANCELED", 6000)}, declined},
		"NotSentAfterWindow":    {11 * time.Minute, []exchange{notFound}, unknown},
		"NotFoundAfterDeadline": {16 * time.Minute, []exchange{notFound}, declined},
		"OutageNeverDeclines":   {16 * time.Minute, []exchange{respondError(lookup, 500, "COMMON_ERROR")}, unknown},
		"VirtualAccount": {
			0, []exchange{respondPayment(confirm, "WAITING_FOR_DEPOSIT", 9000)}, string(order.PaymentMethodUnsupported),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			request := newRequest(order.ConfirmPayment, 9000, testCase.age)
			result, err := newGateway(t, testCase.exchanges).Send(t.Context(), newOrder(orderNumber), request)
			require.Equal(t, testCase.expected, describeResult(result, err))
		})
	}
}

func TestGateway_DecidesChargeOwnership(t *testing.T) {
	t.Parallel()
	pending := order.ProviderRequest{Kind: order.ConfirmPayment}
	conflicting := order.ProviderRequest{Kind: order.ConfirmPayment, HasConflict: true}
	owner := newOrder(orderNumber + 1)
	owner.Saga.Charged = 9000
	for name, testCase := range map[string]struct {
		age      time.Duration
		other    *order.Order
		listErr  error
		expected string
	}{
		"OnlyThisOrder":           {time.Second, newOrder(orderNumber, pending), nil, done},
		"OtherRecordedCharge":     {time.Second, owner, nil, mismatch},
		"OtherIsConfirming":       {time.Second, newOrder(orderNumber-1, pending), nil, unknown},
		"LowerNumberHasConflict":  {time.Second, newOrder(orderNumber-1, conflicting), nil, mismatch},
		"HigherNumberHasConflict": {time.Second, newOrder(orderNumber+1, conflicting), nil, unknown},
		"ShardIsDown":             {time.Second, nil, errors.New("shard 1 is down"), unknown},
		"ShardIsDownAfterWindow":  {time.Hour, nil, errors.New("shard 1 is down"), parked},
		"ConflictAfterWindow":     {time.Hour, newOrder(orderNumber-1, pending), nil, parked},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gateway := newGateway(t, []exchange{respondPayment(lookup, "DONE", 9000)})
			gateway.ListOrdersByPaymentKey = func(context.Context, string) ([]*order.Order, error) {
				return []*order.Order{testCase.other}, testCase.listErr
			}
			request := newRequest(order.ConfirmPayment, 9000, testCase.age)
			result, err := gateway.Send(t.Context(), newOrder(orderNumber), request)
			require.Equal(t, testCase.expected, describeResult(result, err))
		})
	}
}

func TestGateway_CancelPayment(t *testing.T) {
	t.Parallel()
	const reason = `"cancelReason":"주문 환불 20270104-000012345"`
	fullBalance := respondPayment(lookup, "DONE", 9000)
	reducedBalance := respondPayment(lookup, "PARTIAL_CANCELED", 4000)
	cancelled := respondPayment(cancel, "PARTIAL_CANCELED", 4000)
	serverError := respondError(cancel, 500, "FAILED_PARTIAL_REFUND")
	refund := newRequest(order.ReturnPayment, 5000, 0)
	closeAccount := newRequest(order.CloseVirtualAccount, 9000, 0)
	inProgress := respondError(cancel, 400, "ALREADY_REFUNDING_PAYMENT")
	oldRefund := newRequest(order.ReturnPayment, 5000, 2*time.Hour)
	oldRefund.RetiredKeyCount = 1
	for name, testCase := range map[string]struct {
		request   order.ProviderRequest
		exchanges []exchange
		expected  string
	}{
		"Returned": {
			refund,
			[]exchange{
				fullBalance, cancelled.expectBody(`{` + reason + `,"cancelAmount":5000,"refundableAmount":9000}`),
			},
			done,
		},
		"PartlyReturnedOnDashboard": {refund, []exchange{
			respondPayment(lookup, "PARTIAL_CANCELED", 6000),
			cancelled.expectBody(`{` + reason + `,"cancelAmount":2000,"refundableAmount":6000}`),
		}, done},
		"AlreadyReturned":     {refund, []exchange{reducedBalance}, done},
		"ReturnedDespite500":  {refund, []exchange{fullBalance, serverError, reducedBalance}, done},
		"NotReturnedAfter500": {refund, []exchange{fullBalance, serverError, fullBalance}, newKey},
		"BalanceChanged": {
			refund,
			[]exchange{fullBalance, respondError(cancel, 400, "NOT_MATCHES_REFUNDABLE_AMOUNT"), fullBalance},
			newKey,
		},
		"StillRefunding":     {refund, []exchange{fullBalance, inProgress, fullBalance}, unknown},
		"RefundingForAnHour": {oldRefund, []exchange{fullBalance, inProgress, fullBalance}, parked},
		"SmallerRefundReplayed": {
			refund, []exchange{fullBalance, respondPayment(cancel, "PARTIAL_CANCELED", 8000)}, newKey,
		},
		"FailingForAnHour":   {oldRefund, []exchange{fullBalance, serverError, fullBalance}, rejected},
		"OutageNeverRejects": {oldRefund, []exchange{respondError(lookup, 500, "COMMON_ERROR")}, unknown},
		"Rejected": {
			refund,
			[]exchange{fullBalance, respondError(cancel, 403, toss.CodeNotCancelablePayment), fullBalance},
			rejected,
		},
		"VirtualAccountExpired": {closeAccount, []exchange{respondPayment(lookup, "EXPIRED", 9000)}, done},
		"VirtualAccountClosed": {closeAccount, []exchange{
			respondPayment(lookup, "WAITING_FOR_DEPOSIT", 9000),
			respondPayment(cancel, "CANCELED", 0).expectBody(`{` + reason + `}`),
		}, done},
		"VirtualAccountHasDeposit": {
			closeAccount,
			[]exchange{fullBalance, respondError(cancel, 400, "INVALID_REFUND_ACCOUNT_INFO"), fullBalance},
			rejected,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := newGateway(t, testCase.exchanges).Send(t.Context(), newOrder(orderNumber), testCase.request)
			require.Equal(t, testCase.expected, describeResult(result, err))
		})
	}
}

func TestGateway_ClampsTaxFreeAmountToReportedBalance(t *testing.T) {
	t.Parallel()
	const paymentFormat = `{"orderId":"cart-17","status":"DONE","totalAmount":9000,"balanceAmount":9000%s}`
	const bodyFormat = `{"cancelReason":"주문 환불 20270104-000012345","cancelAmount":5000,"refundableAmount":9000%s}`
	for name, testCase := range map[string]struct{ reportedMember, expectedMember string }{
		"NotReported":      {``, `,"taxFreeAmount":2000`},
		"WithinBalances":   {`,"taxFreeAmount":4000`, `,"taxFreeAmount":2000`},
		"AboveTaxFreePart": {`,"taxFreeAmount":1500`, `,"taxFreeAmount":1500`},
		"AboveTaxablePart": {`,"taxFreeAmount":8000`, `,"taxFreeAmount":4000`},
		"NoTaxFreeBalance": {`,"taxFreeAmount":0`, ``},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gateway := newGateway(t, []exchange{
				{request: lookup, status: http.StatusOK, body: fmt.Sprintf(paymentFormat, testCase.reportedMember)},
				respondPayment(cancel, "PARTIAL_CANCELED", 4000).
					expectBody(fmt.Sprintf(bodyFormat, testCase.expectedMember)),
			})
			request := newRequest(order.ReturnPayment, 5000, 0)
			request.TaxFree = 2000
			require.Equal(t, done, describeResult(gateway.Send(t.Context(), newOrder(orderNumber), request)))
		})
	}
}

// newGateway returns a gateway whose server expects exactly the given exchanges. No other order has the payment key.
func newGateway(t *testing.T, exchanges []exchange) payment.Gateway {
	t.Helper()
	remaining := make(chan exchange, len(exchanges))
	for _, e := range exchanges {
		remaining <- e
	}
	close(remaining)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := <-remaining
		if !assert.Equal(t, next.request, path.Base(r.URL.Path)) {
			return
		}
		if next.requestBody != "" {
			body, _ := io.ReadAll(r.Body)
			assert.JSONEq(t, next.requestBody, string(body))
		}
		w.WriteHeader(next.status)
		_, _ = w.Write([]byte(next.body))
	}))
	t.Cleanup(func() {
		server.Close()
		require.Empty(t, remaining)
	})
	cfg := config.Provider{URL: config.URL(server.URL), Key: "test_sk"}
	return payment.Gateway{
		Payments:               toss.NewPayments(cfg, time.Minute),
		ListOrdersByPaymentKey: func(context.Context, string) ([]*order.Order, error) { return nil, nil },
	}
}
