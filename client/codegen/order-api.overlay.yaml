overlay: 1.0.0
info: { title: Names and types of the Go client, version: "1" }
actions:
  - description: order-internal-api has a getOrder too.
    target: $.paths['/v1/orders/{number}'].get
    update: { operationId: getOrderFromShard }
  - target: $.paths['/v1/idempotency-keys'].post
    update: { operationId: generateIdempotencyKey }
  - description: Progress is a subset of Order, so one Go type decodes both.
    target: $.components.responses.OrderOrProgress.content['application/json'].schema
    update: { x-go-type: externalRef0.Order }
