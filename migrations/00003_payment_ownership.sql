-- +goose NO TRANSACTION
-- +goose Up

-- MySQL has no IF NOT EXISTS for columns and indexes, so each ALTER is prepared only if it has not run.

-- Finds the orders that name one payment, when the owner of a charge is in doubt.
SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.statistics
          WHERE table_schema = DATABASE() AND table_name = 'order_payments' AND index_name = 'payment_keys'),
  'DO 0',
  'ALTER TABLE order_payments ADD KEY payment_keys (payment_key)');
PREPARE migration FROM @statement;
EXECUTE migration;

-- The rename also makes every read and write of orders fail in a process of format version 1, which would
-- misread the newer events.
SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'pending_requests'),
  'DO 0',
  'ALTER TABLE orders RENAME COLUMN open_calls TO pending_requests,
     ADD COLUMN event_notes JSON COMMENT ''free text that belongs to events, which hold none''');
PREPARE migration FROM @statement;
EXECUTE migration;
