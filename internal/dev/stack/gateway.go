package stack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/jumun/jumun/deploy/gateway"
)

// traefikVersion is the release that is installed from conda-forge. docker-compose.yml pins the same one.
const traefikVersion = "3.7.1"

// The variables that only deploy/gateway/routes.yml reads.
const (
	gatewayOriginsVariable   = "ORDER_GATEWAY_ORIGINS"
	gatewayRateLimitVariable = "ORDER_GATEWAY_RATE_LIMIT"
)

// originPattern matches an origin as a browser serializes it. Traefik compares origins exactly.
var originPattern = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?$`)

// ValidateGatewaySettings returns an error if the gateway is enabled and its origins or rate limit are invalid. Traefik
// would only log the error, or never match the origin.
func (s *Stack) ValidateGatewaySettings() error {
	if !s.RunsGateway() {
		return nil
	}
	values := s.buildBaseEnviron()
	for origin := range strings.SplitSeq(values[gatewayOriginsVariable], ",") {
		origin = strings.TrimSpace(origin)
		if origin != "" && !originPattern.MatchString(origin) {
			return fmt.Errorf("%s must list lowercase origins without a path, such as https://shop.example.com, not %q",
				gatewayOriginsVariable, origin)
		}
	}
	if text := values[gatewayRateLimitVariable]; text != "" {
		if limit, err := strconv.Atoi(text); err != nil || limit < 0 || strconv.Itoa(limit) != text {
			return fmt.Errorf("%s must be a number of requests per second, or 0 for no limit, not %q",
				gatewayRateLimitVariable, text)
		}
	}
	return nil
}

// StartGateway starts only the gateway, for the services at the stack's ORDER_API_URL and ORDER_INTERNAL_API_URL.
func (s *Stack) StartGateway(ctx context.Context) error {
	return s.startExtraProcess(ctx, s.describeTraefik)
}

func (s *Stack) describeGateways(serverBinDir string) []process {
	if !s.RunsGateway() {
		return nil
	}
	return []process{s.describeTraefik(serverBinDir)}
}

// describeTraefik returns the gateway's process. Traefik is installed at its first start, in a directory next to the
// servers' installation, whose digest therefore does not depend on it.
func (s *Stack) describeTraefik(serverBinDir string) process {
	installDirectory := filepath.Join(serverBinDir, "..", "..", "traefik-"+traefikVersion)
	port := s.PortBase + gatewayPortOffset
	staticConfig := strings.Replace(gateway.StaticConfig, gateway.DefaultAddress, formatAddress(port), 1)
	// The digest is part of the fingerprint, so that changed files cause a restart.
	configDigest := fmt.Sprintf("GATEWAY_CONFIG_DIGEST=%x", sha256.Sum256([]byte(staticConfig+gateway.Routes)))
	return process{
		name: Gateway, port: port,
		path: filepath.Join(installDirectory, "bin", "traefik"), args: []string{"--configFile=gateway/traefik.yml"},
		env: FilterEnviron(Gateway, append(s.buildServiceEnviron(), configDigest)),
		prepare: func(ctx context.Context) error {
			if err := s.installTraefik(ctx, installDirectory); err != nil {
				return err
			}
			return errors.Join(os.MkdirAll(s.joinPath("gateway"), 0o700),
				os.WriteFile(s.joinPath("gateway", "traefik.yml"), []byte(staticConfig), 0o600),
				os.WriteFile(s.joinPath("gateway", "routes.yml"), []byte(gateway.Routes), 0o600))
		},
		checkReady: func(ctx context.Context) error { return checkGatewayRoutes(ctx, port) },
	}
}

func (s *Stack) installTraefik(ctx context.Context, installDirectory string) error {
	return installOnce(ctx, installDirectory, func() error {
		s.printProgressf("Installing Traefik into %s. This happens once.", installDirectory)
		return s.createCondaEnvironment(ctx, installDirectory, "traefik="+traefikVersion)
	})
}

// checkGatewayRoutes sends a CORS preflight request, which Traefik answers itself once it has loaded the routes.
func checkGatewayRoutes(ctx context.Context, port int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodOptions, formatURL(port)+"/v1/orders", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Origin", formatURL(port))
	request.Header.Set("Access-Control-Request-Method", http.MethodPost)
	_, err = sendRequest(request)
	return err
}
