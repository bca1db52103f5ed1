-- +goose NO TRANSACTION
-- +goose Up

-- A number is held as its 17 digits. Times are UTC. The binary collation keeps case, accents and spaces.
CREATE TABLE IF NOT EXISTS orders (
  number            BIGINT       NOT NULL PRIMARY KEY,
  customer_id       VARCHAR(64)  NOT NULL,
  customer_phone    VARCHAR(20)  NOT NULL,
  customer_language VARCHAR(8)   NOT NULL,
  shop_id           VARCHAR(64)  NOT NULL,
  shop_name         VARCHAR(200) NOT NULL,
  coupon_code       VARCHAR(64)  NOT NULL,
  coupon_amount     INT          NOT NULL,
  receipt_purpose   VARCHAR(20)  NOT NULL,
  identity_kind     VARCHAR(20)  NOT NULL,
  identity_masked   VARCHAR(20)  NOT NULL,
  identity_sealed   VARBINARY(64),
  total             INT          NOT NULL,
  created_at        DATETIME(3)  NOT NULL,
  -- The columns below are mutable.
  version           INT          NOT NULL,
  status            VARCHAR(20)  NOT NULL,
  refunded          INT          NOT NULL,
  updated_at        DATETIME(3)  NOT NULL,
  cancel_note       VARCHAR(500) NOT NULL,
  open_calls        JSON COMMENT 'intents that no provider has answered for good',
  timer             ENUM ('payment', 'acceptance', 'completion'),
  timer_since       DATETIME(3),
  KEY timers (timer, timer_since)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS order_lines (
  number     BIGINT       NOT NULL,
  line_index TINYINT      NOT NULL,
  menu_id    VARCHAR(64)  NOT NULL,
  name       VARCHAR(200) NOT NULL,
  unit_price INT          NOT NULL,
  quantity   SMALLINT     NOT NULL,
  PRIMARY KEY (number, line_index)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS order_options (
  number       BIGINT       NOT NULL,
  line_index   TINYINT      NOT NULL,
  option_index TINYINT      NOT NULL,
  option_id    VARCHAR(64)  NOT NULL,
  name         VARCHAR(200) NOT NULL,
  price        INT          NOT NULL,
  PRIMARY KEY (number, line_index, option_index)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS order_payments (
  number           BIGINT       NOT NULL,
  payment_index    TINYINT      NOT NULL,
  method           VARCHAR(20)  NOT NULL,
  amount           INT          NOT NULL,
  payment_key      VARCHAR(200) NOT NULL,
  gateway_order_id VARCHAR(64)  NOT NULL,
  PRIMARY KEY (number, payment_index)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS order_deliveries (
  number  BIGINT       NOT NULL PRIMARY KEY,
  type    VARCHAR(20)  NOT NULL,
  address VARCHAR(200) NOT NULL,
  note    VARCHAR(500) NOT NULL,
  fee     INT          NOT NULL
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- The permanent history. It holds no personal data.
CREATE TABLE IF NOT EXISTS order_events (
  number         BIGINT      NOT NULL,
  version        INT         NOT NULL,
  type           VARCHAR(40) NOT NULL,
  at             DATETIME(3) NOT NULL,
  actor_role     VARCHAR(20) NOT NULL,
  actor_id       VARCHAR(64) NOT NULL,
  schema_version TINYINT     NOT NULL,
  data           JSON,
  PRIMARY KEY (number, version)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- Unfinished work only: a row is one event that one handler has yet to process. Its times are the server's own.
CREATE TABLE IF NOT EXISTS outbox (
  number     BIGINT       NOT NULL,
  version    INT          NOT NULL,
  handler    ENUM ('readmodel', 'notifications', 'topic', 'payments', 'benefits', 'receipts') NOT NULL,
  type       VARCHAR(40)  NOT NULL,
  due_at     DATETIME(3) COMMENT 'when to send it again; NULL while it is parked',
  owed_since DATETIME(3)  NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  sent       BOOLEAN      NOT NULL DEFAULT TRUE COMMENT 'false while it backs off or is parked',
  attempts   INT          NOT NULL DEFAULT 0,
  was_parked BOOLEAN      NOT NULL DEFAULT FALSE,
  last_error VARCHAR(250) NOT NULL DEFAULT '',
  PRIMARY KEY (number, version, handler),
  KEY due (handler, due_at)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- A number that belongs on another shard is a claim, made just after a change of layout.
CREATE TABLE IF NOT EXISTS idempotency_keys (
  digest      BINARY(16) NOT NULL PRIMARY KEY COMMENT 'of the customer id and the key',
  fingerprint BINARY(16) NOT NULL COMMENT 'of the request',
  number      BIGINT     NOT NULL
);
