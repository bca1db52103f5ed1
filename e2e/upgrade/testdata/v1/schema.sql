CREATE TABLE `goose_db_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
CREATE TABLE `idempotency_keys` (
  `digest` binary(16) NOT NULL COMMENT 'of the customer id and the key',
  `fingerprint` binary(16) NOT NULL COMMENT 'of the request',
  `number` bigint NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
CREATE TABLE `order_deliveries` (
  `number` bigint NOT NULL,
  `type` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `address` varchar(200) COLLATE utf8mb4_0900_bin NOT NULL,
  `note` varchar(500) COLLATE utf8mb4_0900_bin NOT NULL,
  `fee` int NOT NULL,
  PRIMARY KEY (`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `order_events` (
  `number` bigint NOT NULL,
  `version` int NOT NULL,
  `type` varchar(40) COLLATE utf8mb4_0900_bin NOT NULL,
  `at` datetime(3) NOT NULL,
  `actor_role` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `actor_id` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `schema_version` tinyint NOT NULL,
  `data` json DEFAULT NULL,
  PRIMARY KEY (`number`,`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `order_lines` (
  `number` bigint NOT NULL,
  `line_index` tinyint NOT NULL,
  `menu_id` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `name` varchar(200) COLLATE utf8mb4_0900_bin NOT NULL,
  `unit_price` int NOT NULL,
  `quantity` smallint NOT NULL,
  PRIMARY KEY (`number`,`line_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `order_options` (
  `number` bigint NOT NULL,
  `line_index` tinyint NOT NULL,
  `option_index` tinyint NOT NULL,
  `option_id` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `name` varchar(200) COLLATE utf8mb4_0900_bin NOT NULL,
  `price` int NOT NULL,
  PRIMARY KEY (`number`,`line_index`,`option_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `order_payments` (
  `number` bigint NOT NULL,
  `payment_index` tinyint NOT NULL,
  `method` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `amount` int NOT NULL,
  `payment_key` varchar(200) COLLATE utf8mb4_0900_bin NOT NULL,
  `gateway_order_id` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`number`,`payment_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `orders` (
  `number` bigint NOT NULL,
  `customer_id` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `customer_phone` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `customer_language` varchar(8) COLLATE utf8mb4_0900_bin NOT NULL,
  `shop_id` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `shop_name` varchar(200) COLLATE utf8mb4_0900_bin NOT NULL,
  `coupon_code` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `coupon_amount` int NOT NULL,
  `receipt_purpose` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `identity_kind` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `identity_masked` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `identity_sealed` varbinary(64) DEFAULT NULL,
  `total` int NOT NULL,
  `created_at` datetime(3) NOT NULL,
  `version` int NOT NULL,
  `status` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `refunded` int NOT NULL,
  `updated_at` datetime(3) NOT NULL,
  `cancel_note` varchar(500) COLLATE utf8mb4_0900_bin NOT NULL,
  `open_calls` json DEFAULT NULL COMMENT 'intents that no provider has answered for good',
  `timer` enum('payment','acceptance','completion') COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `timer_since` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`number`),
  KEY `timers` (`timer`,`timer_since`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `outbox` (
  `number` bigint NOT NULL,
  `version` int NOT NULL,
  `handler` enum('readmodel','notifications','topic','payments','benefits','receipts') COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(40) COLLATE utf8mb4_0900_bin NOT NULL,
  `due_at` datetime(3) DEFAULT NULL COMMENT 'when to send it again; NULL while it is parked',
  `owed_since` datetime(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  `sent` tinyint(1) NOT NULL DEFAULT '1' COMMENT 'false while it backs off or is parked',
  `attempts` int NOT NULL DEFAULT '0',
  `was_parked` tinyint(1) NOT NULL DEFAULT '0',
  `last_error` varchar(250) COLLATE utf8mb4_0900_bin NOT NULL DEFAULT '',
  PRIMARY KEY (`number`,`version`,`handler`),
  KEY `due` (`handler`,`due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `shard_counters` (
  `business_date` int NOT NULL COMMENT 'YYYYMMDD',
  `next_value` bigint NOT NULL,
  PRIMARY KEY (`business_date`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
CREATE TABLE `shard_identity` (
  `id` tinyint NOT NULL DEFAULT '1',
  `deployment` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `shard_index` int NOT NULL,
  `time_zone` varchar(64) COLLATE utf8mb4_0900_bin NOT NULL,
  `lease_server` char(36) COLLATE utf8mb4_0900_bin NOT NULL DEFAULT '' COMMENT 'server_uuid at the last lease',
  `taken_over_on` int NOT NULL DEFAULT '0' COMMENT 'the date of the first lease after the server last changed',
  `takeover_skip` bigint NOT NULL DEFAULT '0' COMMENT 'where a new counter starts, until the day after that',
  `purged_through` int NOT NULL DEFAULT '0' COMMENT 'the last date whose counter was purged',
  `purged_value` bigint NOT NULL DEFAULT '0' COMMENT 'the highest counter that was purged',
  PRIMARY KEY (`id`),
  CONSTRAINT `shard_identity_chk_1` CHECK ((`id` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE `shard_layouts` (
  `first_date` int NOT NULL COMMENT 'YYYYMMDD, or 0 for the first layout',
  `shard_count` int NOT NULL,
  `active` tinyint(1) NOT NULL,
  PRIMARY KEY (`first_date`),
  CONSTRAINT `shard_layouts_chk_1` CHECK ((`shard_count` > 0))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
