// Command client is an example of the Go client. It places an order, and reads it from the read model.
//
//	eval "$(bin/orderctl env)"
//	CHECKOUT_TOKEN=$(bin/orderctl token checkout) CUSTOMER_TOKEN=$(bin/orderctl token customer c-7) \
//		go run ./examples/client
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/client"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func newClient(tokenVariable string) (*client.Client, error) {
	return client.New(client.Config{
		APIURL:         os.Getenv("ORDER_API_URL"),
		InternalAPIURL: os.Getenv("ORDER_INTERNAL_API_URL"),
		TokenSource:    client.NewStaticTokenSource(os.Getenv(tokenVariable)),
	})
}

func run(ctx context.Context) error {
	checkout, err := newClient("CHECKOUT_TOKEN")
	if err != nil {
		return err
	}
	customer, err := newClient("CUSTOMER_TOKEN")
	if err != nil {
		return err
	}
	// A real checkout stores the key with the cart, so that it can repeat this call after a restart.
	idempotencyKey := rand.Text()
	placed, err := checkout.PlaceOrder(ctx, idempotencyKey, client.CreateOrderRequest{
		Customer:    api.Customer{ID: "c-7", Phone: "010-2345-6789"},
		Shop:        api.Shop{ID: "s-3", Name: "망원 김밥"},
		Fulfillment: api.Fulfillment{Type: api.FulfillmentTypePickup},
		Lines:       []api.Line{{MenuID: "m-12", Name: "참치 김밥", UnitPrice: 4500, Quantity: 2}},
		Payments:    []api.Payment{{Method: api.PaymentMethodCashOnDelivery, Amount: 9000}},
	})
	if err != nil {
		return err
	}
	order, err := customer.GetOrder(ctx, placed.Number, client.GetOrderQuery{MinVersion: placed.Version})
	if err != nil {
		return err
	}
	fmt.Printf("%s is %s: %d won, pickup code %s\n", order.Number, order.Status, order.Total, order.PickupCode)
	return nil
}
