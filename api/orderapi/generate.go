// Package orderapi holds the routes and types generated from order-api.yaml.
package orderapi

//go:generate go tool oapi-codegen -config codegen.yaml ../source/order-api.yaml
