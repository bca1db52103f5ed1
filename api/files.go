// Package api holds the OpenAPI files, and the wire types that are generated from their shared components.
// It imports only the standard library, because the public client imports it.
package api

//go:generate go tool oapi-codegen -config codegen.yaml source/components.yaml
//go:generate go run ./internal/bundle source/order-api.yaml order-api.yaml
//go:generate go run ./internal/bundle source/order-internal-api.yaml order-internal-api.yaml

import "embed"

// Files holds the published API descriptions.
//
//go:embed order-api.yaml order-internal-api.yaml providers.yaml order-event.schema.json
var Files embed.FS
