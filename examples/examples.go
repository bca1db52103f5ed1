// Package examples embeds the example order, so that orderctl can use it outside a checkout.
package examples

import _ "embed"

// OrderJSON is a request to place an order that is paid in cash on delivery.
//
//go:embed order.json
var OrderJSON []byte
