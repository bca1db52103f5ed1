openapi: 3.0.3
info: { title: Shared components of Jumun's APIs, version: "1" }
paths: {}
components:
  parameters:
    Number:
      name: number
      in: path
      required: true
      schema: { $ref: "#/components/schemas/OrderNumber" }

  responses:
    ErrorResponse:
      description: |
        400 unreadable request; 401 no valid token; 403 the role may not; 404 no such order for this caller;
        409 the order's state forbids it; 412 `If-Match` is stale; 413 a body over 256 KiB; 422 an invalid or
        unknown field, a reused key, or a batch read over 4 MiB; 429 over the rate limit;
        500 a damaged order or an internal error; 503 overloaded or a server is down.
        429 and 503 come with `Retry-After`.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }

  schemas:
    OrderNumber:
      type: string
      description: The business date and that day's sequence.
      pattern: "^[1-9][0-9]{7}-?[0-9]{9}$"
      example: 20270104-000012345
    Won:
      type: integer
      format: int64
      description: Whole won.
      minimum: 0
      maximum: 100000000
      x-go-type: int64
    SignedWon: { type: integer, format: int64, description: Whole won. Negative when cancelled., x-go-type: int64 }
    ID: { type: string, minLength: 1, maxLength: 64, description: "Compared exactly, with no space at either end." }
    Name: { type: string, minLength: 1, maxLength: 200 }
    Note: { type: string, maxLength: 500, x-go-type-skip-optional-pointer: true }
    TaxFree: { type: boolean, description: The price includes no VAT., x-go-type-skip-optional-pointer: true }
    ExternalID:
      type: string
      description: The caller's own id of the order. It need not be unique, and is not erased.
      maxLength: 64
      x-go-type-skip-optional-pointer: true
    Metadata:
      type: object
      description: The caller's own values, under keys of up to 64 characters. They count as personal data.
      maxProperties: 20
      additionalProperties: { type: string, maxLength: 500 }
      x-go-type-skip-optional-pointer: true
    Status:
      type: string
      enum: [pending, scheduled, placed, accepted, ready, dispatched, completed, cancelled, failed]
    Reason:
      type: string
      description: >
        What a caller gave, or `not_accepted`, `shop_not_notified`, `payment_timeout`, `payment_declined`,
        `payment_mismatch`, `payment_method_unsupported`, `insufficient_points`, `coupon_unavailable` or `substituted`.

    Customer:
      type: object
      additionalProperties: false
      required: [id, phone]
      properties:
        id: { $ref: "#/components/schemas/ID" }
        phone:
          type: string
          description: Read as people type it, and returned as `010-1234-5678` or `+14155550100`.
        language: { $ref: "#/components/schemas/Language" }
    Language:
      type: string
      description: The language of messages. Korean if absent.
      enum: [ko, en]
      x-enum-varnames: [Korean, English]
      x-go-type-skip-optional-pointer: true
    Shop:
      type: object
      additionalProperties: false
      required: [id, name]
      properties:
        id: { $ref: "#/components/schemas/ID", x-order: 1 }
        name: { $ref: "#/components/schemas/Name", x-order: 2 }
        issues_receipts:
          type: boolean
          description: The shop reports the cash that is collected on delivery, so no cash receipt is issued for it.
          x-omitzero: true
          x-go-type-skip-optional-pointer: true
    Fulfillment:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: { $ref: "#/components/schemas/FulfillmentType" }
        address:
          type: string
          maxLength: 200
          description: Required for a delivery.
          x-go-type-skip-optional-pointer: true
        note: { $ref: "#/components/schemas/Note" }
        fee: { $ref: "#/components/schemas/Won", x-go-type-skip-optional-pointer: true }
        location: { $ref: "#/components/schemas/Location" }
        scheduled_for:
          type: string
          format: date-time
          description: When the customer expects the order, up to 7 days ahead.
        release_at:
          type: string
          format: date-time
          description: When the shop receives a scheduled order. An hour before `scheduled_for` if absent.
    Location:
      type: object
      additionalProperties: false
      required: [latitude, longitude]
      properties:
        latitude: { type: number, format: double, minimum: -90, maximum: 90 }
        longitude: { type: number, format: double, minimum: -180, maximum: 180 }
    FulfillmentType: { type: string, enum: [delivery, pickup] }
    Line:
      type: object
      additionalProperties: false
      required: [menu_id, name, unit_price, quantity]
      properties:
        # x-order keeps the field order of the list entries that MongoDB stores as JSON.
        menu_id: { $ref: "#/components/schemas/ID", x-order: 1 }
        name: { $ref: "#/components/schemas/Name", x-order: 2 }
        unit_price: { $ref: "#/components/schemas/Won", x-order: 3 }
        quantity: { type: integer, minimum: 1, maximum: 999, x-order: 4 }
        options:
          type: array
          maxItems: 50
          items: { $ref: "#/components/schemas/Option" }
          x-order: 5
          x-omitempty: false
          x-go-type-skip-optional-pointer: true
        tax_free: { $ref: "#/components/schemas/TaxFree", x-order: 6, x-omitzero: true }
        note: { $ref: "#/components/schemas/Note", x-order: 7 }
    Option:
      type: object
      additionalProperties: false
      required: [id, name, price]
      properties:
        id: { $ref: "#/components/schemas/ID", x-order: 1 }
        name: { $ref: "#/components/schemas/Name", x-order: 2 }
        price:
          type: integer
          description: Whole won, for each of `quantity`. It may be negative while the line's unit costs 0 or more.
          minimum: -100000000
          maximum: 100000000
          x-go-type: Won
          x-order: 3
        group: { type: string, maxLength: 200, x-go-type-skip-optional-pointer: true }
        quantity: { type: integer, minimum: 1, maximum: 999, description: For each unit of the line. 1 if absent. }
    Fee:
      type: object
      description: A charge other than the delivery fee, such as packaging or a cup deposit.
      additionalProperties: false
      required: [name, amount]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        amount: { $ref: "#/components/schemas/Won" }
        tax_free: { $ref: "#/components/schemas/TaxFree", x-omitzero: true }
    Discount:
      type: object
      additionalProperties: false
      required: [name, amount]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        amount: { $ref: "#/components/schemas/Won" }
        funded_by: { $ref: "#/components/schemas/Funder" }
        target: { $ref: "#/components/schemas/DiscountTarget" }
        line_index: { $ref: "#/components/schemas/LineIndex" }
    Funder:
      type: string
      description: "`platform` if absent."
      enum: [platform, shop]
      x-go-type-skip-optional-pointer: true
    DiscountTarget:
      type: string
      description: "`order` if absent. `line` needs `line_index`."
      enum: [order, delivery, line]
      x-go-type-skip-optional-pointer: true
    LineIndex: { type: integer, minimum: 0, description: "An index of `lines`, counted from 0." }
    Coupon:
      type: object
      additionalProperties: false
      required: [code, amount]
      properties:
        code: { $ref: "#/components/schemas/ID" }
        amount: { $ref: "#/components/schemas/Won" }
        funded_by: { $ref: "#/components/schemas/Funder" }
        target: { $ref: "#/components/schemas/DiscountTarget" }
        line_index: { $ref: "#/components/schemas/LineIndex" }
    Payment:
      type: object
      additionalProperties: false
      required: [method, amount]
      properties:
        method: { $ref: "#/components/schemas/PaymentMethod" }
        amount: { $ref: "#/components/schemas/Won" }
        payment_key:
          type: string
          maxLength: 200
          description: From the gateway. Required for `card` and `bank_transfer`.
          x-go-type-skip-optional-pointer: true
        gateway_order_id:
          type: string
          pattern: '^[\w-]{6,64}$'
          description: The order id under which the customer authorised the payment. The order's number if absent.
          x-go-type-skip-optional-pointer: true
    PaymentMethod: { type: string, enum: [card, bank_transfer, cash_on_delivery, card_on_delivery, points, external] }
    Purpose: { type: string, enum: [income_deduction, business_expense] }
    Identity:
      type: object
      additionalProperties: false
      required: [kind, number]
      properties:
        kind: { type: string, enum: [mobile, business, card] }
        number: { type: string, description: Read as people type it. Responses show only its last four digits. }
    RefundedLine:
      type: object
      additionalProperties: false
      required: [index, quantity]
      properties:
        index: { $ref: "#/components/schemas/LineIndex" }
        quantity: { type: integer, minimum: 1, maximum: 999 }

    Order:
      type: object
      description: >
        Customers and shops do not get the gateway's ids, the metadata, or the ids and notes of staff and services. Some
        hours after the order ends, a shop gets no location, and `***` for the phone number, the address, the receipt
        identity and the notes of the delivery and the lines.
      required: [number, status, version, total, refunded, created_at, updated_at, customer, shop, fulfillment, lines,
        payments, refunds, timeline, amount_due, pickup_code]
      properties:
        number: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        version: { type: integer }
        total: { $ref: "#/components/schemas/Won" }
        refunded: { $ref: "#/components/schemas/Won" }
        amount_due: { $ref: "#/components/schemas/AmountDue" }
        pickup_code: { $ref: "#/components/schemas/PickupCode" }
        external_id: { $ref: "#/components/schemas/ExternalID" }
        metadata: { $ref: "#/components/schemas/Metadata" }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        erased_at: { type: string, format: date-time, description: When the personal data was erased. }
        customer:
          type: object
          description: "`id` and `phone` are empty once the order is erased."
          x-go-type: Customer
          required: [id, phone]
          properties:
            id: { type: string }
            phone: { type: string }
            language: { $ref: "#/components/schemas/Language" }
        shop: { $ref: "#/components/schemas/Shop" }
        fulfillment: { $ref: "#/components/schemas/Fulfillment" }
        lines:
          type: array
          description: The ordered lines, followed by the substitutes. Refunds and substitutions change no quantity.
          items: { $ref: "#/components/schemas/Line" }
        substitutions:
          type: array
          items: { $ref: "#/components/schemas/Substitution" }
          x-go-type-skip-optional-pointer: true
        fees: { type: array, items: { $ref: "#/components/schemas/Fee" }, x-go-type-skip-optional-pointer: true }
        discounts: { type: array, items: { $ref: "#/components/schemas/Discount" }, x-go-type-skip-optional-pointer: true }
        coupon: { $ref: "#/components/schemas/Coupon" }
        payments: { type: array, items: { $ref: "#/components/schemas/Payment" } }
        prep_minutes: { type: integer, description: "The shop's latest estimate, counted from the acceptance." }
        courier_id: { type: string, description: Hidden from customers., x-go-type-skip-optional-pointer: true }
        delivery_failure: { $ref: "#/components/schemas/Termination" }
        cancellation_request: { $ref: "#/components/schemas/CancellationRequest" }
        failure: { $ref: "#/components/schemas/Termination" }
        cancellation: { $ref: "#/components/schemas/Termination" }
        prepaid: { $ref: "#/components/schemas/Prepaid" }
        refunds: { type: array, items: { $ref: "#/components/schemas/Refund" } }
        cash_receipt: { $ref: "#/components/schemas/CashReceipt" }
        timeline: { type: array, items: { $ref: "#/components/schemas/Event" } }
    AmountDue:
      type: integer
      description: The won that are still to be collected on delivery. 0 once the order has ended.
      minimum: 0
      x-go-type: Won
    PickupCode: { type: string, description: Called at the counter. It is no secret., pattern: "^[2-9A-Z]{4}$" }
    Substitution:
      type: object
      description: "`quantity` units of the line at `index` were replaced with the line at `substitute_index`."
      required: [version, index, quantity, substitute_index]
      properties:
        version: { type: integer }
        index: { $ref: "#/components/schemas/LineIndex" }
        quantity: { type: integer }
        substitute_index: { $ref: "#/components/schemas/LineIndex" }
    CancellationRequest:
      type: object
      required: [status, reason, requested_at, expires_at]
      properties:
        status: { type: string, enum: [open, approved, rejected, expired] }
        reason: { $ref: "#/components/schemas/Reason" }
        requested_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
    Termination:
      type: object
      required: [reason, message]
      properties:
        reason: { $ref: "#/components/schemas/Reason" }
        message: { type: string, description: "The reason in the customer's language, fit to be shown." }
        note: { type: string, x-go-type-skip-optional-pointer: true }
    Prepaid:
      type: object
      description: The amounts that the providers have confirmed so far.
      required: [charged, returned, points_spent, coupon_spent]
      properties:
        charged: { $ref: "#/components/schemas/Won" }
        returned: { $ref: "#/components/schemas/Won" }
        points_spent: { $ref: "#/components/schemas/Won" }
        coupon_spent: { type: boolean }
    Refund:
      type: object
      description: Cancelling a placed order adds a last refund of all that was left.
      required: [version, at, reason, amount, split, tax_free, coupon_share, discount_share, status]
      properties:
        version: { type: integer }
        at: { type: string, format: date-time }
        reason: { $ref: "#/components/schemas/Reason" }
        amount: { $ref: "#/components/schemas/Won" }
        lines: { type: array, items: { $ref: "#/components/schemas/RefundedLine" }, x-go-type-skip-optional-pointer: true }
        delivery_fee: { type: boolean, x-omitzero: true, x-go-type-skip-optional-pointer: true }
        fees: { type: array, items: { type: integer }, x-go-type-skip-optional-pointer: true }
        note: { $ref: "#/components/schemas/Note" }
        tax_free: { $ref: "#/components/schemas/Won" }
        coupon_share: { $ref: "#/components/schemas/Won" }
        discount_share: { $ref: "#/components/schemas/Won" }
        split: { $ref: "#/components/schemas/Split" }
        status:
          type: string
          description: >
            `manual` means that a person must pay back `split.external`, and `split.on_delivery` if it was collected,
            and then settle the refund.
          enum: [pending, settled, refused, manual]
    Split:
      type: object
      description: A refund's parts, by payment.
      required: [gateway, on_delivery, points, external]
      properties:
        gateway: { $ref: "#/components/schemas/Won" }
        on_delivery: { $ref: "#/components/schemas/Won" }
        points: { $ref: "#/components/schemas/Won" }
        external: { $ref: "#/components/schemas/Won" }
    CashReceipt:
      type: object
      required: [purpose, identity, self_issued, entries]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        identity: { $ref: "#/components/schemas/Identity" }
        self_issued: { type: boolean, description: "Issued without a request, to the tax service's number." }
        entries: { type: array, items: { $ref: "#/components/schemas/ReceiptEntry" } }
        failure:
          type: string
          description: The provider's error code, while a rejected entry waits for an operator.
          x-go-type-skip-optional-pointer: true
    ReceiptEntry:
      type: object
      required: [amount, vat, tax_free]
      properties:
        amount: { $ref: "#/components/schemas/SignedWon" }
        vat: { $ref: "#/components/schemas/SignedWon" }
        tax_free: { $ref: "#/components/schemas/SignedWon" }
    Event:
      type: object
      required: [version, type, at, actor]
      properties:
        version: { type: integer }
        type: { type: string, example: order.placed }
        at: { type: string, format: date-time }
        actor: { $ref: "#/components/schemas/Actor" }
        reason: { $ref: "#/components/schemas/Reason" }
        amount: { $ref: "#/components/schemas/SignedWon" }
        code: { type: string, description: A provider's error code., x-go-type-skip-optional-pointer: true }
        note:
          type: string
          description: An operator's note. Only `/v1/orders/{number}/events` has it, and not for customers or shops.
          x-go-type-skip-optional-pointer: true
    Actor:
      type: object
      required: [role]
      properties:
        role: { type: string }
        id: { type: string, x-go-type-skip-optional-pointer: true }

    Overview:
      type: object
      description: The pipeline as one processor sees it. The handlers' counts are absent unless every shard is up.
      required: [shards, layouts, queue_up, handlers]
      properties:
        shards: { type: array, items: { $ref: "#/components/schemas/ShardOverview" } }
        layouts: { type: array, items: { $ref: "#/components/schemas/Layout" } }
        queue_up: { type: boolean }
        handlers: { type: array, items: { $ref: "#/components/schemas/HandlerOverview" } }
    ShardOverview:
      type: object
      description: A shard that cannot be read in time is down, and has no counts.
      required: [index, up]
      properties:
        index: { type: integer }
        up: { type: boolean }
        owed: { type: integer }
        parked: { type: integer }
    Layout:
      type: object
      required: [from, shards]
      properties:
        from: { type: string, example: "2027-01-04" }
        shards: { type: integer }
    HandlerOverview:
      type: object
      required: [name, up, lag_seconds]
      properties:
        name: { type: string }
        up: { type: boolean, description: False while its server or provider fails. }
        owed: { type: integer }
        parked: { type: integer }
        oldest_seconds: { type: number, format: double, description: The age of the oldest pending event. }
        lag_seconds: { type: number, format: double, description: From the latest handled event to its handling. }

    Problem:
      type: object
      description: RFC 9457.
      required: [title, status, code, detail]
      properties:
        title: { type: string }
        status: { type: integer }
        code: { type: string, description: Stable. }
        detail: { type: string }
        errors:
          type: array
          x-go-type-skip-optional-pointer: true
          items: { $ref: "#/components/schemas/FieldError" }
    FieldError:
      type: object
      required: [pointer, detail]
      properties:
        pointer: { type: string, example: /lines/0/quantity }
        detail: { type: string }
