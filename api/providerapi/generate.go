// Package providerapi holds the messages of the benefits, notification and delivery protocols,
// generated from api/providers.yaml.
package providerapi

//go:generate go tool oapi-codegen -config config.yaml ../providers.yaml
