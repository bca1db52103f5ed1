# The gateway's routes. Traefik renders this file as a Go template; docs/gateway.md describes its variables.
# A path that no router lists gets 404, and reaches no service.
http:
  routers:
    # The parent of all other routers, so that they share one rate limiter. CORS comes first, so that a browser can
    # read a 429.
    apps:
      rule: PathPrefix(`/v1/`)
      middlewares: [cors, rate-limit]

    reads:
      parentRefs: [apps]
      priority: 3
      rule: >-
        PathRegexp(`^/v1/(shops|customers)/[^/]+/(orders|orders/stream|sales)/?$`) ||
        PathRegexp(`^/v1/orders/[^/]+/tracking/?$`) ||
        (Method(`GET`) || Method(`HEAD`)) && PathRegexp(`^/v1/orders/?$`)
      service: order-internal-api

    current-order:
      parentRefs: [apps]
      priority: 2
      rule: >-
        (Method(`GET`) || Method(`HEAD`)) && PathRegexp(`^/v1/orders/[^/]+/?$`) && !QueryRegexp(`version`, `.*`)
      service: current-order

    # Also the reads that only order-api serves: /events and ?version=N.
    commands:
      parentRefs: [apps]
      priority: 1
      rule: PathRegexp(`^/v1/(orders|idempotency-keys)(/|$)`)
      service: order-api

  middlewares:
    cors:
      headers:
        accessControlAllowOriginList: {{ env "ORDER_GATEWAY_ORIGINS" | nospace | splitList "," | compact | toJson }}
        accessControlAllowMethods: [GET, HEAD, POST]
        accessControlAllowHeaders:
          [Authorization, Cache-Control, Content-Type, Idempotency-Key, If-Match, Last-Event-ID, X-Request-Id]
        accessControlExposeHeaders: [ETag, Idempotent-Replayed, Location, Retry-After, WWW-Authenticate, X-Request-Id]
        accessControlMaxAge: 7200
        addVaryHeader: true

    # Requests per second from one client address. A stream counts once.
    rate-limit:
      rateLimit:
        average: {{ env "ORDER_GATEWAY_RATE_LIMIT" | default "200" }}
        burst: {{ env "ORDER_GATEWAY_RATE_LIMIT" | default "200" }}

  services:
    order-api:
      loadBalancer:
        servers: [url: {{ env "ORDER_API_URL" | quote }}]

    order-internal-api:
      loadBalancer:
        servers: [url: {{ env "ORDER_INTERNAL_API_URL" | quote }}]

    # The gateway does not read tokens. order-internal-api returns 403 to checkout and couriers, who read on order-api.
    current-order:
      failover:
        service: order-internal-api
        fallback: order-api
        errors: { status: ["403"], maxRequestBodyBytes: 262144 }
