-- +goose NO TRANSACTION
-- +goose Up

-- Finds a customer's orders for an erasure. A prefix index would save little, since a key takes only its id's
-- length, and it would not distinguish ids that share the prefix.
SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.statistics
          WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'customers'),
  'DO 0',
  'ALTER TABLE orders ADD KEY customers (customer_id)');
PREPARE migration FROM @statement;
EXECUTE migration;
