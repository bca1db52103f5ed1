openapi: 3.0.3
info:
  title: Jumun order-api
  version: "1"
  description: All commands, and consistent reads of single orders from their shards.
security: [{ token: [] }]
paths:
  /v1/orders:
    post:
      operationId: placeOrder
      summary: Place an order
      description: "Role: `checkout`. A repeated key returns the current state of its order."
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CreateOrderRequest" }
            example:
              customer: { id: c-7, phone: 010-2345-6789 }
              shop: { id: s-3, name: 망원 김밥 }
              fulfillment: { type: pickup }
              lines: [{ menu_id: m-12, name: 참치 김밥, unit_price: 4500, quantity: 2 }]
              payments: [{ method: cash_on_delivery, amount: 9000 }]
      responses:
        "201": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/idempotency-keys:
    post:
      operationId: drawKey
      summary: Generate an idempotency key whose shard is healthy
      description: "Role: `checkout`. Call it once, before the first attempt, and keep the key for every retry."
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/KeyRequest" }
      responses:
        "200":
          description: A key. Nothing is stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/KeyResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}:
    get:
      operationId: getOrder
      summary: Read an order from its shard
      description: "Roles: all but `dispatcher`. `delivery` may read only an open order that is assigned to it."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - { name: version, in: query, description: Returns that version., schema: { type: integer, minimum: 1 } }
      responses:
        "200": { $ref: "#/components/responses/OrderOrProgress" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/events:
    get:
      operationId: getEvents
      summary: Read an order's history
      description: "Roles: all but `delivery` and `dispatcher`."
      parameters: [{ $ref: "./components.yaml#/components/parameters/Number" }]
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/History" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/accept:
    post:
      operationId: acceptOrder
      summary: Accept a placed order
      description: >
        Roles: `shop`, `support`. Repeating any transition is a 200 with no new event, and a repeat with other
        `prep_minutes` is a 409 with the code `already_applied`.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AcceptRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/ready:
    post:
      operationId: markOrderReady
      summary: Mark an order as ready
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/dispatch:
    post:
      operationId: dispatchOrder
      summary: Record that a courier has picked up an order
      description: "Roles: `shop`, `delivery`, `support`. Never for a pickup."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderOrProgress" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/complete:
    post:
      operationId: completeOrder
      summary: Record that the customer has received an order
      description: "Roles: `shop`, `delivery`, `support`."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderOrProgress" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order and refund its balance
      description: "Roles: `customer` until accepted, `shop` until dispatched, `support` for 30 days."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CancelRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/refunds:
    post:
      operationId: refundOrder
      summary: Refund an amount, or lines and fees
      description: >
        Roles: `shop` from accepted until completed, `support` for 30 days. A refund that leaves an open order
        with no line cancels it.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RefundRequest" }
      responses:
        "201": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/refunds/preview:
    post:
      operationId: previewRefund
      summary: Compute a refund without making it
      description: "Roles: `shop`, `support`. It has the errors of the refund itself, and stores nothing."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RefundRequest" }
      responses:
        "200": { $ref: "#/components/responses/RefundPreview" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/refunds/{index}/settle:
    post:
      operationId: settleRefund
      summary: Record that a manual refund was paid back
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - name: index
          in: path
          required: true
          description: The index in the order's `refunds`, counted from 0.
          schema: { type: integer, minimum: 0 }
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/revise:
    post:
      operationId: reviseOrder
      summary: Change the address, the note or the location
      description: >
        Roles: `customer` until accepted, `support` until dispatched. A new address without a location removes the
        location.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RevisionRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/substitute:
    post:
      operationId: substituteLine
      summary: Replace units with a line of the same price or less
      description: >
        Roles: `shop` and `support`, from accepted until dispatched. The line is appended, and the difference is
        refunded.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SubstitutionRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/delay:
    post:
      operationId: delayOrder
      summary: Replace the shop's estimate
      description: "Roles: `shop` and `support`, while the order is accepted."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DelayRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/assign:
    post:
      operationId: assignCourier
      summary: Assign a courier
      description: "Roles: `shop`, `dispatcher`, `support`. No other `delivery` subject can then act on the order."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AssignmentRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderOrProgress" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/fail-delivery:
    post:
      operationId: failDelivery
      summary: Record that a dispatched order could not be handed over
      description: >
        Roles: `shop`, `delivery`, `support`. It stops the completion timer. Only support can then cancel or complete
        the order.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DeliveryFailureRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderOrProgress" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/cancellation-request:
    post:
      operationId: requestCancellation
      summary: Ask the shop to cancel an accepted order
      description: >
        Role: `customer`, from accepted until dispatched, once for each order. The request expires after 5 minutes, and
        a dispatch or a completion rejects it.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CustomerCancellationRequest" }
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/cancellation-request/approve:
    post:
      operationId: approveCancellation
      summary: Approve the cancellation request, and cancel the order
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/cancellation-request/reject:
    post:
      operationId: rejectCancellation
      summary: Reject the cancellation request
      description: "Roles: `shop`, `support`."
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/erase:
    post:
      operationId: eraseOrder
      summary: Erase an ended order's personal data
      description: >-
        Role: `support`. It cannot be undone. The order keeps its number, shop, lines, amounts and history, and
        leaves the customer's list. The status is 409 while the order is open or unsettled.
      parameters:
        - $ref: "./components.yaml#/components/parameters/Number"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/OrderResponse" }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }
  /v1/orders/{number}/republish:
    post:
      operationId: republishOrder
      summary: Send an order's events to the read model and the topic again
      description: "Role: `support`. Nobody is notified again, and no money moves."
      parameters: [{ $ref: "./components.yaml#/components/parameters/Number" }]
      responses:
        "202": { description: The events are queued again. }
        default: { $ref: "./components.yaml#/components/responses/ErrorResponse" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, bearerFormat: JWT }
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: Bare or quoted. An order's key lasts from 24 to 48 hours, and a refund's for ever.
      schema: { type: string, minLength: 1, maxLength: 255 }
    IfMatch:
      name: If-Match
      in: header
      description: The `ETag` of the version that the caller means to change.
      schema: { type: string }
  responses:
    OrderResponse:
      description: "The order. `ETag` is its version, and `Idempotent-Replayed: true` marks a repeat that changed nothing."
      content:
        application/json:
          schema: { $ref: "./components.yaml#/components/schemas/Order" }
    OrderOrProgress:
      description: The order, or for the roles `delivery` and `dispatcher` only its progress.
      content:
        application/json:
          schema:
            x-go-type: Progress
            anyOf:
              - $ref: "./components.yaml#/components/schemas/Order"
              - $ref: "#/components/schemas/Progress"
    RefundPreview:
      description: "`ETag` is the order's version. Send it as `If-Match` with the refund to get exactly these amounts."
      content:
        application/json:
          schema: { $ref: "#/components/schemas/RefundAmounts" }
  schemas:
    CreateOrderRequest:
      type: object
      description: The payments add up to the lines + the delivery fee + the fees − the discounts − the coupon.
      additionalProperties: false
      required: [customer, shop, fulfillment, lines, payments]
      properties:
        external_id: { $ref: "./components.yaml#/components/schemas/ExternalID" }
        metadata: { $ref: "./components.yaml#/components/schemas/Metadata" }
        customer: { $ref: "./components.yaml#/components/schemas/Customer" }
        shop: { $ref: "./components.yaml#/components/schemas/Shop" }
        fulfillment: { $ref: "./components.yaml#/components/schemas/Fulfillment" }
        lines: { type: array, minItems: 1, maxItems: 100, items: { $ref: "./components.yaml#/components/schemas/Line" } }
        fees:
          type: array
          maxItems: 20
          items: { $ref: "./components.yaml#/components/schemas/Fee" }
          x-go-type-skip-optional-pointer: true
        discounts:
          type: array
          maxItems: 120
          items: { $ref: "./components.yaml#/components/schemas/Discount" }
          x-go-type-skip-optional-pointer: true
        coupon: { $ref: "./components.yaml#/components/schemas/Coupon" }
        payments: { type: array, maxItems: 4, items: { $ref: "./components.yaml#/components/schemas/Payment" } }
        cash_receipt: { $ref: "#/components/schemas/ReceiptRequest" }
    ReceiptRequest:
      type: object
      additionalProperties: false
      required: [purpose, identity]
      properties:
        purpose: { $ref: "./components.yaml#/components/schemas/Purpose" }
        identity: { $ref: "./components.yaml#/components/schemas/Identity" }
    KeyRequest:
      type: object
      additionalProperties: false
      required: [customer_id]
      properties:
        customer_id: { $ref: "./components.yaml#/components/schemas/ID" }
    KeyResponse:
      type: object
      required: [key]
      properties:
        key: { type: string }
    AcceptRequest:
      type: object
      additionalProperties: false
      properties:
        prep_minutes: { type: integer, minimum: 0, maximum: 240, x-go-type-skip-optional-pointer: true }
    RequestReason:
      type: string
      x-go-type: string
      enum: [customer_request, sold_out, shop_closed, too_busy, undeliverable, other]
    CancelRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: { $ref: "#/components/schemas/RequestReason" }
        note: { $ref: "./components.yaml#/components/schemas/Note" }
    RefundRequest:
      type: object
      description: Either `amount`, or any of `lines`, `delivery_fee` and `fees`.
      additionalProperties: false
      required: [reason]
      properties:
        amount:
          $ref: "./components.yaml#/components/schemas/Won"
          x-omitzero: true
          x-go-type-skip-optional-pointer: true
        lines:
          type: array
          maxItems: 100
          items: { $ref: "./components.yaml#/components/schemas/RefundedLine" }
          x-go-type-skip-optional-pointer: true
        delivery_fee: { type: boolean, x-omitzero: true, x-go-type-skip-optional-pointer: true }
        fees:
          type: array
          description: Indexes of the order's `fees`, counted from 0.
          maxItems: 20
          items: { type: integer, minimum: 0 }
          x-go-type-skip-optional-pointer: true
        reason: { $ref: "#/components/schemas/RequestReason" }
        note: { $ref: "./components.yaml#/components/schemas/Note" }
    RefundAmounts:
      type: object
      required: [amount, split, tax_free, coupon_share, discount_share, cancels_order, cancellation_amount]
      properties:
        amount: { $ref: "./components.yaml#/components/schemas/Won" }
        split: { $ref: "./components.yaml#/components/schemas/Split" }
        tax_free: { $ref: "./components.yaml#/components/schemas/Won" }
        coupon_share: { $ref: "./components.yaml#/components/schemas/Won" }
        discount_share: { $ref: "./components.yaml#/components/schemas/Won" }
        cancels_order: { type: boolean, description: "No unit would be left, so the order would be cancelled." }
        cancellation_amount:
          type: integer
          format: int64
          description: The further won that this cancellation would return.
    RevisionRequest:
      type: object
      additionalProperties: false
      required: [fulfillment]
      properties:
        fulfillment: { $ref: "#/components/schemas/Destination" }
    Destination:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        address: { type: string, maxLength: 200, x-omitempty: false, x-omitzero: true }
        note: { type: string, maxLength: 500, description: Empty for none., x-omitempty: false, x-omitzero: true }
        location: { $ref: "./components.yaml#/components/schemas/Location" }
    SubstitutionRequest:
      type: object
      description: "`quantity` units of the line at `index` are replaced with `line`."
      additionalProperties: false
      required: [index, quantity, line]
      properties:
        index: { $ref: "./components.yaml#/components/schemas/LineIndex" }
        quantity: { type: integer, minimum: 1, maximum: 999 }
        line: { $ref: "./components.yaml#/components/schemas/Line" }
    DelayRequest:
      type: object
      additionalProperties: false
      required: [prep_minutes]
      properties:
        prep_minutes: { type: integer, minimum: 1, maximum: 240, description: Counted from the acceptance. }
    AssignmentRequest:
      type: object
      additionalProperties: false
      required: [courier_id]
      properties:
        courier_id: { $ref: "./components.yaml#/components/schemas/ID" }
    DeliveryFailureRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason:
          type: string
          x-go-type: string
          enum: [customer_absent, address_not_found, customer_request, undeliverable, other]
    CustomerCancellationRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: { type: string, x-go-type: string, enum: [customer_request, other] }
    Recipient:
      type: object
      required: [phone]
      properties:
        phone: { type: string }
    Progress:
      type: object
      description: Only the assigned courier gets the optional fields, and only until the order ends.
      required: [number, status, version]
      properties:
        number: { type: string }
        status: { $ref: "./components.yaml#/components/schemas/Status" }
        version: { type: integer }
        customer: { $ref: "#/components/schemas/Recipient" }
        fulfillment: { $ref: "#/components/schemas/Destination" }
        amount_due: { $ref: "./components.yaml#/components/schemas/AmountDue" }
        pickup_code: { $ref: "./components.yaml#/components/schemas/PickupCode" }
    History:
      type: object
      required: [events]
      properties:
        events: { type: array, items: { $ref: "./components.yaml#/components/schemas/Event" } }
