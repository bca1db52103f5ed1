// Package internalapi holds the types and routes generated from order-internal-api.yaml.
package internalapi

//go:generate go tool oapi-codegen -config codegen.yaml ../source/order-internal-api.yaml
