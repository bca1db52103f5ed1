package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/client"
)

// This example accepts each order of a shop as it arrives.
func ExampleClient_FollowShopOrders() {
	ctx := context.Background()
	shop, err := client.New(client.Config{
		GatewayURL: os.Getenv("ORDER_GATEWAY_URL"), TokenSource: client.NewStaticTokenSource(os.Getenv("SHOP_TOKEN")),
	})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range shop.FollowShopOrders(ctx, "s-42") {
		if err != nil {
			log.Fatal(err)
		}
		if event.Type != client.StreamOrder || event.Order.Status != api.StatusPlaced {
			continue
		}
		order := event.Order
		_, err := shop.IfVersion(order.Version).AcceptOrder(ctx, order.Number, client.AcceptRequest{PrepMinutes: 20})
		if client.GetProblem(err).Code == "stale_version" {
			fmt.Println(order.Number, "has changed; the stream will send its new version")
		} else if err != nil {
			log.Print(err)
		}
	}
}
