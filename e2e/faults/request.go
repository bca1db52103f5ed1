package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/client"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
)

// actorID is the subject of every role but the customer and the shop.
const actorID = "faults"

// lifecycle sends and records the requests for one order.
type lifecycle struct {
	*clientPool
	random   *rand.Rand
	isFull   bool
	details  orderapi.CreateOrderRequest
	key      string
	scenario paymentScenario

	mu     sync.Mutex
	record record
	// latest is the result with the highest version so far.
	latest callResult
	// refundCount is the highest number of refunds in any response so far.
	refundCount int
	err         error
}

// placeOrder generates one idempotency key and places the order with it. One in ten full lifecycles sends the request
// to both APIs concurrently. A failure is stored in l.err.
func (l *lifecycle) placeOrder(ctx context.Context) {
	l.record.Terms = newOrderTerms(l.details, l.scenario)
	keyCtx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	api := l.random.IntN(len(l.apis))
	key, err := client.Retry(keyCtx, func() (string, error) {
		api++
		return l.newSession(api, checkout).GenerateIdempotencyKey(keyCtx, l.details.Customer.ID)
	})
	if err != nil {
		l.err = fmt.Errorf("generating an idempotency key: %w", err)
		return
	}
	l.key = key
	// The API that generated the key is known to reach the key's shard.
	if createRequest := (request{Action: create, Role: checkout}); l.isFull && l.rollPercent(10) {
		l.sendConcurrently(ctx, createRequest, createRequest)
	} else {
		l.sendWithRetry(ctx, api, createRequest)
	}
}

// sendConcurrently sends requests concurrently, round-robin over the APIs, and waits for their results.
func (l *lifecycle) sendConcurrently(ctx context.Context, requests ...request) {
	var senders sync.WaitGroup
	first := l.random.IntN(len(l.apis))
	for i, r := range requests {
		senders.Go(func() { l.sendWithRetry(ctx, first+i, r) })
	}
	senders.Wait()
}

// sendWithRetry sends r to the API at index api, and retries round-robin until the result is not retryable. All
// attempts with an unknown outcome are recorded as one call that starts with the first, so the model allows them at
// most one effect in total.
func (l *lifecycle) sendWithRetry(ctx context.Context, api int, r request) {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	var calls []call
	response, err := client.Retry(ctx, func() (client.Response, error) {
		start := l.getElapsedNanos()
		response, err := l.sendRequest(ctx, l.newSession(api, r.Role).IfVersion(r.IfVersion), r)
		api++
		l.attemptCount.Add(1)
		if !client.IsRetryable(err) {
			calls = append(calls, call{r, toCallResult(r, response, err), start, l.getElapsedNanos()})
		} else if l.retryableErrorCount.Add(1); len(calls) == 0 && r.Action != read {
			calls = append(calls, call{Request: r, Start: start})
		}
		return response, err
	})

	l.mu.Lock()
	defer l.mu.Unlock()
	l.record.Calls = append(l.record.Calls, calls...)
	switch {
	case err != nil && (r.Action == create || client.IsRetryable(err) || client.GetProblem(err).Status == 0):
		l.err = fmt.Errorf("%+v for order %q: %w", r, l.record.Number, err)
	case r.Action == create && l.record.Number == "":
		l.record.Number = response.Number
	case r.Action == create && l.record.Number != response.Number:
		l.err = fmt.Errorf("one idempotency key returned two orders, %s and %s", l.record.Number, response.Number)
	}
	l.refundCount = max(l.refundCount, len(response.Refunds))
	if err == nil && response.Version > l.latest.Version {
		l.latest = callResult{Version: response.Version, Status: string(response.Status)}
	}
}

func (l *lifecycle) newSession(api int, role string) client.Session {
	id := actorID
	switch role {
	case customer:
		id = l.details.Customer.ID
	case shop:
		id = l.details.Shop.ID
	}
	session := l.apis[api%len(l.apis)].As(order.Role(role), id)
	if !l.isFull {
		return session.HeadersOnly()
	}
	return session
}

func (l *lifecycle) sendRequest(ctx context.Context, session client.Session, r request) (client.Response, error) {
	if r.Action == create {
		return session.PlaceOrder(ctx, l.key, l.details)
	}
	switch number := l.record.Number; r.Action {
	case accepted:
		return session.AcceptOrder(ctx, number, r.PrepMinutes)
	case ready:
		return session.MarkReady(ctx, number)
	case dispatched:
		return session.DispatchOrder(ctx, number)
	case completed:
		return session.CompleteOrder(ctx, number)
	case cancelled:
		return session.CancelOrder(ctx, number, orderapi.CancelRequest{Reason: "other"})
	case refund:
		return session.RefundOrder(ctx, number, fmt.Sprint("refund-", r.Key), l.newRefundRequest(r))
	case settle:
		return session.SettleRefund(ctx, number, r.RefundIndex)
	case revised:
		return session.ReviseOrder(ctx, number, orderapi.Destination{Note: new(fmt.Sprint("note ", r.NoteIndex))})
	case substituted:
		return session.SubstituteLine(ctx, number, "substitution", newSubstitution(l.details))
	case delayed:
		return session.DelayOrder(ctx, number, r.PrepMinutes)
	case assigned:
		return session.AssignCourier(ctx, number, r.CourierID)
	case deliveryFailed:
		return session.FailDelivery(ctx, number, "customer_absent")
	case cancellationRequested:
		return session.RequestCancellation(ctx, number, "customer_request")
	case cancellationApproved:
		return session.ApproveCancellation(ctx, number)
	case cancellationRejected:
		return session.RejectCancellation(ctx, number)
	default:
		current, err := session.GetOrder(ctx, number)
		return client.Response{Order: current}, err
	}
}

func (l *lifecycle) newRefundRequest(r request) orderapi.RefundRequest {
	body := orderapi.RefundRequest{Amount: r.Amount, DeliveryFee: r.Parts&deliveryFee != 0, Reason: "sold_out"}
	for i, line := range l.details.Lines {
		if i == 0 && r.Parts&firstLine != 0 || i > 0 && r.Parts&otherLines != 0 {
			body.Lines = append(body.Lines, api.RefundedLine{Index: i, Quantity: line.Quantity})
		}
	}
	if r.Parts&otherFees != 0 {
		for i := range l.details.Fees {
			body.Fees = append(body.Fees, i)
		}
	}
	return body
}

func toCallResult(r request, response client.Response, err error) callResult {
	if err != nil {
		return callResult{Code: client.GetProblem(err).Status}
	}
	a := callResult{Code: r.getSuccessCode(), Version: response.Version, Replayed: response.Replayed}
	if r.Role != courier && r.Role != dispatcher { // A response to these roles has no amounts.
		a.Status, a.Refunded = string(response.Status), response.Refunded
	}
	return a
}

func newOrderTerms(details orderapi.CreateOrderRequest, scenario paymentScenario) orderTerms {
	t := orderTerms{
		Customer: details.Customer.ID, IsReceiptRequested: details.CashReceipt != nil,
		IsPickup: details.Fulfillment.Type == api.FulfillmentTypePickup,
		Prices:   computeNetPrices(details), LineCount: len(details.Lines),
	}
	if scheduledFor := details.Fulfillment.ScheduledFor; scheduledFor != nil {
		t.ReleaseAt = scheduledFor.Add(-defaultReleaseLead)
	}
	t.Scenario, t.FailureReasons = scenario, listFailureReasons(details, scenario)
	if details.Coupon != nil {
		t.Coupon = details.Coupon.Amount
	}
	for _, payment := range details.Payments {
		switch amount := payment.Amount; payment.Method {
		case api.PaymentMethodCard, api.PaymentMethodBankTransfer:
			t.Gateway, t.PaymentKey, t.GatewayOrderID = amount, payment.PaymentKey, payment.GatewayOrderID
			// The method that the gateway reports applies, not the one that the checkout declares.
			t.IsTransfer = strings.HasPrefix(payment.PaymentKey, sandbox.PrefixTransfer)
		case api.PaymentMethodCashOnDelivery, api.PaymentMethodCardOnDelivery:
			t.OnDelivery = amount
			t.IsCash = payment.Method == api.PaymentMethodCashOnDelivery && !details.Shop.IssuesReceipts
		case api.PaymentMethodExternal:
			t.External = amount
		case api.PaymentMethodPoints:
			t.Points = amount
		}
	}
	return t
}
