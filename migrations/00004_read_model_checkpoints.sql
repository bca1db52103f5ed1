-- +goose NO TRANSACTION
-- +goose Up

-- For each range of a million order numbers, the last checkpoint that covered a document in it. A MongoDB
-- that is below the highest checkpoint has lost data, and only in the ranges above its own.
CREATE TABLE IF NOT EXISTS read_model_checkpoints (
  first_number BIGINT NOT NULL PRIMARY KEY,
  checkpoint   BIGINT NOT NULL,
  KEY checkpoints (checkpoint)
);
