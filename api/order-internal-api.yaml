# Code generated from source/order-internal-api.yaml. DO NOT EDIT.
openapi: 3.0.3
info:
  title: Jumun order-internal-api
  version: "1"
  description: >
    Every read, from MongoDB alone. A `customer` or `shop` sees only its own orders, and a shop only those that were placed; `reader` and `support` see all. A query parameter that a route does not have is a 400.

security: [{token: []}]
tags:
  - name: Orders
  - {name: Console, description: What the page at /console calls. Other systems call order-api and the processor themselves.}
paths:
  /v1/orders/{number}:
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Read an order
      parameters:
        - $ref: "#/components/parameters/Number"
        - name: min_version
          in: query
          description: Waits up to 2 s for the order to be readable at this version, and then answers 503.
          schema: {type: integer, minimum: 0, maximum: 2147483647}
      responses:
        "200":
          description: The order.
          headers:
            ETag: {description: The version in quotes., required: true, schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders:
    get:
      operationId: getOrders
      tags: [Orders]
      summary: Read up to 100 orders by number, external id or payment key
      description: >
        Give exactly one parameter. If more than 100 orders match, or the orders that the caller may see exceed 4 MiB, the response is 422 `response_too_large`.

      parameters:
        - name: numbers
          in: query
          description: "Roles: `customer`, `shop`, `reader`, `support`."
          explode: false
          schema: {type: array, minItems: 1, maxItems: 100, items: {$ref: "#/components/schemas/OrderNumber"}}
        - {name: external_id, in: query, description: "An exact match. Roles: `checkout`, `reader`, `support`.", schema: {type: string, maxLength: 64}}
        - {name: payment_key, in: query, description: "An exact match. Role: `support`.", schema: {type: string, maxLength: 200}}
      responses:
        "200":
          description: Each order once, in the order of `numbers`, or else by descending number. Unknown ones are left out.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Batch"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/customers/{id}/orders:
    get:
      operationId: listCustomerOrders
      tags: [Orders]
      summary: List a customer's orders
      parameters: &list
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
        - name: status
          in: query
          description: Lists only orders that now have one of these.
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/Status"}}
        - {name: from, in: query, description: "The first business date (`2027-01-04`) or RFC 3339 time of creation.", schema: {type: string}}
        - {name: to, in: query, description: The last. It is inclusive too., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: cursor, in: query, description: The `next_cursor` of the page before. Send the same filters with it., schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/shops/{id}/orders:
    get:
      operationId: listShopOrders
      tags: [Orders]
      summary: List a shop's orders
      parameters: *list
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/shops/{id}/sales:
    get:
      operationId: getShopSales
      tags: [Orders]
      summary: Read a shop's daily sales
      description: >
        Roles: that `shop`, `reader`, `support`. A sale is booked on its completion date, net of earlier refunds, and a later refund on the date it was granted. The period is at most 366 days.

      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
        - {name: from, in: query, required: true, description: The first business date., schema: {type: string, example: "2027-01-01"}}
        - {name: to, in: query, required: true, description: The last. It is inclusive too., schema: {type: string, example: "2027-01-31"}}
      responses:
        "200":
          description: The days that have a sale or a refund, oldest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Sales"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/customers/{id}/orders/stream:
    get:
      operationId: streamCustomerOrders
      tags: [Orders]
      summary: Follow a customer's orders
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/shops/{id}/orders/stream:
    get:
      operationId: streamShopOrders
      tags: [Orders]
      summary: Follow a shop's orders
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/tracking:
    get:
      operationId: trackOrder
      tags: [Orders]
      summary: Read an order with live answers from the delivery service and the gateway
      description: Both are asked at once and have 700 ms. Neither can fail the reply.
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses:
        "200":
          description: The order, and what could be learned of it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tracking"}
        default: {$ref: "#/components/responses/ErrorResponse"}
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
              schema: {$ref: "#/components/schemas/Session"}
        default: {$ref: "#/components/responses/ErrorResponse"}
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
              schema: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/console/latest:
    get:
      operationId: listLatestOrders
      tags: [Console]
      summary: List the 20 highest numbers
      description: "Roles: `support`, `reader`. They are of the latest day, but numbers are not in time order. The list ends early at 4 MiB."
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/ErrorResponse"}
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
              schema: {$ref: "#/components/schemas/Overview"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/console/orders/{number}/{command}:
    post:
      operationId: sendCommand
      tags: [Console]
      summary: Pass a command to order-api, with the caller's own token
      description: "Role: `support`. The body, `Idempotency-Key`, `If-Match` and the response are those of order-api's route."
      parameters:
        - $ref: "#/components/parameters/Number"
        - {name: command, in: path, required: true, schema: {type: string, enum: [cancel, refunds, republish]}}
        - {name: Idempotency-Key, in: header, schema: {type: string}}
        - {name: If-Match, in: header, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema: {type: object}
      responses:
        "202": {description: The events are queued again.}
        2XX:
          description: The order, after a cancellation or a refund.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        default: {$ref: "#/components/responses/ErrorResponse"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, bearerFormat: JWT, description: "`orderctl token ROLE [SUBJECT]` prints one."}
  responses:
    Stream:
      description: >
        Server-sent events. The data of each event `order` is an Order: first every open order, then, after one event `ready`, each change. Comments are heartbeats. The stream ends when the token expires, and may end earlier: reconnect. A standalone MongoDB gives 501.

      content:
        text/event-stream:
          schema: {type: string}
    Page:
      description: Newest first by `created_at`, then by `number`.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/OrderPage"}
    ErrorResponse:
      description: |
        400 unreadable request; 401 no valid token; 403 the role may not; 404 no such order for this caller;
        409 the order's state forbids it; 412 `If-Match` is stale; 413 a body over 256 KiB; 422 an invalid or
        unknown field, a reused key, or a batch read over 4 MiB; 429 over the rate limit;
        500 a damaged order or an internal error; 503 overloaded or a server is down.
        429 and 503 come with `Retry-After`.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Batch:
      type: object
      required: [orders]
      properties:
        orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
    OrderPage:
      type: object
      required: [orders, next_cursor]
      properties:
        orders: {type: array, items: {$ref: "#/components/schemas/OrderSummary"}}
        next_cursor:
          type: string
          nullable: true
          description: Null on the last page. A page ends early at 4 MiB, so a short page need not be the last.
    OrderSummary:
      type: object
      additionalProperties: false
      required: [number, status, version, total, refunded, created_at, updated_at, customer, shop, fulfillment, lines]
      properties:
        number: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        version: {type: integer}
        total: {$ref: "#/components/schemas/Won"}
        refunded: {$ref: "#/components/schemas/Won"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        customer:
          type: object
          additionalProperties: false
          required: [id]
          properties:
            id: {type: string, description: Empty once the order is erased.}
        shop: {$ref: "#/components/schemas/Shop"}
        fulfillment:
          type: object
          additionalProperties: false
          required: [type]
          properties:
            type: {$ref: "#/components/schemas/FulfillmentType"}
            scheduled_for: {type: string, format: date-time}
        lines: {type: array, items: {$ref: "#/components/schemas/Line"}}
        substitutions:
          type: array
          items: {$ref: "#/components/schemas/Substitution"}
    Sales:
      type: object
      required: [days]
      properties:
        days: {type: array, items: {$ref: "#/components/schemas/SalesDay"}}
    SalesDay:
      type: object
      description: Amounts are whole won.
      required: [date, order_count, sales, refunds, net, by_method, shop_funded_discounts, platform_funded_discounts]
      properties:
        date: {type: string, description: The business date., example: "2027-01-04"}
        order_count: {type: integer, description: The orders that were completed on this date.}
        sales: {type: integer, format: int64, description: Their totals less the refunds before completion.}
        refunds: {type: integer, format: int64, description: The refunds granted on this date for orders that had been completed.}
        net: {type: integer, format: int64, description: "`sales` less `refunds`. It can be negative."}
        by_method:
          type: object
          description: "`net` by payment method. A method whose amount is 0 is left out."
          additionalProperties: {type: integer, format: int64}
        shop_funded_discounts: {type: integer, format: int64, description: "The discounts and coupons of the completed orders, as ordered."}
        platform_funded_discounts: {type: integer, format: int64, description: The same for those that the platform pays.}
    Tracking:
      type: object
      required: [order, delivery, payment, unavailable]
      properties:
        order: {$ref: "#/components/schemas/Order"}
        delivery: {$ref: "#/components/schemas/LiveDelivery"}
        payment: {$ref: "#/components/schemas/LivePayment"}
        unavailable:
          type: array
          description: The parts that the order has, but whose provider is not set up or did not answer in time.
          items: {$ref: "#/components/schemas/Part"}
    Part: {type: string, enum: [delivery, payment]}
    LiveDelivery:
      type: object
      nullable: true
      description: Null for a pickup, or if unavailable.
      required: [status, eta]
      properties:
        status: {type: string, description: "The delivery service's own word, or `unknown` if it has not heard of the order."}
        eta: {type: string, format: date-time, nullable: true}
    LivePayment:
      type: object
      nullable: true
      description: Null if nothing is paid through the gateway, or if unavailable.
      required: [status, amount, balance]
      properties:
        status: {type: string, description: "The gateway's own word, such as `DONE`, or `unknown` if it has no payment for this order."}
        amount: {$ref: "#/components/schemas/Won"}
        balance: {$ref: "#/components/schemas/Won"}
    Session:
      type: object
      required: [role, id, time_zone]
      properties:
        role: {type: string}
        id: {type: string}
        time_zone: {type: string, example: Asia/Seoul}
    Count:
      type: object
      required: [orders]
      properties:
        orders: {type: integer, format: int64}
    OrderNumber:
      type: string
      description: The business date and that day's sequence.
      pattern: "^[1-9][0-9]{7}-?[0-9]{9}$"
      example: 20270104-000012345
    Order:
      type: object
      description: >
        Customers and shops do not get the gateway's ids, the metadata, or the ids and notes of staff and services. Some hours after the order ends, a shop gets no location, and `***` for the phone number, the address, the receipt identity and the notes of the delivery and the lines.

      required: [number, status, version, total, refunded, created_at, updated_at, customer, shop, fulfillment, lines, payments, refunds, timeline, amount_due, pickup_code]
      properties:
        number: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        version: {type: integer}
        total: {$ref: "#/components/schemas/Won"}
        refunded: {$ref: "#/components/schemas/Won"}
        amount_due: {$ref: "#/components/schemas/AmountDue"}
        pickup_code: {$ref: "#/components/schemas/PickupCode"}
        external_id: {$ref: "#/components/schemas/ExternalID"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        erased_at: {type: string, format: date-time, description: When the personal data was erased.}
        customer:
          type: object
          description: "`id` and `phone` are empty once the order is erased."
          required: [id, phone]
          properties:
            id: {type: string}
            phone: {type: string}
            language: {$ref: "#/components/schemas/Language"}
        shop: {$ref: "#/components/schemas/Shop"}
        fulfillment: {$ref: "#/components/schemas/Fulfillment"}
        lines:
          type: array
          description: The ordered lines, followed by the substitutes. Refunds and substitutions change no quantity.
          items: {$ref: "#/components/schemas/Line"}
        substitutions:
          type: array
          items: {$ref: "#/components/schemas/Substitution"}
        fees: {type: array, items: {$ref: "#/components/schemas/Fee"}}
        discounts: {type: array, items: {$ref: "#/components/schemas/Discount"}}
        coupon: {$ref: "#/components/schemas/Coupon"}
        payments: {type: array, items: {$ref: "#/components/schemas/Payment"}}
        prep_minutes: {type: integer, description: "The shop's latest estimate, counted from the acceptance."}
        courier_id: {type: string, description: Hidden from customers.}
        delivery_failure: {$ref: "#/components/schemas/Termination"}
        cancellation_request: {$ref: "#/components/schemas/CancellationRequest"}
        failure: {$ref: "#/components/schemas/Termination"}
        cancellation: {$ref: "#/components/schemas/Termination"}
        prepaid: {$ref: "#/components/schemas/Prepaid"}
        refunds: {type: array, items: {$ref: "#/components/schemas/Refund"}}
        cash_receipt: {$ref: "#/components/schemas/CashReceipt"}
        timeline: {type: array, items: {$ref: "#/components/schemas/Event"}}
    Status:
      type: string
      enum: [pending, scheduled, placed, accepted, ready, dispatched, completed, cancelled, failed]
    Won:
      type: integer
      format: int64
      description: Whole won.
      minimum: 0
      maximum: 100000000
    AmountDue:
      type: integer
      description: The won that are still to be collected on delivery. 0 once the order has ended.
      minimum: 0
    PickupCode: {type: string, description: Called at the counter. It is no secret., pattern: "^[2-9A-Z]{4}$"}
    ExternalID:
      type: string
      description: The caller's own id of the order. It need not be unique, and is not erased.
      maxLength: 64
    Metadata:
      type: object
      description: The caller's own values, under keys of up to 64 characters. They count as personal data.
      maxProperties: 20
      additionalProperties: {type: string, maxLength: 500}
    Language:
      type: string
      description: The language of messages. Korean if absent.
      enum: [ko, en]
    Shop:
      type: object
      additionalProperties: false
      required: [id, name]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        name: {$ref: "#/components/schemas/Name"}
        issues_receipts:
          type: boolean
          description: The shop reports the cash that is collected on delivery, so no cash receipt is issued for it.
    ID: {type: string, minLength: 1, maxLength: 64, description: "Compared exactly, with no space at either end."}
    Name: {type: string, minLength: 1, maxLength: 200}
    Fulfillment:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {$ref: "#/components/schemas/FulfillmentType"}
        address:
          type: string
          maxLength: 200
          description: Required for a delivery.
        note: {$ref: "#/components/schemas/Note"}
        fee: {$ref: "#/components/schemas/Won"}
        location: {$ref: "#/components/schemas/Location"}
        scheduled_for:
          type: string
          format: date-time
          description: When the customer expects the order, up to 7 days ahead.
        release_at:
          type: string
          format: date-time
          description: When the shop receives a scheduled order. An hour before `scheduled_for` if absent.
    FulfillmentType: {type: string, enum: [delivery, pickup]}
    Note: {type: string, maxLength: 500}
    Location:
      type: object
      additionalProperties: false
      required: [latitude, longitude]
      properties:
        latitude: {type: number, format: double, minimum: -90, maximum: 90}
        longitude: {type: number, format: double, minimum: -180, maximum: 180}
    Line:
      type: object
      additionalProperties: false
      required: [menu_id, name, unit_price, quantity]
      properties:
        menu_id: {$ref: "#/components/schemas/ID"}
        name: {$ref: "#/components/schemas/Name"}
        unit_price: {$ref: "#/components/schemas/Won"}
        quantity: {type: integer, minimum: 1, maximum: 999}
        options:
          type: array
          maxItems: 50
          items: {$ref: "#/components/schemas/Option"}
        tax_free: {$ref: "#/components/schemas/TaxFree"}
        note: {$ref: "#/components/schemas/Note"}
    Option:
      type: object
      additionalProperties: false
      required: [id, name, price]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        name: {$ref: "#/components/schemas/Name"}
        price:
          type: integer
          description: Whole won, for each of `quantity`. It may be negative while the line's unit costs 0 or more.
          minimum: -100000000
          maximum: 100000000
        group: {type: string, maxLength: 200}
        quantity: {type: integer, minimum: 1, maximum: 999, description: For each unit of the line. 1 if absent.}
    TaxFree: {type: boolean, description: The price includes no VAT.}
    Substitution:
      type: object
      description: "`quantity` units of the line at `index` were replaced with the line at `substitute_index`."
      required: [version, index, quantity, substitute_index]
      properties:
        version: {type: integer}
        index: {$ref: "#/components/schemas/LineIndex"}
        quantity: {type: integer}
        substitute_index: {$ref: "#/components/schemas/LineIndex"}
    LineIndex: {type: integer, minimum: 0, description: "An index of `lines`, counted from 0."}
    Fee:
      type: object
      description: A charge other than the delivery fee, such as packaging or a cup deposit.
      additionalProperties: false
      required: [name, amount]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        amount: {$ref: "#/components/schemas/Won"}
        tax_free: {$ref: "#/components/schemas/TaxFree"}
    Discount:
      type: object
      additionalProperties: false
      required: [name, amount]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        amount: {$ref: "#/components/schemas/Won"}
        funded_by: {$ref: "#/components/schemas/Funder"}
        target: {$ref: "#/components/schemas/DiscountTarget"}
        line_index: {$ref: "#/components/schemas/LineIndex"}
    Funder:
      type: string
      description: "`platform` if absent."
      enum: [platform, shop]
    DiscountTarget:
      type: string
      description: "`order` if absent. `line` needs `line_index`."
      enum: [order, delivery, line]
    Coupon:
      type: object
      additionalProperties: false
      required: [code, amount]
      properties:
        code: {$ref: "#/components/schemas/ID"}
        amount: {$ref: "#/components/schemas/Won"}
        funded_by: {$ref: "#/components/schemas/Funder"}
        target: {$ref: "#/components/schemas/DiscountTarget"}
        line_index: {$ref: "#/components/schemas/LineIndex"}
    Payment:
      type: object
      additionalProperties: false
      required: [method, amount]
      properties:
        method: {$ref: "#/components/schemas/PaymentMethod"}
        amount: {$ref: "#/components/schemas/Won"}
        payment_key:
          type: string
          maxLength: 200
          description: From the gateway. Required for `card` and `bank_transfer`.
        gateway_order_id:
          type: string
          pattern: '^[\w-]{6,64}$'
          description: The order id under which the customer authorised the payment. The order's number if absent.
    PaymentMethod: {type: string, enum: [card, bank_transfer, cash_on_delivery, card_on_delivery, points, external]}
    Termination:
      type: object
      required: [reason, message]
      properties:
        reason: {$ref: "#/components/schemas/Reason"}
        message: {type: string, description: "The reason in the customer's language, fit to be shown."}
        note: {type: string}
    Reason:
      type: string
      description: >
        What a caller gave, or `not_accepted`, `shop_not_notified`, `payment_timeout`, `payment_declined`, `payment_mismatch`, `payment_method_unsupported`, `insufficient_points`, `coupon_unavailable` or `substituted`.

    CancellationRequest:
      type: object
      required: [status, reason, requested_at, expires_at]
      properties:
        status: {type: string, enum: [open, approved, rejected, expired]}
        reason: {$ref: "#/components/schemas/Reason"}
        requested_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
    Prepaid:
      type: object
      description: The amounts that the providers have confirmed so far.
      required: [charged, returned, points_spent, coupon_spent]
      properties:
        charged: {$ref: "#/components/schemas/Won"}
        returned: {$ref: "#/components/schemas/Won"}
        points_spent: {$ref: "#/components/schemas/Won"}
        coupon_spent: {type: boolean}
    Refund:
      type: object
      description: Cancelling a placed order adds a last refund of all that was left.
      required: [version, at, reason, amount, split, tax_free, coupon_share, discount_share, status]
      properties:
        version: {type: integer}
        at: {type: string, format: date-time}
        reason: {$ref: "#/components/schemas/Reason"}
        amount: {$ref: "#/components/schemas/Won"}
        lines: {type: array, items: {$ref: "#/components/schemas/RefundedLine"}}
        delivery_fee: {type: boolean}
        fees: {type: array, items: {type: integer}}
        note: {$ref: "#/components/schemas/Note"}
        tax_free: {$ref: "#/components/schemas/Won"}
        coupon_share: {$ref: "#/components/schemas/Won"}
        discount_share: {$ref: "#/components/schemas/Won"}
        split: {$ref: "#/components/schemas/Split"}
        status:
          type: string
          description: >
            `manual` means that a person must pay back `split.external`, and `split.on_delivery` if it was collected, and then settle the refund.

          enum: [pending, settled, refused, manual]
    RefundedLine:
      type: object
      additionalProperties: false
      required: [index, quantity]
      properties:
        index: {$ref: "#/components/schemas/LineIndex"}
        quantity: {type: integer, minimum: 1, maximum: 999}
    Split:
      type: object
      description: A refund's parts, by payment.
      required: [gateway, on_delivery, points, external]
      properties:
        gateway: {$ref: "#/components/schemas/Won"}
        on_delivery: {$ref: "#/components/schemas/Won"}
        points: {$ref: "#/components/schemas/Won"}
        external: {$ref: "#/components/schemas/Won"}
    CashReceipt:
      type: object
      required: [purpose, identity, self_issued, entries]
      properties:
        purpose: {$ref: "#/components/schemas/Purpose"}
        identity: {$ref: "#/components/schemas/Identity"}
        self_issued: {type: boolean, description: "Issued without a request, to the tax service's number."}
        entries: {type: array, items: {$ref: "#/components/schemas/ReceiptEntry"}}
        failure:
          type: string
          description: The provider's error code, while a rejected entry waits for an operator.
    Purpose: {type: string, enum: [income_deduction, business_expense]}
    Identity:
      type: object
      additionalProperties: false
      required: [kind, number]
      properties:
        kind: {type: string, enum: [mobile, business, card]}
        number: {type: string, description: Read as people type it. Responses show only its last four digits.}
    ReceiptEntry:
      type: object
      required: [amount, vat, tax_free]
      properties:
        amount: {$ref: "#/components/schemas/SignedWon"}
        vat: {$ref: "#/components/schemas/SignedWon"}
        tax_free: {$ref: "#/components/schemas/SignedWon"}
    SignedWon: {type: integer, format: int64, description: Whole won. Negative when cancelled.}
    Event:
      type: object
      required: [version, type, at, actor]
      properties:
        version: {type: integer}
        type: {type: string, example: order.placed}
        at: {type: string, format: date-time}
        actor: {$ref: "#/components/schemas/Actor"}
        reason: {$ref: "#/components/schemas/Reason"}
        amount: {$ref: "#/components/schemas/SignedWon"}
        code: {type: string, description: A provider's error code.}
        note:
          type: string
          description: An operator's note. Only `/v1/orders/{number}/events` has it, and not for customers or shops.
    Actor:
      type: object
      required: [role]
      properties:
        role: {type: string}
        id: {type: string}
    Problem:
      type: object
      description: RFC 9457.
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: Stable.}
        detail: {type: string}
        errors:
          type: array
          items: {$ref: "#/components/schemas/FieldError"}
    FieldError:
      type: object
      required: [pointer, detail]
      properties:
        pointer: {type: string, example: /lines/0/quantity}
        detail: {type: string}
    Overview:
      type: object
      description: The pipeline as one processor sees it. The handlers' counts are absent unless every shard is up.
      required: [shards, layouts, queue_up, handlers]
      properties:
        shards: {type: array, items: {$ref: "#/components/schemas/ShardOverview"}}
        layouts: {type: array, items: {$ref: "#/components/schemas/Layout"}}
        queue_up: {type: boolean}
        handlers: {type: array, items: {$ref: "#/components/schemas/HandlerOverview"}}
    ShardOverview:
      type: object
      description: A shard that cannot be read in time is down, and has no counts.
      required: [index, up]
      properties:
        index: {type: integer}
        up: {type: boolean}
        owed: {type: integer}
        parked: {type: integer}
    Layout:
      type: object
      required: [from, shards]
      properties:
        from: {type: string, example: "2027-01-04"}
        shards: {type: integer}
    HandlerOverview:
      type: object
      required: [name, up, lag_seconds]
      properties:
        name: {type: string}
        up: {type: boolean, description: False while its server or provider fails.}
        owed: {type: integer}
        parked: {type: integer}
        oldest_seconds: {type: number, format: double, description: The age of the oldest pending event.}
        lag_seconds: {type: number, format: double, description: From the latest handled event to its handling.}
  parameters:
    Number:
      name: number
      in: path
      required: true
      schema: {$ref: "#/components/schemas/OrderNumber"}
