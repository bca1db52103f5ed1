-- +goose NO TRANSACTION
-- +goose Up

SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'size_bytes'),
  'DO 0',
  'ALTER TABLE orders ADD COLUMN size_bytes INT NOT NULL DEFAULT 0
     COMMENT ''Order.EstimateBytes; 0 for an order of at most 16 KiB that is older than this column''');
PREPARE migration FROM @statement;
EXECUTE migration;

-- Only large orders are rewritten. The terms are those of Order.EstimateBytes.
UPDATE orders JOIN (
  SELECT number, 512 + SUM(byte_count) AS byte_count FROM (
    SELECT number, SUM(48 + LENGTH(menu_id) + LENGTH(name)) AS byte_count FROM order_lines GROUP BY number
    UNION ALL
    SELECT number, SUM(48 + LENGTH(option_id) + LENGTH(name)) FROM order_options GROUP BY number
    UNION ALL
    SELECT number, SUM(128 + 48 * COALESCE(JSON_LENGTH(data, '$.refund.lines'), 0)) FROM order_events GROUP BY number
  ) AS parts GROUP BY number HAVING 512 + SUM(parts.byte_count) > 16384
) AS sizes USING (number)
SET orders.size_bytes = sizes.byte_count;
