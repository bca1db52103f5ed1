// Package auth signs and verifies tokens, and decides what each role may do and see. It denies whatever its tables
// do not list.
package auth

import (
	"slices"

	"github.com/jumun/jumun/internal/order"
)

// Service identifies an HTTP service. Two services can have the same route with different roles.
type Service string

// The services.
const (
	OrderAPI    Service = "order-api"
	InternalAPI Service = "order-internal-api"
	Processor   Service = "order-event-processor"
)

// Action is a route of a service. Path is the route's pattern in echo's syntax.
type Action struct {
	Service      Service
	Method, Path string
}

const (
	checkout   = order.RoleCheckout
	customer   = order.RoleCustomer
	shop       = order.RoleShop
	delivery   = order.RoleDelivery
	dispatcher = order.RoleDispatcher
	reader     = order.RoleReader
	support    = order.RoleSupport
)

// allowedRoles lists every route under /v1/. The aggregate decides in which statuses a command is valid.
var allowedRoles = map[Action][]order.Role{
	{OrderAPI, "POST", "/v1/orders"}:               {checkout},
	{OrderAPI, "POST", "/v1/idempotency-keys"}:     {checkout},
	{OrderAPI, "GET", "/v1/orders/:number"}:        {checkout, customer, shop, delivery, reader, support},
	{OrderAPI, "GET", "/v1/orders/:number/events"}: {checkout, customer, shop, reader, support},

	{OrderAPI, "POST", "/v1/orders/:number/accept"}:                {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/ready"}:                 {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/dispatch"}:              {shop, delivery, support},
	{OrderAPI, "POST", "/v1/orders/:number/complete"}:              {shop, delivery, support},
	{OrderAPI, "POST", "/v1/orders/:number/cancel"}:                {customer, shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/refunds"}:               {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/refunds/:index/settle"}: {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/erase"}:                 {support},
	{OrderAPI, "POST", "/v1/orders/:number/republish"}:             {support},

	{OrderAPI, "POST", "/v1/orders/:number/refunds/preview"}:              {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/revise"}:                       {customer, support},
	{OrderAPI, "POST", "/v1/orders/:number/substitute"}:                   {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/delay"}:                        {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/assign"}:                       {shop, dispatcher, support},
	{OrderAPI, "POST", "/v1/orders/:number/fail-delivery"}:                {shop, delivery, support},
	{OrderAPI, "POST", "/v1/orders/:number/cancellation-request"}:         {customer},
	{OrderAPI, "POST", "/v1/orders/:number/cancellation-request/approve"}: {shop, support},
	{OrderAPI, "POST", "/v1/orders/:number/cancellation-request/reject"}:  {shop, support},

	{InternalAPI, "GET", "/v1/orders"}:                           {checkout, customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/orders/:number"}:                   {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/orders/:number/tracking"}:          {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/customers/:id/orders"}:             {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/shops/:id/orders"}:                 {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/shops/:id/sales"}:                  {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/customers/:id/orders/stream"}:      {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/shops/:id/orders/stream"}:          {customer, shop, reader, support},
	{InternalAPI, "GET", "/v1/console/session"}:                  {reader, support},
	{InternalAPI, "GET", "/v1/console/count"}:                    {reader, support},
	{InternalAPI, "GET", "/v1/console/latest"}:                   {reader, support},
	{InternalAPI, "GET", "/v1/console/overview"}:                 {reader, support},
	{InternalAPI, "POST", "/v1/console/orders/:number/:command"}: {support},

	{Processor, "GET", "/v1/overview"}: {reader, support},
}

// rolesByOrderSelector restricts InternalAPI's GET /v1/orders further, by the query parameter that selects the orders.
var rolesByOrderSelector = map[string][]order.Role{
	"numbers":     {customer, shop, reader, support},
	"external_id": {checkout, reader, support},
	"payment_key": {support},
}

// CanSelectOrders reports whether role may call InternalAPI's GET /v1/orders with the query parameter parameterName.
func CanSelectOrders(role order.Role, parameterName string) bool {
	return slices.Contains(rolesByOrderSelector[parameterName], role)
}

// IsAllowed reports whether role may perform action. An action that allowedRoles lacks is denied to every role.
func IsAllowed(role order.Role, action Action) bool {
	return slices.Contains(allowedRoles[action], role)
}
