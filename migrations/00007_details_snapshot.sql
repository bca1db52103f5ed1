-- +goose NO TRANSACTION
-- +goose Up

-- Existing orders keep version 0 and are loaded from the normalised tables, so no row is rewritten.
SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'snapshot'),
  'DO 0',
  'ALTER TABLE orders
     ADD COLUMN snapshot_version TINYINT NOT NULL DEFAULT 0 COMMENT ''schema version of snapshot; 0 for none'',
     ADD COLUMN snapshot MEDIUMBLOB COMMENT ''lines, options and payments as JSON; no personal data''');
PREPARE migration FROM @statement;
EXECUTE migration;
