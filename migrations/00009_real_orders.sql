-- +goose NO TRANSACTION
-- +goose Up

-- Each ALTER only appends columns or ENUM values, so no row is rewritten.
SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'external_id'),
  'DO 0',
  'ALTER TABLE orders
     ADD COLUMN external_id VARCHAR(64) NOT NULL DEFAULT '''',
     ADD COLUMN shop_issues_receipts BOOLEAN NOT NULL DEFAULT FALSE,
     ADD COLUMN coupon_scope JSON COMMENT ''funded_by, target and line_index; NULL for the defaults'',
     ADD COLUMN personal_details JSON COMMENT ''the metadata and the notes of the lines''');
PREPARE migration FROM @statement;
EXECUTE migration;

ALTER TABLE orders MODIFY timer ENUM ('payment', 'acceptance', 'completion', 'release', 'cancellation_answer');

SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'order_deliveries' AND column_name = 'latitude'),
  'DO 0',
  'ALTER TABLE order_deliveries ADD COLUMN latitude DOUBLE, ADD COLUMN longitude DOUBLE,
     ADD COLUMN scheduled_for DATETIME(3), ADD COLUMN release_at DATETIME(3)');
PREPARE migration FROM @statement;
EXECUTE migration;

SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'order_lines' AND column_name = 'tax_free'),
  'DO 0',
  'ALTER TABLE order_lines ADD COLUMN tax_free BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE migration FROM @statement;
EXECUTE migration;

SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'order_options' AND column_name = 'quantity'),
  'DO 0',
  'ALTER TABLE order_options ADD COLUMN group_name VARCHAR(200) NOT NULL DEFAULT '''',
     ADD COLUMN quantity SMALLINT NOT NULL DEFAULT 0 COMMENT ''0 if the caller gave none, which counts as 1''');
PREPARE migration FROM @statement;
EXECUTE migration;

CREATE TABLE IF NOT EXISTS order_fees (
  number    BIGINT       NOT NULL,
  fee_index TINYINT      NOT NULL,
  name      VARCHAR(200) NOT NULL,
  amount    INT          NOT NULL,
  tax_free  BOOLEAN      NOT NULL,
  PRIMARY KEY (number, fee_index)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS order_discounts (
  number         BIGINT       NOT NULL,
  discount_index TINYINT      NOT NULL,
  name           VARCHAR(200) NOT NULL,
  amount         INT          NOT NULL,
  funded_by      VARCHAR(20)  NOT NULL,
  target         VARCHAR(20)  NOT NULL,
  line_index     TINYINT,
  PRIMARY KEY (number, discount_index)
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;
