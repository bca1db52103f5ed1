// Package ordertest builds the largest legal orders, for tests and benchmarks.
package ordertest

import (
	"slices"
	"strings"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// BuildMostRows returns a cash order of 100 lines with 50 options each. Its JSON has about 250 KiB.
func BuildMostRows(customerID, shopID string) order.Details {
	options := slices.Repeat([]order.Option{{ID: "o-1", Name: strings.Repeat("a", 16)}}, 50)
	return buildOrder(customerID, shopID, order.Line{MenuID: "m-1", Name: "김밥", Options: options})
}

// BuildMostText returns a cash order of 100 lines whose names have the maximum length. Its JSON has about 250 KiB.
func BuildMostText(customerID, shopID string) order.Details {
	name := strings.Repeat("김", 200)
	options := slices.Repeat([]order.Option{{ID: "o-1", Name: name}}, 3)
	return buildOrder(customerID, shopID, order.Line{MenuID: "m-1", Name: name, Options: options})
}

// BuildLargest returns BuildMostRows for an even index and BuildMostText for an odd one.
func BuildLargest(index int, customerID, shopID string) order.Details {
	if index%2 == 0 {
		return BuildMostRows(customerID, shopID)
	}
	return BuildMostText(customerID, shopID)
}

func buildOrder(customerID, shopID string, line order.Line) order.Details {
	line.UnitPrice, line.Quantity = 100, 1
	return order.Details{
		Customer:    order.Customer{ID: customerID, Phone: "010-2345-6789"},
		Shop:        order.Shop{ID: shopID, Name: "망원 김밥"},
		Fulfillment: order.Fulfillment{Type: order.Pickup},
		Lines:       slices.Repeat([]order.Line{line}, 100),
		Payments:    []order.Payment{{Method: order.CashOnDelivery, Amount: 10_000}},
	}
}

// ToCreateRequest returns the request that creates an order with details, which must have no cash receipt.
func ToCreateRequest(details order.Details) orderapi.CreateOrderRequest {
	created := order.New(0, details, order.CommandContext{})
	response := orderview.FullView.ToOrderResponse(new(document.BuildOrder(created)))
	return orderapi.CreateOrderRequest{
		Customer: response.Customer, Shop: response.Shop, Fulfillment: response.Fulfillment,
		Lines: response.Lines, Coupon: response.Coupon, Payments: response.Payments,
		ExternalID: response.ExternalID, Metadata: response.Metadata, Fees: response.Fees,
		Discounts: response.Discounts,
	}
}
