openapi: 3.0.3
info:
  title: Jumun provider protocols
  version: "1"
  description: |
    What Jumun asks of three systems of your own: benefits (coupons and points), notifications and
    delivery. Jumun is the client. Each system has its own address and key.

    A refusal is final: Jumun does not send that request again unless an operator asks. Every other
    failure (a time-out, 401, 403, 408, 429, 5xx, a reply that does not match this file) leaves the
    outcome unknown, and the same request is sent again later.
tags:
  - name: benefits
    description: |
      Coupons and points, at `ORDER_BENEFITS_URL`. A hold is `held`, then `committed` or `released`.
      Requests can repeat and can arrive out of order, at any later time, so keep holds for ever.
  - name: notifications
    description: Messages for customers and shops, posted to `ORDER_NOTIFICATIONS_URL` as it is written.
  - name: delivery
    description: Live delivery status, at `ORDER_DELIVERY_URL`.
security:
  - key: []
paths:
  /v1/holds:
    post:
      tags: [benefits]
      operationId: hold
      summary: Set a coupon and points aside, all or nothing
      description: |
        A repeat takes nothing more. A refused hold stays refused, so that a delayed copy of the request
        cannot take anything from an order that has failed.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Hold"}
      responses:
        "200": {$ref: "#/components/responses/HoldState"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409":
          description: |
            `insufficient_points`, `coupon_unavailable`, `released` (the id was released, perhaps before
            this request arrived) or `mismatch` (the id belongs to a hold with other contents).
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Unknown"}
  /v1/holds/{id}/commit:
    parameters:
      - $ref: "#/components/parameters/HoldID"
    post:
      tags: [benefits]
      operationId: commit
      summary: Spend what is held
      responses:
        "200": {$ref: "#/components/responses/HoldState"}
        "404": {$ref: "#/components/responses/UnknownHold"}
        "409":
          description: "`released`"
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Unknown"}
  /v1/holds/{id}/release:
    parameters:
      - $ref: "#/components/parameters/HoldID"
    post:
      tags: [benefits]
      operationId: release
      summary: Undo a hold
      description: Releasing an unknown id succeeds, and refuses any later hold with that id.
      responses:
        "200": {$ref: "#/components/responses/HoldState"}
        "409":
          description: "`committed`: what has been spent comes back by a give-back."
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Unknown"}
  /v1/holds/{id}/give-backs:
    parameters:
      - $ref: "#/components/parameters/HoldID"
    post:
      tags: [benefits]
      operationId: giveBack
      summary: Return part or all of a committed hold
      description: Each key counts once for its hold.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/GiveBack"}
      responses:
        "200": {$ref: "#/components/responses/HoldState"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/UnknownHold"}
        "409":
          description: |
            `not_committed`, `exceeds_hold` (more than is left of the hold) or `mismatch` (the key
            belongs to a give-back with other contents).
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Unknown"}
  /v1/notifications:
    post:
      tags: [notifications]
      operationId: notify
      summary: Take a batch of notifications
      description: |
        Signed as Standard Webhooks, with `ORDER_NOTIFICATIONS_KEY`. A notification can come again, also
        in another batch, so de-duplicate by its `id`. Redirects are not followed.

        After a refusal, a 500, a 504 or a timeout, the batch is sent again in parts. A notification that is
        refused while others are accepted is parked. If all are refused, that is an outage, and all are retried.
      security:
        - signature: []
      parameters:
        - name: webhook-id
          in: header
          required: true
          description: The same whenever the batch holds the same notifications.
          schema: {type: string}
        - name: webhook-timestamp
          in: header
          required: true
          description: The time of this attempt, in Unix seconds.
          schema: {type: integer, format: int64}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NotificationBatch"}
      responses:
        2XX: {description: The whole batch is taken. The body is ignored.}
        "400": {description: Refused.}
        "410": {description: Refused.}
        "413": {description: Refused as too large.}
        "422": {description: Refused.}
        "429": {description: "Retried. `Retry-After` is honoured up to 60 seconds, on a 503 too."}
        default: {$ref: "#/components/responses/Unknown"}
  /v1/deliveries/{number}:
    get:
      tags: [delivery]
      operationId: delivery
      summary: Tell where an order is
      parameters:
        - name: number
          in: path
          required: true
          schema: {$ref: "#/components/schemas/OrderNumber"}
      responses:
        "200":
          description: The delivery as it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Delivery"}
        "404":
          description: "`unknown_order`"
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Unknown"}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
    signature: {type: apiKey, in: header, name: webhook-signature}
  parameters:
    HoldID:
      name: id
      in: path
      required: true
      schema: {$ref: "#/components/schemas/OrderNumber"}
  responses:
    HoldState:
      description: Done, now or earlier.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/HoldState"}
    Invalid:
      description: "`invalid_request`"
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    UnknownHold:
      description: "`unknown_hold`"
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unknown:
      description: A wrong key, or an outage. The request is sent again later.
  schemas:
    OrderNumber:
      type: string
      pattern: '^\d{8}-\d{9}$'
      example: 20270104-000012345
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string, pattern: '^\w{1,64}$'}
        message: {type: string}
    Hold:
      type: object
      description: A coupon, points or both. The id is the order's number.
      additionalProperties: false
      required: [id, customer_id, points]
      properties:
        id: {$ref: "#/components/schemas/OrderNumber"}
        customer_id: {type: string, minLength: 1}
        coupon_code: {type: string}
        coupon_amount: {type: integer, format: int64, minimum: 0, description: The discount in won.}
        points: {type: integer, format: int64, minimum: 0, description: One point is one won.}
    HoldState:
      type: object
      required: [id, state]
      properties:
        id: {$ref: "#/components/schemas/OrderNumber"}
        state: {type: string, enum: [held, committed, released], x-go-type: string}
    GiveBack:
      type: object
      additionalProperties: false
      required: [key, points, coupon]
      properties:
        key: {type: string, minLength: 1}
        points: {type: integer, format: int64, minimum: 0}
        coupon: {type: boolean, description: Whether the hold's coupon can be used again.}
    NotificationBatch:
      type: object
      additionalProperties: false
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [notifications], x-go-type: string}
        timestamp: {type: string, format: date-time}
        data:
          type: array
          minItems: 1
          items: {$ref: "#/components/schemas/Notification"}
    Notification:
      type: object
      additionalProperties: false
      required: [id, template, to, recipient, order_number, version, at, language, text, variables]
      properties:
        id: {type: string, minLength: 1, description: The same on every repeat.}
        template: {type: string, minLength: 1, example: order.accepted}
        to: {type: string, enum: [customer, shop], x-go-type: string}
        recipient: {type: string, minLength: 1, description: The id of the customer or the shop.}
        phone: {type: string}
        order_number: {$ref: "#/components/schemas/OrderNumber"}
        version: {type: integer, minimum: 1, description: The version of the order that the event produced.}
        at: {type: string, format: date-time, description: The time of the event.}
        language: {type: string, example: ko}
        text: {type: string, minLength: 1, description: "Plain text, ready to send."}
        variables: {$ref: "#/components/schemas/NotificationVariables"}
    NotificationVariables:
      type: object
      description: The values of the template, for a receiver that has its own templates. Amounts are in won.
      additionalProperties: false
      required: [shop_name, first_item, more_item_count, total]
      properties:
        shop_name: {type: string}
        first_item: {type: string, description: The name of the first line.}
        more_item_count: {type: integer, minimum: 0, description: The number of lines after the first.}
        total: {type: integer, format: int64, description: The order's total before refunds.}
        prep_minutes: {type: integer, description: "On `order.delayed`, and on `order.accepted` if the shop gave it."}
        scheduled_for: {type: string, format: date-time, description: Of a scheduled order., x-omitzero: true}
        substitute: {$ref: "#/components/schemas/RefundedLine", x-go-type-skip-optional-pointer: false}
        reason: {type: string, example: sold_out, description: "Of an event that has one."}
        reason_text: {type: string, description: The reason as a sentence in the notification's language.}
        refund_amount: {type: integer, format: int64, description: "Of a refund, a substitution or a cancellation."}
        refunded_lines:
          type: array
          description: The refunded lines, or on `order.substituted` the one that `substitute` replaces.
          items: {$ref: "#/components/schemas/RefundedLine"}
    RefundedLine:
      type: object
      additionalProperties: false
      required: [index, name, quantity]
      properties:
        index: {type: integer, minimum: 0}
        name: {type: string}
        quantity: {type: integer, minimum: 1}
    Delivery:
      type: object
      required: [status]
      properties:
        status:
          type: string
          minLength: 1
          description: Shown as it is. The sandbox says waiting, assigned, on_the_way, delivered or cancelled.
        eta:
          type: string
          format: date-time
          description: When the order should arrive. Left out if there is no estimate.
          x-go-name: ETA
          x-omitzero: true
