# Code generated from source/order-api.yaml. DO NOT EDIT.
openapi: 3.0.3
info:
  title: Jumun order-api
  version: "1"
  description: All commands, and consistent reads of single orders from their shards.
security: [{token: []}]
paths:
  /v1/orders:
    post:
      operationId: placeOrder
      summary: Place an order
      description: "Role: `checkout`. A repeated key returns the current state of its order."
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CreateOrderRequest"}
            example:
              customer: {id: c-7, phone: 010-2345-6789}
              shop: {id: s-3, name: 망원 김밥}
              fulfillment: {type: pickup}
              lines: [{menu_id: m-12, name: 참치 김밥, unit_price: 4500, quantity: 2}]
              payments: [{method: cash_on_delivery, amount: 9000}]
      responses:
        "201": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/idempotency-keys:
    post:
      operationId: drawKey
      summary: Generate an idempotency key whose shard is healthy
      description: "Role: `checkout`. Call it once, before the first attempt, and keep the key for every retry."
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/KeyRequest"}
      responses:
        "200":
          description: A key. Nothing is stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/KeyResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}:
    get:
      operationId: getOrder
      summary: Read an order from its shard
      description: "Roles: all but `dispatcher`. `delivery` may read only an open order that is assigned to it."
      parameters:
        - $ref: "#/components/parameters/Number"
        - {name: version, in: query, description: Returns that version., schema: {type: integer, minimum: 1}}
      responses:
        "200": {$ref: "#/components/responses/OrderOrProgress"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/events:
    get:
      operationId: getEvents
      summary: Read an order's history
      description: "Roles: all but `delivery` and `dispatcher`."
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/History"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/accept:
    post:
      operationId: acceptOrder
      summary: Accept a placed order
      description: >
        Roles: `shop`, `support`. Repeating any transition is a 200 with no new event, and a repeat with other `prep_minutes` is a 409 with the code `already_applied`.

      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AcceptRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/ready:
    post:
      operationId: markOrderReady
      summary: Mark an order as ready
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/dispatch:
    post:
      operationId: dispatchOrder
      summary: Record that a courier has picked up an order
      description: "Roles: `shop`, `delivery`, `support`. Never for a pickup."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderOrProgress"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/complete:
    post:
      operationId: completeOrder
      summary: Record that the customer has received an order
      description: "Roles: `shop`, `delivery`, `support`."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderOrProgress"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order and refund its balance
      description: "Roles: `customer` until accepted, `shop` until dispatched, `support` for 30 days."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CancelRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/refunds:
    post:
      operationId: refundOrder
      summary: Refund an amount, or lines and fees
      description: >
        Roles: `shop` from accepted until completed, `support` for 30 days. A refund that leaves an open order with no line cancels it.

      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RefundRequest"}
      responses:
        "201": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/refunds/preview:
    post:
      operationId: previewRefund
      summary: Compute a refund without making it
      description: "Roles: `shop`, `support`. It has the errors of the refund itself, and stores nothing."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RefundRequest"}
      responses:
        "200": {$ref: "#/components/responses/RefundPreview"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/refunds/{index}/settle:
    post:
      operationId: settleRefund
      summary: Record that a manual refund was paid back
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "#/components/parameters/Number"
        - name: index
          in: path
          required: true
          description: The index in the order's `refunds`, counted from 0.
          schema: {type: integer, minimum: 0}
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/revise:
    post:
      operationId: reviseOrder
      summary: Change the address, the note or the location
      description: >
        Roles: `customer` until accepted, `support` until dispatched. A new address without a location removes the location.

      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RevisionRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/substitute:
    post:
      operationId: substituteLine
      summary: Replace units with a line of the same price or less
      description: >
        Roles: `shop` and `support`, from accepted until dispatched. The line is appended, and the difference is refunded.

      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SubstitutionRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/delay:
    post:
      operationId: delayOrder
      summary: Replace the shop's estimate
      description: "Roles: `shop` and `support`, while the order is accepted."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DelayRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/assign:
    post:
      operationId: assignCourier
      summary: Assign a courier
      description: "Roles: `shop`, `dispatcher`, `support`. No other `delivery` subject can then act on the order."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AssignmentRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderOrProgress"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/fail-delivery:
    post:
      operationId: failDelivery
      summary: Record that a dispatched order could not be handed over
      description: >
        Roles: `shop`, `delivery`, `support`. It stops the completion timer. Only support can then cancel or complete the order.

      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DeliveryFailureRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderOrProgress"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/cancellation-request:
    post:
      operationId: requestCancellation
      summary: Ask the shop to cancel an accepted order
      description: >
        Role: `customer`, from accepted until dispatched, once for each order. The request expires after 5 minutes, and a dispatch or a completion rejects it.

      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CustomerCancellationRequest"}
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/cancellation-request/approve:
    post:
      operationId: approveCancellation
      summary: Approve the cancellation request, and cancel the order
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/cancellation-request/reject:
    post:
      operationId: rejectCancellation
      summary: Reject the cancellation request
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/erase:
    post:
      operationId: eraseOrder
      summary: Erase an ended order's personal data
      description: >-
        Role: `support`. It cannot be undone. The order keeps its number, shop, lines, amounts and history, and leaves the customer's list. The status is 409 while the order is open or unsettled.
      parameters:
        - $ref: "#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": {$ref: "#/components/responses/OrderResponse"}
        default: {$ref: "#/components/responses/ErrorResponse"}
  /v1/orders/{number}/republish:
    post:
      operationId: republishOrder
      summary: Send an order's events to the read model and the topic again
      description: "Role: `support`. Nobody is notified again, and no money moves."
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses:
        "202": {description: The events are queued again.}
        default: {$ref: "#/components/responses/ErrorResponse"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, bearerFormat: JWT}
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: Bare or quoted. An order's key lasts from 24 to 48 hours, and a refund's for ever.
      schema: {type: string, minLength: 1, maxLength: 255}
    IfMatch:
      name: If-Match
      in: header
      description: The `ETag` of the version that the caller means to change.
      schema: {type: string}
    Number:
      name: number
      in: path
      required: true
      schema: {$ref: "#/components/schemas/OrderNumber"}
  responses:
    OrderResponse:
      description: "The order. `ETag` is its version, and `Idempotent-Replayed: true` marks a repeat that changed nothing."
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Order"}
    OrderOrProgress:
      description: The order, or for the roles `delivery` and `dispatcher` only its progress.
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/Order"
              - $ref: "#/components/schemas/Progress"
    RefundPreview:
      description: "`ETag` is the order's version. Send it as `If-Match` with the refund to get exactly these amounts."
      content:
        application/json:
          schema: {$ref: "#/components/schemas/RefundAmounts"}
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
    CreateOrderRequest:
      type: object
      description: The payments add up to the lines + the delivery fee + the fees − the discounts − the coupon.
      additionalProperties: false
      required: [customer, shop, fulfillment, lines, payments]
      properties:
        external_id: {$ref: "#/components/schemas/ExternalID"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        customer: {$ref: "#/components/schemas/Customer"}
        shop: {$ref: "#/components/schemas/Shop"}
        fulfillment: {$ref: "#/components/schemas/Fulfillment"}
        lines: {type: array, minItems: 1, maxItems: 100, items: {$ref: "#/components/schemas/Line"}}
        fees:
          type: array
          maxItems: 20
          items: {$ref: "#/components/schemas/Fee"}
        discounts:
          type: array
          maxItems: 120
          items: {$ref: "#/components/schemas/Discount"}
        coupon: {$ref: "#/components/schemas/Coupon"}
        payments: {type: array, maxItems: 4, items: {$ref: "#/components/schemas/Payment"}}
        cash_receipt: {$ref: "#/components/schemas/ReceiptRequest"}
    ReceiptRequest:
      type: object
      additionalProperties: false
      required: [purpose, identity]
      properties:
        purpose: {$ref: "#/components/schemas/Purpose"}
        identity: {$ref: "#/components/schemas/Identity"}
    KeyRequest:
      type: object
      additionalProperties: false
      required: [customer_id]
      properties:
        customer_id: {$ref: "#/components/schemas/ID"}
    KeyResponse:
      type: object
      required: [key]
      properties:
        key: {type: string}
    AcceptRequest:
      type: object
      additionalProperties: false
      properties:
        prep_minutes: {type: integer, minimum: 0, maximum: 240}
    RequestReason:
      type: string
      enum: [customer_request, sold_out, shop_closed, too_busy, undeliverable, other]
    CancelRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {$ref: "#/components/schemas/RequestReason"}
        note: {$ref: "#/components/schemas/Note"}
    RefundRequest:
      type: object
      description: Either `amount`, or any of `lines`, `delivery_fee` and `fees`.
      additionalProperties: false
      required: [reason]
      properties:
        amount:
          $ref: "#/components/schemas/Won"
        lines:
          type: array
          maxItems: 100
          items: {$ref: "#/components/schemas/RefundedLine"}
        delivery_fee: {type: boolean}
        fees:
          type: array
          description: Indexes of the order's `fees`, counted from 0.
          maxItems: 20
          items: {type: integer, minimum: 0}
        reason: {$ref: "#/components/schemas/RequestReason"}
        note: {$ref: "#/components/schemas/Note"}
    RefundAmounts:
      type: object
      required: [amount, split, tax_free, coupon_share, discount_share, cancels_order, cancellation_amount]
      properties:
        amount: {$ref: "#/components/schemas/Won"}
        split: {$ref: "#/components/schemas/Split"}
        tax_free: {$ref: "#/components/schemas/Won"}
        coupon_share: {$ref: "#/components/schemas/Won"}
        discount_share: {$ref: "#/components/schemas/Won"}
        cancels_order: {type: boolean, description: "No unit would be left, so the order would be cancelled."}
        cancellation_amount:
          type: integer
          format: int64
          description: The further won that this cancellation would return.
    RevisionRequest:
      type: object
      additionalProperties: false
      required: [fulfillment]
      properties:
        fulfillment: {$ref: "#/components/schemas/Destination"}
    Destination:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        address: {type: string, maxLength: 200}
        note: {type: string, maxLength: 500, description: Empty for none.}
        location: {$ref: "#/components/schemas/Location"}
    SubstitutionRequest:
      type: object
      description: "`quantity` units of the line at `index` are replaced with `line`."
      additionalProperties: false
      required: [index, quantity, line]
      properties:
        index: {$ref: "#/components/schemas/LineIndex"}
        quantity: {type: integer, minimum: 1, maximum: 999}
        line: {$ref: "#/components/schemas/Line"}
    DelayRequest:
      type: object
      additionalProperties: false
      required: [prep_minutes]
      properties:
        prep_minutes: {type: integer, minimum: 1, maximum: 240, description: Counted from the acceptance.}
    AssignmentRequest:
      type: object
      additionalProperties: false
      required: [courier_id]
      properties:
        courier_id: {$ref: "#/components/schemas/ID"}
    DeliveryFailureRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason:
          type: string
          enum: [customer_absent, address_not_found, customer_request, undeliverable, other]
    CustomerCancellationRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {type: string, enum: [customer_request, other]}
    Recipient:
      type: object
      required: [phone]
      properties:
        phone: {type: string}
    Progress:
      type: object
      description: Only the assigned courier gets the optional fields, and only until the order ends.
      required: [number, status, version]
      properties:
        number: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        version: {type: integer}
        customer: {$ref: "#/components/schemas/Recipient"}
        fulfillment: {$ref: "#/components/schemas/Destination"}
        amount_due: {$ref: "#/components/schemas/AmountDue"}
        pickup_code: {$ref: "#/components/schemas/PickupCode"}
    History:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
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
    Customer:
      type: object
      additionalProperties: false
      required: [id, phone]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        phone:
          type: string
          description: Read as people type it, and returned as `010-1234-5678` or `+14155550100`.
        language: {$ref: "#/components/schemas/Language"}
