-- +goose NO TRANSACTION
-- +goose Up

-- Settings on which all processes of a deployment must agree. `orderctl migrate` writes the rows.
CREATE TABLE IF NOT EXISTS shard_settings (
  name  VARCHAR(64)   NOT NULL PRIMARY KEY,
  value VARCHAR(1024) NOT NULL
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- Each service updates one row at every probe, to test that the shard commits. `orderctl migrate` inserts the rows.
CREATE TABLE IF NOT EXISTS shard_heartbeats (
  slot         INT     NOT NULL PRIMARY KEY,
  beat_count   BIGINT  NOT NULL DEFAULT 0,
  is_disk_full BOOLEAN NOT NULL DEFAULT FALSE COMMENT 'tells every process to run the space probe'
);

-- The time-based floor of the counters replaces the skip after a change of server.
SET @statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'shard_identity' AND column_name = 'lease_server'),
  'ALTER TABLE shard_identity DROP COLUMN lease_server, DROP COLUMN taken_over_on, DROP COLUMN takeover_skip',
  'DO 0');
PREPARE migration FROM @statement;
EXECUTE migration;
