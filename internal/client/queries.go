package client

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
)

// MaxBatch is the maximum number of orders in one call to ReadBatch.
const MaxBatch = 100

// GetOrder reads an order from its shard, through order-api.
func (s Session) GetOrder(ctx context.Context, number string) (api.Order, error) {
	return getJSON[api.Order](ctx, s, s.client.api, buildOrderPath(number))
}

// ListEvents reads an order's history from its shard, oldest first.
func (s Session) ListEvents(ctx context.Context, number string) ([]api.Event, error) {
	history, err := getJSON[orderapi.History](ctx, s, s.client.api, buildOrderPath(number)+"/events")
	return history.Events, err
}

// ReadDocument reads an order from the read model. With a minVersion above zero, the service waits up to 2 s for it.
func (s Session) ReadDocument(ctx context.Context, number string, minVersion int) (api.Order, error) {
	path := buildOrderPath(number)
	if minVersion > 0 {
		path += "?min_version=" + strconv.Itoa(minVersion)
	}
	return getJSON[api.Order](ctx, s, s.client.internalAPI, path)
}

// ReadBatch reads up to MaxBatch orders from the read model. Unknown numbers are omitted.
// A batch that the service rejects as response_too_large is read in halves.
func (s Session) ReadBatch(ctx context.Context, numbers []string) ([]api.Order, error) {
	path := "/v1/orders?numbers=" + url.QueryEscape(strings.Join(numbers, ","))
	page, err := getJSON[Page](ctx, s, s.client.internalAPI, path)
	if GetProblem(err).Code != "response_too_large" || len(numbers) == 1 {
		return page.Orders, err
	}
	var orders []api.Order
	for half := range slices.Chunk(numbers, (len(numbers)+1)/2) {
		found, err := s.ReadBatch(ctx, half)
		if err != nil {
			return nil, err
		}
		orders = append(orders, found...)
	}
	return orders, nil
}

// Filter selects a page of an order history. The zero value selects the newest 20 orders.
type Filter struct {
	Status api.Status
	// From and To are business dates, inclusive, or RFC 3339 times.
	From, To string
	Limit    int
	Cursor   string
}

// Page is one page of an order history, newest first. Its entries may omit fields of the full order.
type Page struct {
	Orders []api.Order `json:"orders"`
	// NextCursor is empty on the last page. A page of large orders can be shorter than Limit and still have one.
	NextCursor string `json:"next_cursor"`
}

// ListCustomerOrders reads a page of a customer's history.
func (s Session) ListCustomerOrders(ctx context.Context, customerID string, filter Filter) (Page, error) {
	path := "/v1/customers/" + url.PathEscape(customerID) + "/orders" + filter.encodeQuery()
	return getJSON[Page](ctx, s, s.client.internalAPI, path)
}

// ListShopOrders reads a page of a shop's history.
func (s Session) ListShopOrders(ctx context.Context, shopID string, filter Filter) (Page, error) {
	path := "/v1/shops/" + url.PathEscape(shopID) + "/orders" + filter.encodeQuery()
	return getJSON[Page](ctx, s, s.client.internalAPI, path)
}

// GetOverview returns the processor's overview: the state of each shard, and the pending and parked outbox counts.
func (s Session) GetOverview(ctx context.Context) (api.Overview, error) {
	return getJSON[api.Overview](ctx, s, s.client.processor, "/v1/overview")
}

func (f Filter) encodeQuery() string {
	if f == (Filter{}) {
		return ""
	}
	values := url.Values{}
	parameters := map[string]string{"status": string(f.Status), "from": f.From, "to": f.To, "cursor": f.Cursor}
	for name, value := range parameters {
		if value != "" {
			values.Set(name, value)
		}
	}
	if f.Limit != 0 {
		values.Set("limit", strconv.Itoa(f.Limit))
	}
	return "?" + values.Encode()
}
