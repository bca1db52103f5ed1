package order_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

const orderNumber order.Number = 20270104_000012345

var (
	startTime = time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	policy    = order.Policy{
		PaymentTimeout: 10 * time.Minute, AcceptanceTimeout: 10 * time.Minute, CompletionTimeout: 24 * time.Hour,
		CancellationPeriod: 30 * 24 * time.Hour, SelfIssueThreshold: 100_000,
	}
	customerCommand = newCommand(order.RoleCustomer)
	shopCommand     = newCommand(order.RoleShop)
	supportCommand  = newCommand(order.RoleSupport)
	allProviders    = []order.Provider{order.ProviderPayments, order.ProviderBenefits, order.ProviderReceipts}
	cancelRequest   = order.CancelRequest{Reason: order.Other}
)

// TestMain fixes the seed of the property tests. -rapid.seed chooses another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20270104"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func newCommand(role order.Role) order.CommandContext {
	return order.CommandContext{Actor: order.Actor{Role: role, ID: "actor-1"}, At: startTime}
}

// newDetails returns details with one line of one unit for each of prices, and no fee.
func newDetails(prices []order.Won, payments ...order.Payment) order.Details {
	details := order.Details{
		Customer:    order.Customer{ID: "c-1", Phone: "010-2345-6789"},
		Shop:        order.Shop{ID: "s-1", Name: "망원 김밥"},
		Fulfillment: order.Fulfillment{Type: order.Delivery, Address: "서울 마포구 망원로 1"},
		Payments:    payments,
	}
	for _, price := range prices {
		details.Lines = append(details.Lines, order.Line{MenuID: "m", Name: "김밥", UnitPrice: price, Quantity: 1})
	}
	return details
}

func newPayment(method order.Method, amount order.Won) order.Payment {
	payment := order.Payment{Method: method, Amount: amount}
	if method == order.Card || method == order.BankTransfer {
		payment.Key = "pay-1"
	}
	return payment
}

func newCashDetails(amount order.Won) order.Details {
	return newDetails([]order.Won{amount}, newPayment(order.CashOnDelivery, amount))
}

func withReceipt(details order.Details) order.Details {
	details.CashReceipt = &order.ReceiptRequest{
		Purpose: order.IncomeDeduction, Identity: order.Identity{Kind: order.MobileIdentity, Number: "01023456789"},
	}
	return details
}

func createOrder(t require.TestingT, details order.Details) *order.Order {
	require.NoError(t, details.Normalize())
	return order.New(orderNumber, details, newCommand(order.RoleCheckout))
}

func newLeaseOptions(now time.Time) order.LeaseOptions {
	return order.LeaseOptions{DeploymentID: "deployment-1", Now: now, Duration: time.Minute}
}

func acquireLease(t require.TestingT, o *order.Order, provider order.Provider) order.ProviderRequest {
	request, err := o.AcquireLease(provider, policy, newLeaseOptions(startTime))
	require.NoError(t, err)
	return request
}

// completeAllRequests records a success for each provider request until none is needed, and returns the requests.
func completeAllRequests(t require.TestingT, o *order.Order) (requests []order.ProviderRequest) {
	for hasWork := true; hasWork; {
		hasWork = false
		for _, provider := range allProviders {
			if o.HasWorkFor(provider, policy) {
				request := acquireLease(t, o, provider)
				o.RecordResult(request, newSuccessResult(request), startTime)
				requests = append(requests, request)
				hasWork = true
			}
		}
	}
	return requests
}

func newSuccessResult(request order.ProviderRequest) order.ProviderResult {
	if request.GetProvider() == order.ProviderReceipts {
		return order.ProviderResult{ReceiptKey: request.Key}
	}
	return order.ProviderResult{}
}

func createAcceptedOrder(t require.TestingT, details order.Details) *order.Order {
	o := createOrder(t, details)
	completeAllRequests(t, o)
	require.NoError(t, o.Accept(shopCommand, 0))
	return o
}

func createCompletedOrder(t require.TestingT, details order.Details) *order.Order {
	o := createAcceptedOrder(t, details)
	require.NoError(t, o.Complete(shopCommand, policy))
	return o
}

func recordRefund(t require.TestingT, o *order.Order, key string, request order.RefundRequest) order.Refund {
	request.Reason = order.SoldOut
	index := len(o.Refunds)
	err := o.Refund(supportCommand, key, request, policy)
	require.NoError(t, err)
	return o.Refunds[index]
}

func newUnitRefundRequest(index int) order.RefundRequest {
	return newPartsRequest(order.RefundedParts{Lines: []order.RefundedLine{{Index: index, Quantity: 1}}})
}

func listKinds(requests []order.ProviderRequest) (kinds []order.RequestKind) {
	for _, request := range requests {
		kinds = append(kinds, request.Kind)
	}
	return kinds
}
