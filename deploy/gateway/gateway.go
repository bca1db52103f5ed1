// Package gateway embeds the files that configure Traefik. docker-compose.yml mounts the same ones.
package gateway

import _ "embed"

var (
	// StaticConfig is traefik.yml, which defines the entry point.
	//go:embed traefik.yml
	StaticConfig string

	// Routes is routes.yml, which defines the routers, CORS and the rate limit.
	//go:embed routes.yml
	Routes string
)

// DefaultAddress is the entry point's address in StaticConfig.
const DefaultAddress = ":8089"
