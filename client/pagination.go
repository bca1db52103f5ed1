package client

import (
	"context"
	"iter"
)

// IterateCustomerOrders yields the orders of ListCustomerOrders from every page, newest first. query.Limit is the page
// size. An error ends the sequence.
func (c *Client) IterateCustomerOrders(
	ctx context.Context, customerID string, query ListCustomerOrdersQuery,
) iter.Seq2[OrderSummary, error] {
	return iteratePages(query.Cursor, func(cursor string) (OrderPage, error) {
		pageQuery := query
		pageQuery.Cursor = cursor
		return c.ListCustomerOrders(ctx, customerID, pageQuery)
	})
}

// IterateShopOrders is like IterateCustomerOrders, for ListShopOrders.
func (c *Client) IterateShopOrders(
	ctx context.Context, shopID string, query ListShopOrdersQuery,
) iter.Seq2[OrderSummary, error] {
	return iteratePages(query.Cursor, func(cursor string) (OrderPage, error) {
		pageQuery := query
		pageQuery.Cursor = cursor
		return c.ListShopOrders(ctx, shopID, pageQuery)
	})
}

func iteratePages(firstCursor string, readPage func(cursor string) (OrderPage, error)) iter.Seq2[OrderSummary, error] {
	return func(yield func(OrderSummary, error) bool) {
		for cursor := &firstCursor; cursor != nil; {
			page, err := readPage(*cursor)
			if err != nil {
				yield(OrderSummary{}, err)
				return
			}
			for _, summary := range page.Orders {
				if !yield(summary, nil) {
					return
				}
			}
			cursor = page.NextCursor
		}
	}
}
