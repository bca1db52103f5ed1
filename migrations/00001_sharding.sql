-- +goose NO TRANSACTION
-- +goose Up

-- One row, written when the shard joins a deployment. Its lock orders leases, purges and changes of layout.
CREATE TABLE IF NOT EXISTS shard_identity (
  id             TINYINT     NOT NULL PRIMARY KEY DEFAULT 1 CHECK (id = 1),
  deployment     VARCHAR(64) NOT NULL,
  shard_index    INT         NOT NULL,
  time_zone      VARCHAR(64) NOT NULL,
  lease_server   CHAR(36)    NOT NULL DEFAULT '' COMMENT 'server_uuid at the last lease',
  taken_over_on  INT         NOT NULL DEFAULT 0 COMMENT 'the date of the first lease after the server last changed',
  takeover_skip  BIGINT      NOT NULL DEFAULT 0 COMMENT 'where a new counter starts, until the day after that',
  purged_through INT         NOT NULL DEFAULT 0 COMMENT 'the last date whose counter was purged',
  purged_value   BIGINT      NOT NULL DEFAULT 0 COMMENT 'the highest counter that was purged'
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS shard_layouts (
  first_date  INT     NOT NULL PRIMARY KEY COMMENT 'YYYYMMDD, or 0 for the first layout',
  shard_count INT     NOT NULL CHECK (shard_count > 0),
  active      BOOLEAN NOT NULL
);

CREATE TABLE IF NOT EXISTS shard_counters (
  business_date INT    NOT NULL PRIMARY KEY COMMENT 'YYYYMMDD',
  next_value    BIGINT NOT NULL
);
