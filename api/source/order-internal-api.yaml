openapi: 3.0.3
info:
  title: Jumun order-internal-api
  version: "1"
  description: >
    Every read, from MongoDB alone. A `customer` or `shop` sees only its own orders, and a shop only those that were
    placed; `reader` and `support` see all. A query parameter that a route does not have is a 400.
security: [{ token: [] }]
tags:
  - name: Orders
  - { name: Console, description: What the page at /console calls. Other systems call order-api and the processor themselves. }
paths:
  /v1/orders/{number}:
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Read an order
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - name: min_version
          in: query
          description: Waits up to 2 s for the order to be readable at this version, and then answers 503.
          schema: { type: integer, minimum: 0, maximum: 2147483647 }
      responses:
        "200":
          description: The order.
          headers:
            ETag: { description: The version in quotes., required: true, schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "./components.yaml#/components/schemas/Order" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders:
    get:
      operationId: getOrders
      tags: [Orders]
      summary: Read up to 100 orders by number, external id or payment key
      description: >
        Give exactly one parameter. If more than 100 orders match, or the orders that the caller may see exceed 4 MiB,
        the response is 422 `response_too_large`.
      parameters:
        - name: numbers
          in: query
          description: "Roles: `customer`, `shop`, `reader`, `support`."
          explode: false
          schema: { type: array, minItems: 1, maxItems: 100, items: { $ref: "./components.yaml#/components/schemas/OrderNumber" } }
        - { name: external_id, in: query, description: "An exact match. Roles: `checkout`, `reader`, `support`.", schema: { type: string, maxLength: 64 } }
        - { name: payment_key, in: query, description: "An exact match. Role: `support`.", schema: { type: string, maxLength: 200 } }
      responses:
        "200":
          description: Each order once, in the order of `numbers`, or else by descending number. Unknown ones are left out.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Batch" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/customers/{id}/orders:
    get:
      operationId: listCustomerOrders
      tags: [Orders]
      summary: List a customer's orders
      parameters: &list
        - { name: id, in: path, required: true, schema: { $ref: "./components.yaml#/components/schemas/ID" } }
        - name: status
          in: query
          description: Lists only orders that now have one of these.
          explode: false
          schema: { type: array, items: { $ref: "./components.yaml#/components/schemas/Status" } }
        - { name: from, in: query, description: "The first business date (`2027-01-04`) or RFC 3339 time of creation.", schema: { type: string } }
        - { name: to, in: query, description: The last. It is inclusive too., schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100, default: 20 } }
        - { name: cursor, in: query, description: The `next_cursor` of the page before. Send the same filters with it., schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Page" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/shops/{id}/orders:
    get:
      operationId: listShopOrders
      tags: [Orders]
      summary: List a shop's orders
      parameters: *list
      responses:
        "200": { $ref: "#/components/responses/Page" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/shops/{id}/sales:
    get:
      operationId: getShopSales
      tags: [Orders]
      summary: Read a shop's daily sales
      description: >
        Roles: that `shop`, `reader`, `support`. A sale is booked on its completion date, net of earlier refunds, and a
        later refund on the date it was granted. The period is at most 366 days.
      parameters:
        - { name: id, in: path, required: true, schema: { $ref: "./components.yaml#/components/schemas/ID" } }
        - { name: from, in: query, required: true, description: The first business date., schema: { type: string, example: "2027-01-01" } }
        - { name: to, in: query, required: true, description: The last. It is inclusive too., schema: { type: string, example: "2027-01-31" } }
      responses:
        "200":
          description: The days that have a sale or a refund, oldest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Sales" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/customers/{id}/orders/stream:
    get:
      operationId: streamCustomerOrders
      tags: [Orders]
      summary: Follow a customer's orders
      parameters:
        - { name: id, in: path, required: true, schema: { $ref: "./components.yaml#/components/schemas/ID" } }
      responses:
        "200": { $ref: "#/components/responses/Stream" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/shops/{id}/orders/stream:
    get:
      operationId: streamShopOrders
      tags: [Orders]
      summary: Follow a shop's orders
      parameters:
        - { name: id, in: path, required: true, schema: { $ref: "./components.yaml#/components/schemas/ID" } }
      responses:
        "200": { $ref: "#/components/responses/Stream" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/tracking:
    get:
      operationId: trackOrder
      tags: [Orders]
      summary: Read an order with live answers from the delivery service and the gateway
      description: Both are asked at once and have 700 ms. Neither can fail the reply.
      parameters: [{ $ref: "./components.yaml#/components/parameters/Number" }]
      responses:
        "200":
          description: The order, and what could be learned of it.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Tracking" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }

  /v1/console/session:
    get:
      operationId: getSession
      tags: [Console]
      summary: Check a token
      description: "Roles: `support`, `reader`. It needs no server."
      responses:
        "200":
          description: Who is signed in.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Session" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/console/count:
    get:
      operationId: countOrders
      tags: [Console]
      summary: Estimate how many orders MongoDB holds
      description: "Roles: `support`, `reader`."
      responses:
        "200":
          description: The estimate.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Count" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/console/latest:
    get:
      operationId: listLatestOrders
      tags: [Console]
      summary: List the 20 highest numbers
      description: "Roles: `support`, `reader`. They are of the latest day, but numbers are not in time order.
        The list ends early at 4 MiB."
      responses:
        "200": { $ref: "#/components/responses/Page" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/console/overview:
    get:
      operationId: getOverview
      tags: [Console]
      summary: Ask a processor for its view of the pipeline
      description: "Roles: `support`, `reader`."
      responses:
        "200":
          description: The processor's answer.
          content:
            application/json:
              schema: { $ref: "./components.yaml#/components/schemas/Overview" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/console/orders/{number}/{command}:
    post:
      operationId: sendCommand
      tags: [Console]
      summary: Pass a command to order-api, with the caller's own token
      description: "Role: `support`. The body, `Idempotency-Key`, `If-Match` and the response are those of order-api's route."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - { name: command, in: path, required: true, schema: { type: string, enum: [cancel, refunds, republish] } }
        - { name: Idempotency-Key, in: header, schema: { type: string } }
        - { name: If-Match, in: header, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { type: object }
      responses:
        "202": { description: The events are queued again. }
        2XX:
          description: The order, after a cancellation or a refund.
          content:
            application/json:
              schema: { $ref: "./components.yaml#/components/schemas/Order" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, bearerFormat: JWT, description: "`orderctl token ROLE [SUBJECT]` prints one." }
  responses:
    Stream:
      description: >
        Server-sent events. The data of each event `order` is an Order: first every open order, then, after one event
        `ready`, each change. Comments are heartbeats. The stream ends when the token expires, and may end earlier:
        reconnect. A standalone MongoDB gives 501.
      content:
        text/event-stream:
          schema: { type: string }
    Page:
      description: Newest first by `created_at`, then by `number`.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/OrderPage" }
  schemas:
    Batch:
      type: object
      required: [orders]
      properties:
        orders: { type: array, items: { $ref: "./components.yaml#/components/schemas/Order" } }
    OrderPage:
      type: object
      required: [orders, next_cursor]
      properties:
        orders: { type: array, items: { $ref: "#/components/schemas/OrderSummary" } }
        next_cursor:
          type: string
          nullable: true
          description: Null on the last page. A page ends early at 4 MiB, so a short page need not be the last.
    OrderSummary:
      type: object
      additionalProperties: false
      required: [number, status, version, total, refunded, created_at, updated_at, customer, shop, fulfillment, lines]
      properties:
        number: { type: string }
        status: { $ref: "./components.yaml#/components/schemas/Status" }
        version: { type: integer }
        total: { $ref: "./components.yaml#/components/schemas/Won" }
        refunded: { $ref: "./components.yaml#/components/schemas/Won" }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        customer:
          type: object
          additionalProperties: false
          required: [id]
          properties:
            id: { type: string, description: Empty once the order is erased. }
        shop: { $ref: "./components.yaml#/components/schemas/Shop" }
        fulfillment:
          type: object
          additionalProperties: false
          required: [type]
          properties:
            type: { $ref: "./components.yaml#/components/schemas/FulfillmentType" }
            scheduled_for: { type: string, format: date-time }
        lines: { type: array, items: { $ref: "./components.yaml#/components/schemas/Line" } }
        substitutions:
          type: array
          items: { $ref: "./components.yaml#/components/schemas/Substitution" }
          x-go-type-skip-optional-pointer: true
    Sales:
      type: object
      required: [days]
      properties:
        days: { type: array, items: { $ref: "#/components/schemas/SalesDay" } }
    SalesDay:
      type: object
      description: Amounts are whole won.
      required: [date, order_count, sales, refunds, net, by_method, shop_funded_discounts, platform_funded_discounts]
      properties:
        date: { type: string, description: The business date., example: "2027-01-04" }
        order_count: { type: integer, description: The orders that were completed on this date. }
        sales: { type: integer, format: int64, description: Their totals less the refunds before completion. }
        refunds: { type: integer, format: int64, description: The refunds granted on this date for orders that had been completed. }
        net: { type: integer, format: int64, description: "`sales` less `refunds`. It can be negative." }
        by_method:
          type: object
          description: "`net` by payment method. A method whose amount is 0 is left out."
          additionalProperties: { type: integer, format: int64 }
        shop_funded_discounts: { type: integer, format: int64, description: "The discounts and coupons of the completed orders, as ordered." }
        platform_funded_discounts: { type: integer, format: int64, description: The same for those that the platform pays. }
    Tracking:
      type: object
      required: [order, delivery, payment, unavailable]
      properties:
        order: { $ref: "./components.yaml#/components/schemas/Order" }
        delivery: { $ref: "#/components/schemas/LiveDelivery" }
        payment: { $ref: "#/components/schemas/LivePayment" }
        unavailable:
          type: array
          description: The parts that the order has, but whose provider is not set up or did not answer in time.
          items: { $ref: "#/components/schemas/Part" }
    Part: { type: string, enum: [delivery, payment], x-enum-varnames: [PartDelivery, PartPayment] }
    LiveDelivery:
      type: object
      nullable: true
      description: Null for a pickup, or if unavailable.
      required: [status, eta]
      properties:
        status: { type: string, description: "The delivery service's own word, or `unknown` if it has not heard of the order." }
        eta: { type: string, format: date-time, nullable: true }
    LivePayment:
      type: object
      nullable: true
      description: Null if nothing is paid through the gateway, or if unavailable.
      required: [status, amount, balance]
      properties:
        status: { type: string, description: "The gateway's own word, such as `DONE`, or `unknown` if it has no payment for this order." }
        amount: { $ref: "./components.yaml#/components/schemas/Won" }
        balance: { $ref: "./components.yaml#/components/schemas/Won" }
    Session:
      type: object
      required: [role, id, time_zone]
      properties:
        role: { type: string }
        id: { type: string }
        time_zone: { type: string, example: Asia/Seoul }
    Count:
      type: object
      required: [orders]
      properties:
        orders: { type: integer, format: int64 }
